"""Commands that each edit a few of a source's stated facts."""

import re
from collections.abc import Iterator, Mapping
from typing import get_args

from pydantic import BaseModel

from toolpath_cypher.errors import InputError, NotFoundError
from toolpath_cypher.queries import curate, sync
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.curation.links import contract_path
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.lookup import ToolCache, the_one
from toolpath_ingest.graph.maps.facts import Flat, key_fields, key_of, references, split
from toolpath_ingest.graph.maps.merging import is_below
from toolpath_ingest.graph.maps.parameters import Parameters
from toolpath_ingest.graph.maps.resolving import has_field, plan_has_no_effect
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
            Draft.to_restate(self._writer, source).edited(self._writer, facts) for source, facts in by_source.items()
        ]
        rewrite(self._writer, self._embedder, *drafts)

    def set_field(self, parameter: str, field: str | None, within: str | None, source: str | None) -> Correction:
        tool = None if within is None or within.startswith("/") else self._tools.one(self._writer, within)
        within, source = (tool.name, tool.source) if tool else (within, source)
        paths = parameter_paths(parameter, within, tool)
        keys = [(*path, key) for path in paths for key in ("is", "plain")]
        if field:
            takers = [name for name in source_names(self._writer, source) if self._takes(name, parameter, within)]
            place = "".join(f" in {each}" for each in (within, source) if each)
            draft = self._only(takers, f"No tool{place} has a parameter {parameter!r}.")
        else:
            corrected = [each.name for each in _sources(self._writer, source) if each.layers.stated.keys() & keys]
            draft = self._only(corrected, f"{parameter!r} was not corrected{' there' if within else ''}.")
        stated = {path: value for path, value in draft.stored.layers.stated.items() if path not in keys}
        if field:
            field = _declared(field, draft, stated)
            for path in paths:
                stated |= parameter_facts(path, field)
        return self._revised(draft, stated, field)

    def set_output(self, tool: str, path: str, field: str | None) -> Correction:
        producer, path = self._tools.one(self._writer, tool), contract_path(path)
        draft, fact = Draft.to_restate(self._writer, producer.source), ("tools", producer.name, "outputs", path)
        stated = dict(draft.stored.layers.stated)
        if stated.pop(fact, None) is None and not field:
            raise NotFoundError(f"{path!r} of {producer.name} was not corrected.")
        if field:
            paths = [each.path for each in producer.metadata.api_contract.produces]
            if path not in paths:
                raise InputError(f"The result of {producer.name} has no value at {path!r}.{did_you_mean(path, paths)}")
            stated[fact] = field = _declared(field, draft, stated)
        return self._revised(draft, stated, field)

    def merge_entities(self, entity: str, into: str | None, source: str | None) -> Correction:
        merges = {each.name: _merges_in(each.layers.stated) for each in _sources(self._writer, source)}
        if into is None:
            sources = [name for name, merged in merges.items() if entity in merged]
            draft = self._only(sources, f"{entity!r} was not merged into another entity.")
        else:
            draft = self._source_of_entities(entity, into, merges)
        stored, stated = draft.stored, dict(draft.stored.layers.stated)
        if former := merges[stored.name].pop(entity, None):
            rest = [word for word in stated.pop(("entities", former, "also")) if word != entity]
            if set(rest) - set(_inferred_words(stored, former)):
                stated["entities", former, "also"] = rest
        if into is not None:
            while into in merges[stored.name] and into != entity:
                into = merges[stored.name].pop(into)
            if into == entity:
                raise InputError(f"{entity!r} and the other are one entity already.")
            path = ("entities", into, "also")
            stated[path] = [*stated.get(path, _inferred_words(stored, into)), entity]
        return self._revised(draft, stated, into or entity)

    def _takes(self, source: str, parameter: str, within: str | None) -> bool:
        tools = Draft.to_restate(self._writer, source).tools
        names = tools.that_may_take(parameter)
        covered = (tools[name] for name in names if within in (None, name) or is_below(tools[name], str(within)))
        return any(Parameters(tool).places_of_default(parameter) for tool in covered)

    def _source_of_entities(self, entity: str, into: str, merges: dict[str, dict[str, str]]) -> Draft:
        stored = sync.entities(self._writer, sources=[*merges])
        entities = {source: [*merged, *(name for name, _ in stored[source])] for source, merged in merges.items()}
        known = [each for names in entities.values() for each in names]
        for wanted in (entity, into):
            if wanted not in known:
                raise NotFoundError(f"There is no entity {wanted[:200]!r}.{did_you_mean(wanted, known)}")
        sources = [name for name, names in entities.items() if entity in names and into in names]
        return self._only(sources, f"{entity!r} and {into!r} are of different sources. Link their tools instead.")

    def _only(self, sources: list[str], if_none: str) -> Draft:
        if not sources:
            raise NotFoundError(if_none)
        if len(sources) > 1:
            raise InputError(f"That could be in any of {', '.join(sources[:8])}. Name the source.")
        return Draft.to_restate(self._writer, sources[0])

    def _revised(self, before: Draft, stated: Flat, subject: str | None) -> Correction:
        former, source = before.stored.layers.stated, before.stored.name
        draft = before.restated(self._writer, _without_orphans(stated, former))
        if faults := [fault for path, fault in draft.faults.items() if stated.get(path) != former.get(path)]:
            raise InputError(faults[0])
        rewrite(self._writer, self._embedder, draft)
        key = field_key(source, draft.merged.renamed(subject or NO_KEY))
        return Correction(source=source, **curate.meeting_at(self._writer, source=source, key=key))


def _declared(field: str, draft: Draft, stated: Flat) -> str:
    """The field as the map names it. A new one is added to `stated`, unless it looks like a slip of the keys."""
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
    """Where the facts of a parameter stand: in a source's defaults, in those below a URL path, or in one `tool`."""
    scope = () if within is None else ("below" if within.startswith("/") else "tools", within)
    known = tool and Parameters(tool)
    names = [*map(known.spelled, known.places_of_default(parameter))] if known else []
    return [(*scope, "parameters", name) for name in names or [parameter]]


def parameter_facts(path: FactPath, field: str) -> Flat:
    """The facts that say that a parameter is a key, a plain value, or neither."""
    return {(*path, "is"): [field]} if "." in field else {(*path, "is"): [NO_KEY], (*path, "plain"): field}


def field_called(known: SourceMap, entity: str, path: str) -> str | None:
    """The field that `entity.path` means, whatever its case. `id` also means an entity's usual key."""
    words = {name: map(canonical, [name, *(facts.also or ())]) for name, facts in known.entities.items()}
    name = entity if entity in words else next((name for name in words if canonical(entity) in words[name]), None)
    if name is None:
        return None
    facts, spellings = known.entities[name], (canonical(path), canonical(f"{name} {path}"))
    found = [path] if has_field(facts, path) else [each for each in facts.fields if canonical(each) in spellings]
    found += key_fields(facts)[:1] if path == "id" else []
    return f"{name}.{found[0]}" if found else None


def declaration(known: SourceMap, entity: str, path: str) -> Flat:
    """The facts that add a key which no schema shows."""
    if entity in known.entities:
        return {("entities", entity, "fields", path, "type"): "string"}
    return {("entities", entity, "key"): [path]}


def corrections_in(graph: Graph) -> list[Corrections]:
    found = []
    for stored in _sources(graph, None):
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


def _sources(graph: Graph, source: str | None) -> Iterator[StoredSource]:
    return (StoredSource.named(graph, name) for name in source_names(graph, source))


def _merges_in(stated: Flat) -> dict[str, str]:
    return {word: path[1] for path, words in stated.items() if key_of(path) == "also" for word in words}


def _inferred_words(stored: StoredSource, entity: str) -> list[str]:
    facts = stored.layers.inferred.knowledge.map.entities.get(entity)
    return (facts and facts.also) or []


def _without_orphans(stated: Flat, former: Flat) -> Flat:
    """An entity that was declared for one correction goes with it."""
    for reference in set(references(former)) - set(references(stated)):
        _, entity, path = split(reference)
        own = {key: value for key, value in stated.items() if key[:2] == ("entities", entity)}
        is_used = any(split(each)[1] == entity for each in references(stated))
        if own == {("entities", entity, "key"): [path]} and not is_used:
            stated = {key: value for key, value in stated.items() if key not in own}
    return stated
