"""The values that a parameter could take from memory and earlier results, ranked by their evidence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolpath.query.call import Call
from toolpath.query.references import Item, Reference, fresh_label, references_in
from toolpath.repair.names import field_likeness
from toolpath.repair.state import GraphRepair
from toolpath.weights import repair as weights
from toolpath_cypher.queries import repair as queries
from toolpath_ingest.inference.lexicon import GENERIC
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.model.paths import leaf_of, paths_held
from toolpath_ingest.model.schema import at_path, main_type, paths_in
from toolpath_ingest.text.names import is_same_name
from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import nouns, terms

_REFERS_BACK = re.compile(r"\b(it|its|them|their|that|this|these|those|result\w*|same|the \w+ed)\b", re.IGNORECASE)
_NUMBERS = ("integer", "number")


@dataclass(frozen=True)
class Value:
    """A path in an earlier call's result, or in memory if `call` is None."""

    label: str | None
    path: str
    call: Call | None = None
    type: str | None = None
    link: float = 0.0  # the confidence that it feeds the parameter. Above 1 for memory and declared links
    is_banned: bool = False

    @property
    def name(self) -> str:
        return leaf_of(self.path) or self.label or ""

    @property
    def is_scalar(self) -> bool:
        return "[]" not in self.path and self.type not in ("array", "object")

    @property
    def is_linked(self) -> bool:
        return self.link >= weights.LEAST_SOURCE_LINK and not self.is_banned


class Sources:
    """The possible sources of one parameter of one call. Lists of values come best first."""

    def __init__(self, repair: GraphRepair, call: Call, parameter: str) -> None:
        self._repair, self._call, self._parameter = repair, call, parameter
        inputs = repair.inputs(call)
        self.input = next((each for each in inputs if each.name == parameter), None)
        self._sides = {each.name: each.side for each in inputs}
        self._used = repair.used_labels()
        self._others = {name: list(references_in(value)) for name, value in call.arguments.items() if name != parameter}
        self._taken = {(each.label, _steps(each.contract_path)) for own in self._others.values() for each in own}

    def replacements(self, broken: Reference) -> list[Value]:
        """Returns what a broken reference may have meant. Models get labels right more often than fields."""
        written = broken.contract_path

        def rank(value: Value) -> tuple[Any, ...]:
            likeness = _leaf_likeness(written, value.path)
            distance = _distance(written, value.path) if likeness else 0
            fit = round(likeness + weights.LINK_GAIN * value.link, 2)
            return value.label == broken.label, fit, -distance, self._affinity(value), self._position(value)

        return sorted((each for each in self._values if self._could_mean(broken, each)), key=rank, reverse=True)

    def linked(self) -> list[Value]:
        """Returns the values that the graph, a mapping or their name links to the parameter."""
        found = [each for each in self._values if each.is_linked and self._is_free(each)]
        return sorted(found, key=lambda e: (round(e.link, 1), self._affinity(e), self._position(e)), reverse=True)

    def mentioned(self, clause: str) -> list[Value]:
        """Returns the results that a clause names or refers back to ("get a joke and send it"), except for a key."""
        if self.input is None or self.input.is_key:
            return []
        last = self._repair.earlier(self._call)[-1:] if _REFERS_BACK.search(clause) else []
        values = [each for each in self._values if each.call and self._is_free(each)]
        if self.input.type in _NUMBERS:
            values = [each for each in values if each.type in (*_NUMBERS, None)]
        found = [each for each in values if self.overlap(each, clause) or each.call in last]
        return sorted(
            found, key=lambda e: (self.overlap(e, clause), self.is_unused(e), self._position(e)), reverse=True
        )

    def is_tied(self, values: list[Value]) -> bool:
        """Returns whether another call's value is as good as the first. Memory and declared links always win."""
        best, *rest = values
        rivals = [each for each in rest if each.call is not best.call]
        return best.link <= 1 and any(self._affinity(each) >= self._affinity(best) for each in rivals)

    def is_contested(self, best: Value) -> bool:
        """Returns whether an unused result may be meant instead of the linked value.

        That is a later version of it, as `converted_distance` is of `distance`, or one that the prompt names.
        """
        prompt, is_plain = self._repair.task.query, self.input is not None and not self.input.is_key

        def contests(other: Value) -> bool:
            is_newer = self._position(other) > self._position(best) and nouns(other.name)[1:] == nouns(self._parameter)
            return is_newer or (is_plain and self.overlap(other, prompt) == 1 > self.overlap(best, prompt))

        unused = [each for each in self._values if self.is_unused(each) and self._is_free(each) and each != best]
        return best.link <= 1 and any(contests(each) for each in unused if not is_generic(each.path))

    def is_unused(self, value: Value) -> bool:
        return value.call is not None and value.label not in self._used

    def overlap(self, value: Value, text: str) -> float:
        """Returns the share of the path's words that the text has, leaving out the words of the call itself."""
        own = set(terms(value.path)) - set(terms(f"{self._call.name} {' '.join(self._call.arguments)}"))
        return len(own.intersection(terms(text))) / max(1, len(own))

    def reference(self, value: Value, broken: Reference | None = None) -> Reference:
        """Returns the reference to a value. It keeps the list index that was written, or else lets the user pick."""
        if value.call and not value.call.label:
            value.call.label = fresh_label(self._repair.taken_names())
        label = (value.call.label if value.call else value.label) or ""
        if broken and _steps(broken.contract_path) == _steps(value.path):
            return Reference(label, broken.path)
        siblings = [each for own in self._others.values() for each in own if each.label == label]
        items = [item for each in filter(None, [broken, *siblings]) for item in each.items]
        return Reference.to(label, value.path, *items or [Item()])

    def _is_free(self, value: Value) -> bool:
        """Returns whether it is neither banned nor another argument's value: the destination cannot be the origin."""
        return not value.is_banned and (value.label, _steps(value.path)) not in self._taken

    def _could_mean(self, broken: Reference, value: Value) -> bool:
        """A value needs two of: the same label, a link, and a like name. Or else it needs the very same name."""
        written, has_label = broken.contract_path, value.label == broken.label
        if not (has_label or self._is_free(value)) or are_opposed(written, value.path):
            return False
        if value.is_linked and (has_label or not written):
            return True
        if has_label or value.is_linked:
            return bool(_leaf_likeness(written, value.path))
        is_near = _distance(written, value.path) <= (0 if is_generic(value.path) else 2)
        return bool(written) and is_same_name(leaf_of(written), leaf_of(value.path)) and is_near

    def _affinity(self, value: Value) -> tuple[int, bool]:
        """Prefers the call that feeds other parameters of the same side, such as the origin, and then an unused one."""
        own = self._sides.get(self._parameter)
        sides = {self._sides.get(name) for name, used in self._others.items() if value.label in [e.label for e in used]}
        return (own in sides) - bool(own and sides - {own, None}), self.is_unused(value)

    def _position(self, value: Value) -> int:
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
            rows = queries.earlier_outputs(repair.session.reader, repair.tool_name(self._call), self._parameter, paths)
        # What other calls pass for a parameter of the same name counts as a weak link.
        passed = references_in([each.arguments.get(self._parameter) for each in repair.calls if each is not self._call])
        shared = {(each.label, _steps(each.contract_path)) for each in passed if not is_generic(self._parameter)}
        for call, tool in earlier:
            edges = {row["path"].removesuffix("[]"): row for row in rows if row["name"] == tool.name}
            for path in dict.fromkeys([*paths[tool.name], *edges]):
                kind, edge = main_type(at_path(tool.output_schema or {}, path) or {}), edges.get(path, queries.NO_EDGE)
                is_shared = (call.label, _steps(path)) in shared
                link = max(edge["link"], self._mapping_link(path), weights.LEAST_SOURCE_LINK * is_shared)
                yield Value(call.label, path, call, kind, link, edge["is_banned"])

    def _in_memory(self) -> Iterator[Value]:
        shadowed = {each.label for each in self._repair.earlier(self._call)}
        for key, held in self._repair.memory.items():
            if key not in shadowed and re.fullmatch(r"[^\W\d]\w*", key):
                for path in ["", *paths_held(held, weights.MEMORY_LEVELS)]:
                    yield Value(key, path, link=max(self._memory_link(key, path), self._mapping_link(path or key)))

    def _memory_link(self, key: str, path: str) -> float:
        """Links a value that is named as the parameter or its field. A nested bare `id` needs its entity's name."""
        leaf, own, field = leaf_of(path) or key, nouns(self._parameter), nouns((self.input and self.input.field) or "")
        is_bare = split_key(leaf)[0] == () or is_generic(self._parameter)
        if nouns(leaf) == own and not (path and is_bare):
            return weights.MEMORY_NAME_LINK - weights.MEMORY_PER_LEVEL_LOSS * (path.count(".") + bool(path))
        is_field = nouns(f"{key} {path}") in (own, field) or (nouns(leaf) == field and not is_bare)
        return weights.MEMORY_FIELD_LINK * is_field

    def _mapping_link(self, path: str) -> float:
        mappings = self._repair.mappings_to(self._parameter)
        return max((each.probability for each in mappings if each.source_name in (leaf_of(path), path)), default=0.0)


def is_generic(path: str) -> bool:
    """Returns whether the path ends in a generic name, such as `id`."""
    return "_".join(nouns(leaf_of(path))) in GENERIC


def _leaf_likeness(written: str, path: str) -> float:
    return field_likeness(leaf_of(written), leaf_of(path)) if written and path else 0


def _distance(written: str, path: str) -> int:
    """Returns 0 for a path under the written one's parents, or else its depth."""
    return 0 if _steps(written)[:-1] == _steps(path)[:-1] else len(_steps(path))


def _steps(path: str) -> tuple[str, ...]:
    return tuple(path.replace("[]", "").split("."))
