"""Lays the probed and the stated facts over the inferred ones, key by key."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from toolpath_ingest.graph.maps.facts import Flat, flat_of, flatten, key_of, nested, split, with_references
from toolpath_ingest.graph.maps.layers import Layers, PassedKey
from toolpath_ingest.graph.maps.parameters import Named, Parameters, respelled
from toolpath_ingest.jsonschema.learned import says_nothing
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import DoubtedFact, EntityFacts, Evidence, FactPath, Knowledge, SourceMap, ToolFacts
from toolpath_ingest.text.names import did_you_mean
from toolpath_ingest.text.words import canonical

_DEFAULTS = ("parameters", "paging", "below")


@dataclass
class Merged:
    """One source's map with all layers in it. Parameters go by place, and each tool has its source's defaults."""

    map: SourceMap
    doubts: list[DoubtedFact]
    evidence: dict[FactPath, Evidence]
    inferred: Flat = field(default_factory=dict)  # empty where no layer lies over it
    origins: dict[FactPath, FactPath] = field(default_factory=dict)  # where each probed or stated fact is written
    confirmed: set[FactPath] = field(default_factory=set)  # those of them that say just what was inferred
    merges: dict[str, str] = field(default_factory=dict)  # each entity that is gone, and the one that it is part of
    faults: dict[FactPath, str] = field(default_factory=dict)  # of facts that name no tool or parameter
    guessed_fields: set[tuple[str, str]] = field(default_factory=set)  # named by a fact, and shown by nothing else

    @cached_property
    def facts(self) -> Flat:
        """The map, once it is complete."""
        return flat_of(self.map)

    def evidence_of(self, path: FactPath) -> Evidence:
        found = (self.evidence.get(path[:end]) for end in range(len(path), 0, -1))
        return next(filter(None, found), "inferred")

    def is_from_default(self, path: FactPath) -> bool:
        return path[0] == "tools" and self.origins.get(path, path)[0] != "tools"

    def renamed(self, reference: str) -> str:
        entity, dot, rest = reference.partition(".")
        return self.merges.get(reference) or self.merges.get(entity, entity) + dot + rest


def merge(knowledge: Knowledge, layers: Layers, tools: Named, source: str) -> Merged:
    """`knowledge` is what was inferred. The result may share objects with it."""
    knowledge.doubts += [_doubted_join(key, knowledge.map) for key in layers.observed.keys if key.consumer in tools]
    merged = Merged(knowledge.map, knowledge.doubts, dict(knowledge.evidence))
    if not (layers.probed_facts() or layers.stated or knowledge.map.parameters or knowledge.map.paging):
        return merged
    upper: dict[Evidence, Flat] = {"probed": layers.probed_facts(), "stated": layers.stated}
    facts = flat_of(knowledge.map)
    merged.merges = _merges(knowledge.map, upper["probed"] | upper["stated"])
    placer = _Placer(tools, merged, source)
    if merged.merges or any(path[0] in _DEFAULTS for path in facts):  # or each inferred fact stays where it is
        inferred, facts = facts, {}
        for _, path, value in placer.placed(inferred, facts, is_spelled=False):
            facts[path] = value
    merged.inferred = dict(facts)
    for evidence, layer in upper.items():
        for origin, path, value in list(placer.placed(layer, facts, is_spelled=True)):
            _drop_what_it_outdates(facts, path, value, merged, evidence)
            facts[path] = value
            merged.origins[path] = origin
            if key_of(path):
                merged.evidence[path] = evidence
    merged.confirmed = {
        path for path in merged.origins if path in merged.inferred and facts[path] == merged.inferred[path]
    }
    merged.doubts = [_renamed(doubt, merged) for doubt in knowledge.doubts]
    merged.doubts = [doubt for doubt in merged.doubts if not _is_settled(doubt, merged)]
    blocked = {doubt.path[1] for doubt in merged.doubts if doubt.narrows}
    for doubt in reversed(knowledge.doubts):  # a list is whole again once each of its default filters is lifted
        path = ("tools", doubt.path[1], "returns") if doubt.narrows else ()
        if path and path[1] not in blocked and path not in merged.origins:
            facts |= with_references({path: doubt.narrows}, merged.renamed)
    merged.map = SourceMap.model_validate(nested(facts))
    return merged


def _doubted_join(key: PassedKey, known: SourceMap) -> DoubtedFact:
    facts = known.tools.get(key.consumer, ToolFacts()).parameters.get(key.parameter)
    return DoubtedFact(
        path=("tools", key.consumer, "parameters", key.parameter, "is"),
        guess=[key.field],
        reason=f"A call passed {key.field} from {key.producer} to the {key.parameter} of {key.consumer}.",
        entity=split(facts.is_[0])[1] if facts and facts.is_ else None,
    )


def _merges(inferred: SourceMap, facts: Flat) -> dict[str, str]:
    """The entities that `also` names. A key that gets another name has an entry as well."""
    entities: dict[str, list[str]] = {}
    for name in dict.fromkeys([*inferred.entities, *(path[1] for path in facts if path[0] == "entities")]):
        entities.setdefault(canonical(name), []).append(name)
    into: dict[str, str] = {}
    for path, words in facts.items():
        if key_of(path) == "also":
            own = inferred.entities.get(path[1])
            for word in set(words) - set((own and own.also) or ()):
                for name in entities.get(canonical(word), ()):
                    if name != _last(path[1], into):
                        into.setdefault(name, path[1])
    merges = {name: _last(name, into) for name in into}
    returned = {rows.entity for each in inferred.tools.values() for rows in each.returns or ()}
    for name, gone in inferred.entities.items():
        target = merges.get(name, name)
        kept = inferred.entities.get(target, EntityFacts())
        keys = facts.get(("entities", target, "key")) or kept.key
        old, new = next(iter(gone.key or ()), None), next(iter(keys or ()), None)
        # The key of an entity that nothing returns was named after a parameter, and gives way to a stated one.
        is_replaced = old not in kept.fields if name != target else name not in returned and old not in (keys or ())
        is_declared = ("entities", target, "fields", str(old), "type") in facts
        if isinstance(old, str) and isinstance(new, str) and is_replaced and not (new in gone.fields or is_declared):
            merges[f"{name}.{old}"] = f"{target}.{new}"
    return merges


def _last(name: str, into: dict[str, str]) -> str:
    while name in into:
        name = into[name]
    return name


class _Placer:
    """Finds where the facts of a layer hold."""

    def __init__(self, tools: Named, merged: Merged, source: str) -> None:
        self._tools = tools
        self._merged = merged
        self._source = source
        self._parameters = {name: Parameters(tool) for name, tool in tools.items()}

    def placed(self, layer: Flat, below: Flat, *, is_spelled: bool) -> Iterator[tuple[FactPath, FactPath, Any]]:
        """Each fact's own path, a path at which it holds, and its value there. The narrowest come last."""
        if is_spelled or self._merged.merges:
            layer = with_references(self._with_key_spellings(layer), self._local)
        defaults = {path: value for path, value in layer.items() if path[0] in _DEFAULTS}
        for scope in sorted(
            {path[:2] if path[0] == "below" else () for path in defaults}, key=lambda each: len(str(each))
        ):
            own = {path[len(scope) :]: value for path, value in defaults.items() if path[: len(scope)] == scope}
            yield from self._defaults(scope, own, below | layer)
        for path, value in layer.items():
            if path[0] == "entities":
                yield from self._of_entity(path, value, below, layer)
            elif path[0] == "tools" and is_spelled:
                is_placed = path[2:3] == ("paging",) and (*path[:3], "in") in layer
                yield from self._of_tool(path, value, may_be_undocumented=is_placed)
            elif path == ("me",) and value not in self._tools:
                self._merged.faults[path] = f"{self._source} has no tool {value!r} any more."
            else:
                yield path, path, value

    def _local(self, reference: str) -> str:
        is_own = split(reference)[0] == self._source
        return self._merged.renamed(reference.partition("/")[2] if is_own else reference)

    def _with_key_spellings(self, layer: Flat) -> Flat:
        """The rows of a merged entity keep their own name for the key."""
        spellings = {
            split(old)[1]: {split(new)[2]: split(old)[2]}
            for old, new in self._merged.merges.items()
            if "." in old and split(old)[1] != split(new)[1]
        }

        def spelled(rows: dict[str, Any]) -> dict[str, Any]:
            key = spellings.get(rows["entity"])
            return rows | {"fields": key | rows.get("fields", {})} if key else rows

        return {path: [*map(spelled, value)] if key_of(path) == "returns" else value for path, value in layer.items()}

    def _of_entity(
        self, path: FactPath, value: Any, below: Flat, layer: Flat
    ) -> Iterator[tuple[FactPath, FactPath, Any]]:
        """A merged entity adds only what the other lacks."""
        entity = self._merged.renamed(path[1])
        target = ("entities", entity, *path[2:])
        if path[2:3] == ("fields",) and f"{path[1]}.{path[3]}" in self._merged.merges:
            return
        if entity != path[1]:
            if target in layer or (target in below and path[2:3] != ("fields",)):
                return
            if key_of(path) in ("within", "belongs_to") and entity in value:
                return
        if key_of(path) != "is" or value != [f"{entity}.{path[3]}"]:
            yield path, target, value

    def _of_tool(
        self, path: FactPath, value: Any, *, may_be_undocumented: bool
    ) -> Iterator[tuple[FactPath, FactPath, Any]]:
        if path[1] not in self._tools:
            self._merged.faults[path] = f"{self._source} has no tool {path[1]!r} any more."
            return
        try:
            yield path, *respelled(path, value, partial(self._place, path[1], may_be_undocumented))
        except LookupError as error:
            self._merged.faults[path] = error.args[0]

    def _place(self, tool: str, may_be_undocumented: bool, name: str) -> str:
        parameters = self._parameters[tool]
        if place := parameters.place(name):
            return place
        if may_be_undocumented:
            return name
        raise LookupError(f"{tool} has no parameter {name!r}.{did_you_mean(name, parameters.spellings.values())}")

    def _defaults(self, scope: FactPath, own: Flat, known: Flat) -> Iterator[tuple[FactPath, FactPath, Any]]:
        tools = [name for name, tool in self._tools.items() if not scope or is_below(tool, scope[1])]
        where = f" below {scope[1]}" if scope else ""
        paging = {path[1]: value for path, value in own.items() if path[0] == "paging"}
        needed = [paging[key] for key in ("parameter", "size") if key in paging and "in" not in paging]
        paged = [name for name in tools if paging and self._is_paged_by(name, needed, known)]
        for path, value in own.items():
            found: list[tuple[FactPath, Any]] = []
            if path[:1] == ("paging",):
                found = [
                    respelled(("tools", name, *path), value, partial(self._place, name, "in" in paging))
                    for name in paged
                ]
                fault = f"No list{where} takes {' and '.join(needed)}." if needed else f"No tool{where} is a list."
            elif path[:1] == ("parameters",):
                places = [
                    (name, place) for name in tools for place in self._parameters[name].places_of_default(path[1])
                ]
                found = [(("tools", name, "parameters", place, *path[2:]), value) for name, place in places]
                fault = f"No tool{where} has a parameter {path[1]!r}."
            else:
                continue
            if not found:
                names = [each for name in tools for each in self._parameters[name].spellings.values()]
                unknown = [each for each in (needed if path[0] == "paging" else path[1:2]) if each not in names]
                self._merged.faults[(*scope, *path)] = fault + (did_you_mean(unknown[0], names) if unknown else "")
            yield from (((*scope, *path), *each) for each in found)

    def _is_paged_by(self, name: str, parameters: list[str], known: Flat) -> bool:
        tool, returns = self._tools[name], known.get(("tools", name, "returns"))
        if known.get(("tools", name, "effect"), tool.effect) == "write":
            return False
        if returns:
            is_list = any("[" in rows["at"] and rows["covers"] != "one" for rows in returns)
        else:
            is_list = tool.metadata.ai_metadata.result_shape == "list" or bool(
                parameters and says_nothing(tool.output_schema)
            )
        return is_list and all(map(self._parameters[name].place, parameters))


def is_below(tool: ToolSchema, prefix: str) -> bool:
    api = tool.metadata.openapi
    return api is not None and f"{api.path}/".startswith(f"{prefix.rstrip('/')}/")


def _drop_what_it_outdates(facts: Flat, path: FactPath, value: Any, merged: Merged, evidence: Evidence) -> None:
    """A cursor's parameter means nothing to paging by offset, nor one entity's filter to the rows of another."""
    if path[0] != "tools" or path not in facts:
        return
    outdated: list[FactPath] = []
    if path[2:] == ("paging", "by") and facts[path] != value:
        outdated = [(*path[:3], key) for key in ("parameter", "first", "next")]
    elif path[2:] == ("returns",) and {each["entity"] for each in facts[path]} - {each["entity"] for each in value}:
        tests = ("filters", "op", "searches", "sorts")
        outdated = [each for each in facts if each[:3] == (*path[:2], "parameters") and key_of(each) in tests]
    for each in outdated:
        if each in facts and (merged.evidence.get(each) != evidence or merged.is_from_default(each)):
            del facts[each]
            merged.origins.pop(each, None)
            merged.evidence.pop(each, None)


def _renamed(doubt: DoubtedFact, merged: Merged) -> DoubtedFact:
    path = ("entities", merged.renamed(doubt.path[1]), *doubt.path[2:]) if doubt.path[0] == "entities" else doubt.path
    guess = doubt.guess
    if path[-1] == "is" and isinstance(guess, list | str):
        guess = [*map(merged.renamed, guess)] if isinstance(guess, list) else merged.renamed(guess)
    return doubt.model_copy(
        update={"path": path, "guess": guess, "entity": doubt.entity and merged.renamed(doubt.entity)}
    )


def guessed_facts(doubt: DoubtedFact) -> Flat:
    """The facts that would confirm a doubt's guess."""
    return flatten(nested({doubt.path: doubt.guess}))


def _is_settled(doubt: DoubtedFact, merged: Merged) -> bool:
    """A fact that the guess and the inferred map agree on says nothing about the doubt."""
    open_facts = [path for path, value in guessed_facts(doubt).items() if merged.inferred.get(path) != value]
    return any(path in merged.origins for path in [doubt.path, *open_facts])
