"""Merges the probed and then the stated facts into the inferred ones, key by key.

The result shares each untouched tool and entity with the inferred map. So a merge costs in proportion to the number of
facts, and two maps compare quickly.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

from toolpath_ingest.graph.maps.facts import (
    WORDING,
    Flat,
    FlatMap,
    flat_of,
    flatten,
    key_of,
    member_of,
    nested,
    split,
    tool_of,
    with_references,
)
from toolpath_ingest.graph.maps.layers import Layers, PassedKey
from toolpath_ingest.graph.maps.parameters import Parameters, respelled
from toolpath_ingest.graph.maps.tools import Tools
from toolpath_ingest.jsonschema.learned import says_nothing
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import DoubtedFact, EntityFacts, Evidence, FactPath, SourceMap, ToolFacts
from toolpath_ingest.text.names import did_you_mean
from toolpath_ingest.text.words import canonical

DEFAULTS = ("parameters", "paging", "below")  # a source's facts for all of its tools

Placements = Iterator[tuple[FactPath, FactPath, Any]]  # a fact's own path, a path at which it holds, and its value


@dataclass
class MergedMap:
    """One source's map with all layers merged. Parameters go by place, and each tool has its source's defaults."""

    inferred: FlatMap
    evidence: dict[FactPath, Evidence]
    merges: dict[str, str]  # each merged entity, and the one that it went into
    map: SourceMap = field(default_factory=SourceMap)
    doubts: list[DoubtedFact] = field(default_factory=list)
    origins: dict[FactPath, FactPath] = field(default_factory=dict)  # where each probed or stated fact is written
    confirmed: set[FactPath] = field(default_factory=set)  # those of them that equal the inferred fact
    faults: dict[FactPath, str] = field(default_factory=dict)  # of facts that name no tool or parameter
    guessed_fields: set[tuple[str, str]] = field(default_factory=set)  # named by a fact, but in no schema

    @cached_property
    def facts(self) -> FlatMap:
        """The flat view of the map. Use it only after `complete`."""
        return FlatMap(self.map)

    def edit_tool(self, name: str) -> ToolFacts:
        """Returns a tool's facts for editing, copied first if they are shared with the inferred map."""
        if self.map.tools.get(name) is self.inferred.map.tools.get(name):
            self.map.tools[name] = self.map.tools.get(name, ToolFacts()).model_copy(deep=True)
        return self.map.tools[name]

    def edit_entity(self, name: str) -> EntityFacts:
        """Returns an entity's facts for editing, copied if shared. Replace its `FieldFacts`: those stay shared."""
        if (facts := self.map.entities[name]) is self.inferred.map.entities.get(name):
            self.map.entities[name] = facts.model_copy(update={"fields": dict(facts.fields)})
        return self.map.entities[name]

    def evidence_of(self, path: FactPath) -> Evidence:
        found = (self.evidence.get(path[:end]) for end in range(len(path), 0, -1))
        return next(filter(None, found), "inferred")

    def is_overridden(self, path: FactPath) -> bool:
        return self.evidence_of(path) in ("stated", "probed")

    def is_from_default(self, path: FactPath) -> bool:
        return path[0] == "tools" and self.origins.get(path, path)[0] != "tools"

    def renamed(self, reference: str) -> str:
        """Returns an `entity` or `entity.field` under the name that it has after the merges."""
        entity, dot, rest = reference.partition(".")
        return self.merges.get(reference) or self.merges.get(entity, entity) + dot + rest


def merge(layers: Layers, tools: Tools, source: str) -> MergedMap:
    """Returns the merge of a source's layers. `complete` then adds the facts that follow from it."""
    knowledge, observed = layers.inferred.knowledge, layers.observed
    overrides: dict[Evidence, Flat] = {"probed": layers.probed_facts(), "stated": layers.stated}
    merges = _entity_merges(knowledge.map, overrides["probed"] | overrides["stated"])
    merged = MergedMap(FlatMap(knowledge.map), dict(knowledge.evidence), merges)
    merger = _LayerMerger(merged, tools, source)
    for evidence, layer in overrides.items():
        merger.add(layer, evidence)
    merged.confirmed = {path for path in merged.origins if merger.get(path) == merged.inferred.get(path)}

    doubts = knowledge.doubts + [each for each in observed.doubts if each.entity in knowledge.map.entities]
    doubts += [_doubted_join(key, knowledge.map) for key in observed.keys if key.consumer in tools]
    renamed = [_renamed_doubt(doubt, merged) for doubt in doubts] if merges else doubts
    touched = set(map(member_of, merged.origins))
    merged.doubts = [each for each in renamed if not (member_of(each.path) in touched and _is_settled(each, merged))]
    blocked = {doubt.path[1] for doubt in merged.doubts if doubt.narrows}
    for doubt in reversed(doubts):  # a list is whole again once each of its default filters is lifted
        path = ("tools", doubt.path[1], "returns") if doubt.narrows else ()
        if path and path[1] not in blocked and path not in merged.origins:
            merger.edit(path).update(with_references({path: doubt.narrows}, merged.renamed))
    merged.map = merger.as_map()
    return merged


def _doubted_join(key: PassedKey, known: SourceMap) -> DoubtedFact:
    facts = known.tools.get(key.consumer, ToolFacts()).parameters.get(key.parameter)
    return DoubtedFact(
        path=("tools", key.consumer, "parameters", key.parameter, "is"),
        guess=[key.field],
        reason=f"A call passed {key.field} from {key.producer} to the {key.parameter} of {key.consumer}.",
        entity=split(facts.is_[0])[1] if facts and facts.is_ else None,
    )


def _entity_merges(inferred: SourceMap, facts: Flat) -> dict[str, str]:
    """Returns the new name of each entity that an `also` merges, and of each key that is renamed with it."""
    entities: dict[str, list[str]] = {}
    for name in dict.fromkeys([*inferred.entities, *(path[1] for path in facts if path[0] == "entities")]):
        entities.setdefault(canonical(name), []).append(name)
    into: dict[str, str] = {}

    def last(name: str) -> str:
        return last(into[name]) if name in into else name

    for path, words in facts.items():
        if key_of(path) == "also":
            own = inferred.entities.get(path[1])
            for word in set(words) - set((own and own.also) or ()):
                for name in entities.get(canonical(word), ()):
                    if name != last(path[1]):
                        into.setdefault(name, path[1])
    merges = {name: last(name) for name in into}
    returned = {rows.entity for each in inferred.tools.values() for rows in each.returns or ()}
    for name, gone in inferred.entities.items():
        target = merges.get(name, name)
        kept = inferred.entities.get(target) or EntityFacts()
        keys = facts.get(("entities", target, "key")) or kept.key
        old, new = next(iter(gone.key or ()), None), next(iter(keys or ()), None)
        # The key of an entity that nothing returns was named after a parameter, and gives way to a stated one.
        is_replaced = old not in kept.fields if name != target else name not in returned and old not in (keys or ())
        is_declared = ("entities", target, "fields", str(old), "type") in facts
        if isinstance(old, str) and isinstance(new, str) and is_replaced and not (new in gone.fields or is_declared):
            merges[f"{name}.{old}"] = f"{target}.{new}"
    return merges


class _LayerMerger:
    """Applies a layer's facts to the tools and entities that they hold for, and keeps those in flat form."""

    def __init__(self, merged: MergedMap, tools: Tools, source: str) -> None:
        self._merged = merged
        self._tools = tools
        self._source = source
        self._parameters = cache(lambda name: Parameters(tools[name]))
        self._edited: dict[FactPath, Flat] = {}
        if merged.merges:
            merged.inferred = FlatMap(self._with_merged_entities(merged.inferred.map))
        self.edit(())

    def get(self, path: FactPath) -> Any:
        return self._edited.get(member_of(path), self._merged.inferred).get(path)

    def edit(self, path: FactPath) -> Flat:
        """Returns the facts of the tool, entity or source that a path belongs to, to be changed in place."""
        if (member := member_of(path)) not in self._edited:
            self._edited[member] = dict(self._merged.inferred.of(member))
        return self._edited[member]

    def add(self, layer: Flat, evidence: Evidence) -> None:
        for origin, path, value in list(self._placements(self._localized(layer))):
            self._drop_dependent_facts(path, value, evidence)
            self.edit(path)[path] = value
            self._merged.origins[path] = origin
            if key_of(path):
                self._merged.evidence[path] = evidence

    def as_map(self) -> SourceMap:
        base = self._merged.inferred.map
        own = SourceMap.model_validate(nested(dict(fact for each in self._edited.values() for fact in each.items())))
        return own.model_copy(update={"entities": base.entities | own.entities, "tools": base.tools | own.tools})

    def _with_merged_entities(self, inferred: SourceMap) -> SourceMap:
        layer, facts = self._localized(flat_of(inferred)), Flat()
        for path, value in layer.items():
            target = self._target(path, value, layer, is_held=facts.__contains__) if path[0] == "entities" else path
            if target:
                facts[target] = value
        return SourceMap.model_validate(nested(facts))

    def _localized(self, layer: Flat) -> Flat:
        """Returns a layer with merged entities renamed, and without this source's prefix."""
        spellings = {
            split(old)[1]: {split(new)[2]: split(old)[2]}
            for old, new in self._merged.merges.items()
            if "." in old and split(old)[1] != split(new)[1]
        }

        def spelled(rows: dict[str, Any]) -> dict[str, Any]:
            key = spellings.get(rows["entity"])
            return rows | {"fields": key | rows.get("fields", {})} if key else rows

        def local(reference: str) -> str:
            is_own = split(reference)[0] == self._source
            return self._merged.renamed(reference.partition("/")[2] if is_own else reference)

        layer = {path: [*map(spelled, value)] if key_of(path) == "returns" else value for path, value in layer.items()}
        return with_references(layer, local)

    def _placements(self, layer: Flat) -> Placements:
        """Yields each fact with each path at which it holds. The most specific come last, and so win."""
        self._tools.prefetch(
            path[1] for path in layer if path[0] == "tools" and key_of(path) not in (*WORDING, "effect")
        )
        defaults = {path: value for path, value in layer.items() if path[0] in DEFAULTS}
        scopes = {path[:2] if path[0] == "below" else () for path in defaults}
        for scope in sorted(scopes, key=lambda each: (len(str(each)), each)):
            own = {path[len(scope) :]: value for path, value in defaults.items() if path[: len(scope)] == scope}
            yield from self._default_placements(scope, own, layer)
        for path, value in layer.items():
            tool = tool_of(path, value)
            if tool is not None and tool not in self._tools:
                self._merged.faults[path] = f"{self._source} has no tool {tool!r} any more."
            elif path[0] == "tools":
                is_undocumented = path[2:3] == ("paging",) and (*path[:3], "in") in layer
                try:
                    yield path, *respelled(path, value, partial(self._place, path[1], is_undocumented))
                except LookupError as error:
                    self._merged.faults[path] = error.args[0]
            elif path[0] != "entities":
                yield path, path, value
            elif target := self._target(path, value, layer, is_held=lambda each: self.get(each) is not None):
                yield path, target, value

    def _target(self, path: FactPath, value: Any, layer: Flat, is_held: Callable[[FactPath], bool]) -> FactPath | None:
        """Returns the path at which an entity's fact holds, or None. A merged entity adds only what the other lacks."""
        entity, is_of_field = self._merged.renamed(path[1]), path[2:3] == ("fields",)
        target = ("entities", entity, *path[2:])
        if is_of_field and f"{path[1]}.{path[3]}" in self._merged.merges:
            return None
        if entity != path[1]:
            is_own_parent = key_of(path) in ("within", "belongs_to") and entity in value
            if target in layer or (is_held(target) and not is_of_field) or is_own_parent:
                return None
        return None if key_of(path) == "is" and value == [f"{entity}.{path[3]}"] else target

    def _place(self, tool: str, may_be_undocumented: bool, name: str) -> str:
        parameters = self._parameters(tool)
        if place := parameters.place(name):
            return place
        if may_be_undocumented:
            return name
        raise LookupError(f"{tool} has no parameter {name!r}.{did_you_mean(name, parameters.spellings.values())}")

    def _default_placements(self, scope: FactPath, own: Flat, layer: Flat) -> Placements:
        @cache
        def takers(parameter: str) -> list[str]:
            names = self._tools.that_may_take(parameter)
            return [name for name in names if not scope or is_below(self._tools[name], scope[1])]

        where = f" below {scope[1]}" if scope else ""
        paging = {path[1]: value for path, value in own.items() if path[0] == "paging"}
        needed = [paging[key] for key in ("parameter", "size") if key in paging and "in" not in paging]
        paged = [name for name in takers("".join(needed[:1])) if self._is_paged(name, needed, layer)] if paging else []
        for path, value in own.items():
            found: list[tuple[FactPath, Any]]
            if path[:1] == ("paging",):
                found = [
                    respelled(("tools", name, *path), value, partial(self._place, name, "in" in paging))
                    for name in paged
                ]
                fault = f"No list{where} takes {' and '.join(needed)}." if needed else f"No tool{where} is a list."
            elif path[:1] == ("parameters",):
                found = [
                    (("tools", name, "parameters", each, *path[2:]), value)
                    for name in takers(path[1])
                    for each in self._parameters(name).places_of_default(path[1])
                ]
                fault = f"No tool{where} has a parameter {path[1]!r}."
            else:
                continue
            if not found:
                names = [each for name in takers("") for each in self._parameters(name).spellings.values()]
                unknown = [each for each in (needed if path[0] == "paging" else path[1:2]) if each not in names]
                self._merged.faults[(*scope, *path)] = fault + (did_you_mean(unknown[0], names) if unknown else "")
            yield from (((*scope, *path), *each) for each in found)

    def _is_paged(self, name: str, parameters: list[str], layer: Flat) -> bool:
        """Returns whether a tool is a list that takes these parameters."""
        tool, paths = self._tools[name], [("tools", name, key) for key in ("effect", "returns")]
        effect, returns = (layer.get(path, self.get(path)) for path in paths)
        if returns:
            is_list = any("[" in rows["at"] and rows["covers"] != "one" for rows in returns)
        else:
            may_be_list = bool(parameters) and says_nothing(tool.output_schema)
            is_list = may_be_list or tool.metadata.ai_metadata.result_shape == "list"
        return is_list and (effect or tool.effect) != "write" and all(map(self._parameters(name).place, parameters))

    def _drop_dependent_facts(self, path: FactPath, value: Any, evidence: Evidence) -> None:
        """Drops what a changed fact invalidates: the old paging scheme's parameter, or the old entity's filters."""
        facts, merged = self.edit(path), self._merged
        if path[0] != "tools" or path not in facts:
            return
        outdated: list[FactPath] = []
        if path[2:] == ("paging", "by") and facts[path] != value:
            outdated = [(*path[:3], key) for key in ("parameter", "first", "next")]
        elif path[2:] == ("returns",) and {each["entity"] for each in facts[path]} - {each["entity"] for each in value}:
            outdated = [each for each in facts if key_of(each) in ("filters", "op", "searches", "sorts")]
        for each in outdated:
            if each in facts and (merged.evidence.get(each) != evidence or merged.is_from_default(each)):
                del facts[each]
                merged.origins.pop(each, None)
                merged.evidence.pop(each, None)


def is_below(tool: ToolSchema, prefix: str) -> bool:
    api = tool.metadata.openapi
    return api is not None and f"{api.path}/".startswith(f"{prefix.rstrip('/')}/")


def _renamed_doubt(doubt: DoubtedFact, merged: MergedMap) -> DoubtedFact:
    path = ("entities", merged.renamed(doubt.path[1]), *doubt.path[2:]) if doubt.path[0] == "entities" else doubt.path
    guess, entity = doubt.guess, doubt.entity and merged.renamed(doubt.entity)
    if path[-1] == "is" and isinstance(guess, list | str):
        guess = [*map(merged.renamed, guess)] if isinstance(guess, list) else merged.renamed(guess)
    return doubt.model_copy(update={"path": path, "guess": guess, "entity": entity})


def guessed_facts(doubt: DoubtedFact) -> Flat:
    """Returns the facts that would confirm a doubt's guess."""
    return flatten(nested({doubt.path: doubt.guess}))


def _is_settled(doubt: DoubtedFact, merged: MergedMap) -> bool:
    """Returns whether a fact settles a doubt. One that the guess and the inferred map agree on does not."""
    return doubt.path in merged.origins or any(
        path in merged.origins and merged.inferred.get(path) != value for path, value in guessed_facts(doubt).items()
    )
