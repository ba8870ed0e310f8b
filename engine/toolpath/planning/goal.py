"""What a plan is for: one clause of a prompt, and the values that the caller knows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from toolpath.planning.plan import Origin
from toolpath.reading.clauses import Clause
from toolpath.reading.mentions import Mention, mentions_in, word_beside
from toolpath_ingest.entities.names import GENERIC, split_key
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import first_sentence, nouns, terms, words

# The stems by which a prompt may also call an entity.
_ALSO_CALLED = {"user": ("member", "collabor"), "member": ("user",), "collabor": ("user",), "issu": ("ticket",)}


@dataclass(frozen=True)
class Known:
    entities: Mapping[str, Any] = field(default_factory=dict)
    memory: Mapping[str, Any] = field(default_factory=dict)
    context: Mapping[str, Any] = field(default_factory=dict)

    def value_for(self, each: Input, resource: str) -> tuple[Origin, str, Any] | None:
        """A value under the input's name in any spelling, or under its field's, as in `movie.id`."""
        spellings = [nouns(each.name), nouns(each.field or ""), nouns(f"{resource} {each.name}")]
        is_bare = split_key(each.name)[0] == () or (len(spellings[0]) == 1 and spellings[0][0] in GENERIC)
        for origin, key, value in self._values:
            if key == each.name or (nouns(key) and nouns(key) in spellings):
                return origin, key, value
            if "." in key and not is_bare and nouns(key.rpartition(".")[2]) == spellings[0]:
                return origin, key, value
        return None

    @cached_property
    def _values(self) -> list[tuple[Origin, str, Any]]:
        sources: list[tuple[Origin, Mapping[str, Any]]] = [
            ("entity", self.entities),
            ("memory", self.memory),
            ("context", self.context),
        ]
        return [
            (origin, key, value) for origin, values in sources for key, value in _flattened(values) if value is not None
        ]


def _flattened(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from values.items()
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{inner}", member) for inner, member in value.items())


@dataclass(frozen=True)
class Goal:
    clause: Clause
    prompt: str = ""
    known: Known = field(default_factory=Known)
    target: ToolSchema | None = None

    @property
    def writes(self) -> bool:
        return self.target is not None and self.target.effect != "read"

    @cached_property
    def words(self) -> list[str]:
        return words(self.clause.text)

    @cached_property
    def own_mentions(self) -> list[Mention]:
        return self._values(self.clause.text)

    @cached_property
    def mentions(self) -> list[Mention]:
        """Its own, then those of the rest of the prompt."""
        own = {mention.text for mention in self.own_mentions}
        others = self._values(self.prompt) if self.prompt != self.clause.text else []
        return self.own_mentions + [mention for mention in others if mention.text not in own]

    @cached_property
    def is_personal(self) -> bool:
        return bool(re.search(r"\b(my|mine|myself|am i|to me|do i|have i)\b", self.clause.text, re.IGNORECASE))

    def _values(self, text: str) -> list[Mention]:
        """A name that the target itself bears, such as GitHub or COVID-19, is no value for it."""
        target = self.target
        own = (
            set(terms(f"{target.source} {target.operation} {first_sentence(target.description)}")) if target else set()
        )
        return [
            m
            for m in mentions_in(text)
            if m.kind not in ("name", "code") or m.naming or not own.issuperset(terms(m.text))
        ]

    def naming(self, stems: frozenset[str], vocabulary: frozenset[str] = frozenset()) -> list[Mention]:
        """The mentions that stand beside one of these nouns."""
        wanted = {*stems, *(other for stem in stems for other in _ALSO_CALLED.get(stem, ()))}
        found = [mention for mention in self.mentions if mention.is_beside(wanted)]
        found.sort(key=lambda mention: (mention not in self.own_mentions, not wanted.intersection(mention.before[-1:])))
        if not any(mention in self.own_mentions and mention.kind != "ordinal" for mention in found):
            plain = word_beside(self.clause.text, wanted, set(vocabulary)) or word_beside(
                self.prompt, wanted, set(vocabulary)
            )
            if plain and not any(plain.text in mention.text.split() for mention in self.mentions):
                found.insert(0, plain)
        return found
