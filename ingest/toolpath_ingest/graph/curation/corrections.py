"""The commands that edit single stated facts: `effect`, `set-field`, `set-output` and `merge-entities`."""

import re
from collections.abc import Mapping
from typing import get_args

from pydantic import BaseModel

from toolpath_cypher.errors import InputError, NotFoundError
from toolpath_cypher.queries import curate
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.curation.links import contract_path
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.lookup import ToolCache, the_one
from toolpath_ingest.graph.maps.facts import Flat, key_fields, key_of, references, split
from toolpath_ingest.graph.maps.merging import is_below
from toolpath_ingest.graph.maps.parameters import Parameters
from toolpath_ingest.graph.maps.resolving import has_field, plan_has_no_effect
from toolpath_ingest.graph.maps.tools import Tools
from toolpath_ingest.graph.rows.tools import field_key
from toolpath_ingest.graph.stored import StoredSource, source_names
from toolpath_ingest.graph.writing import EmbedderOf, rewrite
from toolpath_ingest.model import Effect, ToolSchema
from toolpath_ingest.model.map import NO_KEY, FactPath, SourceMap
from toolpath_ingest.text.names import did_you_mean, misspelling_of
from toolpath_ingest.text.words import canonical

_FIELD = re.compile(r"[\w-]{1,100}|([^/]{1,100}/)?[\w-]{1,100}\.\S{1,200}")


class InputRule(BaseModel):
    """Parameters of this name are `field`: all of them, or those `within` one tool or below one URL path."""

    parameter: str
    field: str
    within: str | None = None


class OutputRule(BaseModel):
    """The value at `path` in a tool's result is `field`."""

    tool: str
    path: str
    field: str


class Correction(BaseModel):
    """The tools that meet at a corrected field or entity, now that the correction holds."""

    source: str
    producers: list[str]
    consumers: list[str]


class Corrections(BaseModel):
    """All that was corrected in one source. `merges` has each entity that is gone, and the one that it is part of."""

    source: str
    inputs: list[InputRule]
    outputs: list[OutputRule]
    merges: dict[str, str]


class Corrector:
    """Each method works in the writer's transaction. None in place of a value undoes a correction."""

    def __init__(self, writer: Writer, tools: ToolCache, embedder: EmbedderOf) -> None:
        self._writer = writer
        self._tools = tools
        self._embedder = embedder

    def set_effects(self, effects: Mapping[str, Effect | None]) -> None:
        for effect in effects.values():
            if effect not in (*get_args(Effect), None):
                raise InputError(f"An effect is read, write or unknown, not {effect!r}.")
        found, by_source = self._tools.candidates(self._writer, effects), dict[str, Flat]()
        for key, effect in effects.items():
            tool = the_one(key, found[key])
            if tool.metadata.workflow:
                raise InputError(plan_has_no_effect(tool.name))
            by_source.setdefault(tool.source, {})["tools", tool.name, "effect"] = effect
        drafts = [
            Draft.lazy(self._writer, source).with_edits(self._writer, facts) for source, facts in by_source.items()
        ]
        rewrite(self._writer, self._embedder, *drafts)

    def set_field(self, parameter: str, field: str | None, within: str | None, source: str | None) -> Correction:
        tool = None if within is None or within.startswith("/") else self._tools.one(self._writer, within)
        within, source = (tool.name, tool.source) if tool else (within, source)
        paths = parameter_paths(parameter, within, tool)
        keys = [(*path, key) for path in paths for key in ("is", "plain")]
        if field:
            takers = [each for each in self._drafts(source) if _takes(each.tools, parameter, within)]
            place = "".join(f" in {each}" for each in (within, source) if each)
            draft = _only(takers, f"No tool{place} has a parameter {parameter!r}.")
        else:
            corrected = [each for each in self._drafts(source) if each.stored.layers.stated.keys() & keys]
            draft = _only(corrected, f"{parameter!r} was not corrected{' there' if within else ''}.")
        stated = {path: value for path, value in draft.stored.layers.stated.items() if path not in keys}
        if field:
            field = _resolved_field(field, draft, stated)
            for path in paths:
                stated |= parameter_facts(path, field)
        return self._write(draft, stated, field)

    def set_output(self, tool: str, path: str, field: str | None) -> Correction:
        producer, path = self._tools.one(self._writer, tool), contract_path(path)
        draft, fact = Draft.lazy(self._writer, producer.source), ("tools", producer.name, "outputs", path)
        stated = dict(draft.stored.layers.stated)
        if stated.pop(fact, None) is None and not field:
            raise NotFoundError(f"{path!r} of {producer.name} was not corrected.")
        if field:
            paths = [each.path for each in producer.metadata.api_contract.produces]
            if path not in paths:
                raise InputError(f"The result of {producer.name} has no value at {path!r}.{did_you_mean(path, paths)}")
            stated[fact] = field = _resolved_field(field, draft, stated)
        return self._write(draft, stated, field)

    def merge_entities(self, entity: str, into: str | None, source: str | None) -> Correction:
        drafts = self._drafts(source)
        if into is None:
            merged = [each for each in drafts if entity in _merges_in(each.stored.layers.stated)]
            draft = _only(merged, f"{entity!r} was not merged into another entity.")
        else:
            draft = _source_of_entities(drafts, entity, into)
        stored, stated = draft.stored, dict(draft.stored.layers.stated)
        merges = _merges_in(stated)
        if former := merges.pop(entity, None):
            rest = [word for word in stated.pop(("entities", former, "also")) if word != entity]
            if set(rest) - set(_inferred_words(stored, former)):
                stated["entities", former, "also"] = rest
        if into is not None:
            while into in merges and into != entity:
                into = merges.pop(into)
            if into == entity:
                raise InputError(f"{entity!r} and the other are one entity already.")
            path = ("entities", into, "also")
            stated[path] = [*stated.get(path, _inferred_words(stored, into)), entity]
        return self._write(draft, stated, into or entity)

    def _drafts(self, source: str | None) -> list[Draft]:
        return [Draft.lazy(self._writer, name) for name in source_names(self._writer, source)]

    def _write(self, before: Draft, stated: Flat, subject: str | None) -> Correction:
        former, source = before.stored.layers.stated, before.stored.name
        draft = before.with_stated(self._writer, _without_orphans(stated, former))
        if faults := [fault for path, fault in draft.faults.items() if stated.get(path) != former.get(path)]:
            raise InputError(faults[0])
        rewrite(self._writer, self._embedder, draft)
        key = field_key(source, draft.merged.renamed(subject or NO_KEY))
        return Correction(source=source, **curate.meeting_at(self._writer, source=source, key=key))


def _only(drafts: list[Draft], if_none: str) -> Draft:
    if not drafts:
        raise NotFoundError(if_none)
    if len(drafts) > 1:
        names = ", ".join(each.stored.name for each in drafts[:8])
        raise InputError(f"That could be in any of {names}. Name the source.")
    return drafts[0]


def _takes(tools: Tools, parameter: str, within: str | None) -> bool:
    names = tools.that_may_take(parameter)
    covered = (tools[name] for name in names if within in (None, name) or is_below(tools[name], str(within)))
    return any(Parameters(tool).places_of_default(parameter) for tool in covered)


def _source_of_entities(drafts: list[Draft], entity: str, into: str) -> Draft:
    entities = {each: [*_merges_in(each.stored.layers.stated), *sorted(each.merged.map.entities)] for each in drafts}
    known = [name for names in entities.values() for name in names]
    for wanted in (entity, into):
        if wanted not in known:
            raise NotFoundError(f"There is no entity {wanted[:200]!r}.{did_you_mean(wanted, known)}")
    holders = [draft for draft, names in entities.items() if entity in names and into in names]
    return _only(holders, f"{entity!r} and {into!r} are of different sources. Link their tools instead.")


def _resolved_field(field: str, draft: Draft, stated: Flat) -> str:
    """Returns the field as the map names it. A new one is declared in `stated`, unless it looks like a typo."""
    if not _FIELD.fullmatch(field):
        raise InputError(f"A field is written like `order.id`, or is `{NO_KEY}`. {field[:200]!r} is neither.")
    known, (source, entity, path) = draft.merged.map, split(draft.merged.renamed(field))
    if source not in (None, draft.stored.name):
        return field
    if not path:
        if entity in known.entities:
            raise InputError(str(draft.names.fault(entity, is_field=True)))
        return field
    if found := field_called(known, entity, path):
        return found
    wanted, others = (path, known.entities[entity].fields) if entity in known.entities else (entity, known.entities)
    if close := misspelling_of(wanted, others):
        owner = f"{entity} has no field" if entity in known.entities else f"{draft.stored.name} has no entity"
        raise NotFoundError(f"{owner} {wanted!r}. Did you mean {close!r}?")
    stated |= declaration(known, entity, path)
    return f"{entity}.{path}"


def parameter_paths(parameter: str, within: str | None, tool: ToolSchema | None) -> list[FactPath]:
    """Returns where a parameter's facts go: in the source's defaults, those below a URL path, or one `tool`."""
    scope = () if within is None else ("below" if within.startswith("/") else "tools", within)
    known = tool and Parameters(tool)
    names = [*map(known.spelled, known.places_of_default(parameter))] if known else []
    return [(*scope, "parameters", name) for name in names or [parameter]]


def parameter_facts(path: FactPath, field: str) -> Flat:
    """Returns the facts which state that a parameter is a key, a plain value, or neither."""
    return {(*path, "is"): [field]} if "." in field else {(*path, "is"): [NO_KEY], (*path, "plain"): field}


def field_called(known: SourceMap, entity: str, path: str) -> str | None:
    """Returns the field that `entity.path` means, in any case. `id` also means the entity's first key."""
    words = {name: map(canonical, [name, *(facts.also or ())]) for name, facts in known.entities.items()}
    name = entity if entity in words else next((name for name in words if canonical(entity) in words[name]), None)
    if name is None:
        return None
    facts, spellings = known.entities[name], (canonical(path), canonical(f"{name} {path}"))
    found = [path] if has_field(facts, path) else [each for each in facts.fields if canonical(each) in spellings]
    found += key_fields(facts)[:1] if path == "id" else []
    return f"{name}.{found[0]}" if found else None


def declaration(known: SourceMap, entity: str, path: str) -> Flat:
    """Returns the facts that declare a key which no schema shows."""
    if entity in known.entities:
        return {("entities", entity, "fields", path, "type"): "string"}
    return {("entities", entity, "key"): [path]}


def corrections_in(graph: Graph) -> list[Corrections]:
    found = []
    for stored in (StoredSource.named(graph, name) for name in source_names(graph, None)):
        stated = stored.layers.stated
        paths = [path for path in stated if key_of(path) == "outputs"]
        outputs = [OutputRule(tool=path[1], path=path[3], field=stated[path]) for path in paths]
        inputs = [
            InputRule(parameter=path[-2], field=field, within=path[1] if len(path) > 3 else None)
            for path, value in stated.items()
            if key_of(path) == "is" and path[0] != "entities"
            for field in ([stated[*path[:-1], "plain"]] if (*path[:-1], "plain") in stated else value)
        ]
        merges = {word: into for word, into in _merges_in(stated).items() if word not in _inferred_words(stored, into)}
        if inputs or outputs or merges:
            found.append(Corrections(source=stored.name, inputs=inputs, outputs=outputs, merges=merges))
    return found


def _merges_in(stated: Flat) -> dict[str, str]:
    return {word: path[1] for path, words in stated.items() if key_of(path) == "also" for word in words}


def _inferred_words(stored: StoredSource, entity: str) -> list[str]:
    facts = stored.layers.inferred.knowledge.map.entities.get(entity)
    return (facts and facts.also) or []


def _without_orphans(stated: Flat, former: Flat) -> Flat:
    """Returns the facts without the entities that were declared only for a correction that is now gone."""
    for reference in set(references(former)) - set(references(stated)):
        _, entity, path = split(reference)
        own = {key: value for key, value in stated.items() if key[:2] == ("entities", entity)}
        is_used = any(split(each)[1] == entity for each in references(stated))
        if own == {("entities", entity, "key"): [path]} and not is_used:
            stated = {key: value for key, value in stated.items() if key not in own}
    return stated
