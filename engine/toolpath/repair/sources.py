"""The values that an input could take from memory and earlier calls, ranked by their evidence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolpath.query.call import Call
from toolpath.query.references import Item, Reference, fresh_label, references_in
from toolpath.repair.names import is_generic, path_likeness
from toolpath.repair.state import GraphRepair
from toolpath.weights import repair as weights
from toolpath_cypher.queries import repair as queries
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.model.paths import leaf_of, paths_held
from toolpath_ingest.model.schema import at_path, main_type, paths_in
from toolpath_ingest.text.names import is_same_name
from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import nouns, terms

_LOOKS_BACK = re.compile(r"\b(it|its|them|their|that|this|these|those|result\w*|same|the \w+ed)\b", re.IGNORECASE)
_NUMBERS = ("integer", "number")


@dataclass(frozen=True)
class Value:
    """A path in an earlier call's result, or in memory if `call` is None."""

    label: str | None
    path: str
    call: Call | None = None
    type: str | None = None
    link: float = 0.0  # how surely the graph, a mapping or its name ties it to the input
    is_banned: bool = False

    @property
    def name(self) -> str:
        return leaf_of(self.path) or self.label or ""

    @property
    def is_single(self) -> bool:
        return "[]" not in self.path and self.type not in ("array", "object")

    @property
    def is_linked(self) -> bool:
        return self.link >= weights.LEAST_SOURCE_LINK and not self.is_banned


class Sources:
    """The possible sources of one parameter of one call. Each method returns its best values first."""

    def __init__(self, repair: GraphRepair, call: Call, parameter: str) -> None:
        self._repair, self._call, self._parameter = repair, call, parameter
        inputs = repair.inputs(call)
        self.input = next((each for each in inputs if each.name == parameter), None)
        self._sides = {each.name: each.side for each in inputs}
        self._used = repair.used_labels()
        self._others = {name: list(references_in(value)) for name, value in call.arguments.items() if name != parameter}
        self._taken = {(each.label, _bare(each.contract_path)) for own in self._others.values() for each in own}

    def like(self, written: Reference) -> list[Value]:
        """What a reference that leads nowhere may have meant. Models get labels right more often than fields."""

        def rank(value: Value) -> tuple[Any, ...]:
            likeness = path_likeness(written.contract_path, value.path) if written.path else 0.0
            fit = likeness + weights.LINK_GAIN * value.link
            return value.label == written.label, round(fit, 2), self._ties(value), self._order(value)

        return sorted((each for each in self._values if self._could_mean(written, each)), key=rank, reverse=True)

    def linked(self) -> list[Value]:
        """Those that the graph, a mapping or their very name ties to the parameter."""
        found = [each for each in self._values if each.is_linked and self._is_free(each)]
        return sorted(found, key=lambda each: (round(each.link, 1), self._ties(each), self._order(each)), reverse=True)

    def is_tied(self, values: list[Value]) -> bool:
        """Whether another call's value has as good a claim as the first. Memory and declared links have no rival."""
        best, *rest = values
        return best.link <= 1 and any(e.call is not best.call and self._ties(e) >= self._ties(best) for e in rest)

    def is_contested(self, best: Value) -> bool:
        """As `distance` is by a later `converted_distance`, or a genre by the director whom the prompt speaks of."""
        prompt, is_plain = self._repair.task.query, self.input is not None and not self.input.is_key

        def contests(other: Value) -> bool:
            is_newer = self._order(other) > self._order(best) and nouns(other.name)[1:] == nouns(self._parameter)
            return is_newer or (is_plain and self.said(other, prompt) == 1 > self.said(best, prompt))

        spare = [each for each in self._values if self.is_unused(each) and self._is_free(each) and each != best]
        return best.link <= 1 and any(contests(each) for each in spare if not is_generic(each.path))

    def is_unused(self, value: Value) -> bool:
        return value.call is not None and value.label not in self._used

    def implied(self, clause: str) -> list[Value]:
        """The results that a clause points back to, as in "get a joke and send it". No wording points to a key."""
        if self.input is None or self.input.is_key:
            return []
        last = self._repair.earlier(self._call)[-1:] if _LOOKS_BACK.search(clause) else []
        values = [each for each in self._values if each.call and self._is_free(each)]
        if self.input.type in _NUMBERS:
            values = [each for each in values if each.type in (*_NUMBERS, None)]
        found = [each for each in values if self.said(each, clause) or each.call in last]
        return sorted(found, key=lambda e: (self.said(e, clause), self.is_unused(e), self._order(e)), reverse=True)

    def said(self, value: Value, clause: str) -> float:
        """The share of a value's own words that the clause has."""
        own = set(terms(value.path)) - set(terms(f"{self._call.name} {' '.join(self._call.arguments)}"))
        return len(own.intersection(terms(clause))) / max(1, len(own))

    def reference(self, value: Value, like: Reference | None = None) -> Reference:
        """A list's item stays the one that was written. If none was, the user picks among several."""
        if value.call and not value.call.label:
            value.call.label = fresh_label(self._repair.taken_names())
        label = (value.call.label if value.call else value.label) or ""
        if like and _bare(like.contract_path) == _bare(value.path):
            return Reference(label, like.path)
        models = [each for own in self._others.values() for each in own if each.label == label]
        items = [part for model in filter(None, [like, *models]) for part in model.parts if isinstance(part, Item)]
        return Reference.to(label, value.path, *items or [Item()])

    def _is_free(self, value: Value) -> bool:
        """Whether it is neither unlinked nor another argument's value: the destination cannot be the origin."""
        return not value.is_banned and (value.label, _bare(value.path)) not in self._taken

    def _could_mean(self, written: Reference, value: Value) -> bool:
        path, is_named = written.contract_path, value.label == written.label
        if not (is_named or self._is_free(value)) or are_opposed(path, value.path):
            return False
        if value.is_linked and (is_named or not path):
            return True
        likeness = path_likeness(path, value.path) if path else 0.0
        if is_named or value.is_linked:
            return likeness >= weights.LEAST_FIELD_LIKENESS
        least = 1.0 if is_generic(value.path) else weights.LEAST_UNRELATED_LIKENESS
        return is_same_name(leaf_of(path), leaf_of(value.path)) and likeness >= least

    def _ties(self, value: Value) -> tuple[int, bool]:
        """The origin's id comes from the call that gives the origin's other ids. And a call is made for its result."""
        own = self._sides.get(self._parameter)
        sides = {self._sides.get(name) for name, used in self._others.items() if value.label in [e.label for e in used]}
        return (own in sides) - bool(own and sides - {own, None}), self.is_unused(value)

    def _order(self, value: Value) -> int:
        return self._repair.position(value.call) if value.call else 0

    @cached_property
    def _values(self) -> list[Value]:
        return [*self._in_results(), *self._in_memory()]

    def _in_results(self) -> Iterator[Value]:
        repair = self._repair
        earlier = [(each, repair.tools[each.name]) for each in repair.earlier(self._call) if each.name in repair.tools]
        paths = {tool.name: list(paths_in(tool.output_schema or {})) for _, tool in earlier}
        rows = []
        if self.input and paths:
            reader, consumer = repair.session.reader, repair.tool_name(self._call)
            rows = queries.earlier_outputs(reader, consumer, self._parameter, paths, weights.CURATED_LINK)
        # What other calls pass for a parameter of the same name.
        passed = references_in([each.arguments.get(self._parameter) for each in repair.calls if each is not self._call])
        shared = {(each.label, _bare(each.contract_path)) for each in passed if not is_generic(self._parameter)}
        for call, tool in earlier:
            edges = {row["path"].removesuffix("[]"): row for row in rows if row["name"] == tool.name}
            for path in dict.fromkeys([*paths[tool.name], *edges]):
                kind, edge = main_type(at_path(tool.output_schema or {}, path) or {}), edges.get(path, queries.NO_EDGE)
                is_shared = (call.label, _bare(path)) in shared
                link = max(edge["link"], self._mapped(path), weights.LEAST_SOURCE_LINK * is_shared)
                yield Value(call.label, path, call, kind, link, edge["is_banned"])

    def _in_memory(self) -> Iterator[Value]:
        shadowed = {each.label for each in self._repair.earlier(self._call)}
        for key, held in self._repair.memory.items():
            if key not in shadowed and re.fullmatch(r"[^\W\d]\w*", key):
                for path in ["", *paths_held(held, weights.MEMORY_LEVELS)]:
                    yield Value(key, path, link=max(self._memory_link(key, path), self._mapped(path or key)))

    def _memory_link(self, key: str, path: str) -> float:
        """A bare `id` inside a remembered thing says nothing about whose id the parameter wants."""
        leaf, own, field = leaf_of(path) or key, nouns(self._parameter), nouns((self.input and self.input.field) or "")
        is_bare = split_key(leaf)[0] == () or is_generic(self._parameter)
        if nouns(leaf) == own and not (path and is_bare):
            return weights.MEMORY_NAME_LINK - weights.MEMORY_PER_LEVEL_LOSS * (path.count(".") + bool(path))
        is_field = nouns(f"{key} {path}") in (own, field) or (nouns(leaf) == field and not is_bare)
        return weights.MEMORY_FIELD_LINK * is_field

    def _mapped(self, path: str) -> float:
        mappings = [each for each in self._repair.task.mappings if each.target_name == self._parameter]
        return max((each.probability for each in mappings if each.source_name in (leaf_of(path), path)), default=0.0)


def _bare(path: str) -> str:
    return path.replace("[]", "")
