"""The fields of a listed entity, by the words that a parameter may have for them."""

import re
from dataclasses import dataclass
from functools import cached_property

from toolpath_ingest.inference import lexicon
from toolpath_ingest.model.map import EntityFacts
from toolpath_ingest.text.words import canonical, nouns, singular, words


@dataclass
class RowFields:
    name: str
    entity: EntityFacts

    def field(self, said: list[str]) -> str | None:
        """The one field with this name, which may begin with the entity's."""
        own = list(nouns(self.name))
        is_prefixed = [singular(word) for word in said[: len(own)]] == own
        return self._named(said) or (self._named(said[len(own) :]) if is_prefixed else None)

    def time(self, said: list[str]) -> str | None:
        """`created`, `creation_date` and `createdAt` name one time."""
        core = time_core(said)
        times = [path for path, each in self.entity.fields.items() if each.type == "time"]
        if found := [path for path in times if time_core(path_words(path)) == core]:
            return found[0] if len(found) == 1 else None
        return (
            self.entity.created if core in lexicon.CREATED else self.entity.updated if core in lexicon.UPDATED else None
        )

    def foreign_key(self, said: list[str], key: str) -> str | None:
        """`assignee` names `assignee.login`, and `customer_id` names `customer`, if that field holds this key."""
        relation = canonical(" ".join(word for word in said if singular(word) not in lexicon.ID_WORDS))
        found = [
            path
            for path, field in self.entity.fields.items()
            if field.is_
            and field.is_[0] == key
            and relation in (canonical(" ".join(path_words(path)[:end])) for end in (None, -1))
        ]
        return found[0] if len(found) == 1 else None

    def quoted(self, said: list[str], about: str) -> str | None:
        """A nested field whose last name this is, if the description gives its whole path."""
        nested = (path for path in self.entity.fields if "." in about and "." in path and path.lower() in about)
        return next((path for path in nested if words(path.rpartition(".")[2]) == said), None)

    @cached_property
    def names(self) -> list[str]:
        """The fields of which a row's name is made."""
        return [field for name in self.entity.name or () for field in re.findall(r"\{(.+?)\}", name) or [name]]

    @cached_property
    def states(self) -> set[str]:
        """What a row may be: its flags, and the values of its enums."""
        fields = self.entity.fields
        flags = {canonical(path).removeprefix("is") for path, each in fields.items() if each.type == "boolean"}
        return flags | {canonical(str(value)) for each in fields.values() for value in each.values or ()}

    @cached_property
    def attributes(self) -> set[str]:
        """The canonical names of a row's own members."""
        return {canonical(_names(path)[0]) for path in self.entity.fields}

    def _named(self, said: list[str]) -> str | None:
        found = self._by_name.get(canonical(" ".join(said)), [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.entity.fields:
            by_name.setdefault("".join(map(canonical, _names(path))), []).append(path)
        return by_name


def path_words(path: str) -> list[str]:
    return words(" ".join(_names(path)))


def _names(path: str) -> list[str]:
    *outer, last = path.replace("[]", "").split(".")
    return [*(name for name in outer if name not in lexicon.FIELD_HOLDERS), last]


def time_core(said: list[str]) -> str:
    return " ".join(word for word in said if word not in lexicon.TIME_WORDS)
