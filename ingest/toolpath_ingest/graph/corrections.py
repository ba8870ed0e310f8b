"""Corrections that hold for a whole source: which field a parameter or an output is, and which entities are one."""

import difflib
import re
from collections.abc import Iterable

from pydantic import BaseModel

from toolpath_cypher.errors import InputError, NotFoundError
from toolpath_cypher.queries import curate
from toolpath_cypher.queries.tools import sources as sources_in
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.amending import inputs_called, places_called
from toolpath_ingest.graph.curation import contract_path
from toolpath_ingest.graph.draft import Draft, Stored, definitions_of
from toolpath_ingest.graph.lookup import Tools
from toolpath_ingest.graph.overlay import NO_FIELD, InputRule, OutputRule, Overlay
from toolpath_ingest.graph.sync import EmbedderOf, revise
from toolpath_ingest.model import ToolSchema

_FIELD = re.compile(r"[\w-]{1,100}(\.[\w-]{1,100})?")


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
    """Each method changes one source's overlay in the writer's transaction. None in place of a value undoes it."""

    def __init__(self, writer: Writer, tools: Tools, embedder: EmbedderOf) -> None:
        self._writer = writer
        self._tools = tools
        self._embedder = embedder

    def set_field(self, parameter: str, field: str | None, within: str | None, source: str | None) -> Correction:
        if within is not None and not within.startswith("/"):
            tool = self._tools.one(self._writer, within)
            within, source = tool.name, source or tool.source
        rule = InputRule(parameter=parameter, field=field or NO_FIELD, within=within)
        stored = self._source_taking(rule, source) if field else self._source_with(rule, source)
        overlay = stored.overlay()
        overlay.inputs = [each for each in overlay.inputs if (each.parameter, each.within) != (parameter, within)]
        if field:
            self._check_field(field, stored.name, overlay)
            overlay.inputs.append(rule)
        return self._revised(stored, overlay, field)

    def set_output(self, tool: str, path: str, field: str | None) -> Correction:
        producer, path = self._tools.one(self._writer, tool), contract_path(path)
        stored = Stored.named(self._writer, producer.source)
        overlay = stored.overlay()
        others = [each for each in overlay.outputs if (each.tool, each.path) != (producer.name, path)]
        if field:
            paths = [each.path for each in producer.metadata.api_contract.produces]
            if path not in paths:
                raise InputError(f"The result of {producer.name} has no value at {path!r}.{_nearest(path, paths)}")
            self._check_field(field, stored.name, overlay)
            others.append(OutputRule(tool=producer.name, path=path, field=field))
        elif others == overlay.outputs:
            raise NotFoundError(f"{path!r} of {producer.name} was not corrected.")
        overlay.outputs = others
        return self._revised(stored, overlay, field)

    def merge_entities(self, entity: str, into: str | None, source: str | None) -> Correction:
        overlays = _overlays(self._writer, source)
        if into is None:
            merged = [name for name, each in overlays.items() if entity in each.merges]
            stored = self._only(merged, f"{entity!r} was not merged into another entity.")
            overlay = stored.overlay()
            del overlay.merges[entity]
            return self._revised(stored, overlay, entity)
        stored = self._source_of_entities(entity, into, source, overlays)
        overlay = stored.overlay()
        overlay.merges.pop(entity, None)
        if overlay.entity(into) == entity:
            raise InputError(f"{entity!r} and {into!r} are one entity already.")
        overlay.merges[entity] = into
        return self._revised(stored, overlay, into)

    def _source_taking(self, rule: InputRule, source: str | None) -> Stored:
        sources = []
        for name in [source] if source else [row["name"] for row in sources_in(self._writer)]:
            tools = definitions_of(self._writer, name)
            if any(rule.covers(key, tool) and _takes(rule.parameter, tool) for key, tool in tools.items()):
                sources.append(name)
        place = "".join(f" in {each}" for each in (rule.within, source) if each)
        return self._only(sources, f"No tool{place} has a parameter {rule.parameter!r}.")

    def _source_with(self, rule: InputRule, source: str | None) -> Stored:
        sources = [
            name
            for name, overlay in _overlays(self._writer, source).items()
            if (rule.parameter, rule.within) in [(each.parameter, each.within) for each in overlay.inputs]
        ]
        return self._only(sources, f"{rule.parameter!r} was not corrected{' there' if rule.within else ''}.")

    def _source_of_entities(self, entity: str, into: str, source: str | None, overlays: dict[str, Overlay]) -> Stored:
        entities = curate.entities(self._writer, source=source)
        for name, overlay in overlays.items():
            entities.setdefault(name, []).extend(overlay.merges)
        known = [each for names in entities.values() for each in names]
        for wanted in (entity, into):
            if wanted not in known:
                raise NotFoundError(f"There is no entity {wanted[:200]!r}.{_nearest(wanted, known)}")
        sources = [name for name, names in entities.items() if entity in names and into in names]
        return self._only(sources, f"{entity!r} and {into!r} are of different sources. Link their tools instead.")

    def _only(self, sources: list[str], if_none: str) -> Stored:
        if not sources:
            raise NotFoundError(if_none)
        if len(sources) > 1:
            raise InputError(f"That could be in any of {', '.join(sources[:8])}. Name the source.")
        return Stored.named(self._writer, sources[0])

    def _check_field(self, field: str, source: str, overlay: Overlay) -> None:
        """A new entity is fine, unless it looks like a slip of the keys."""
        if not _FIELD.fullmatch(field):
            raise InputError(f"A field is written like `order.id`, or is `{NO_FIELD}`. {field[:200]!r} is neither.")
        entity, dot, _ = overlay.field(field).partition(".")
        known = curate.entities(self._writer, source=source).get(source, [])
        if not dot and field in known:
            raise InputError(f"{field!r} is an entity. Name one of its keys, such as `{field}.id`.")
        if dot and entity not in known and (close := difflib.get_close_matches(entity, known, 1, 0.85)):
            raise NotFoundError(f"{source} has no entity {entity!r}. Did you mean {close[0]!r}?")

    def _revised(self, stored: Stored, overlay: Overlay, subject: str | None) -> Correction:
        draft = revise(self._writer, self._embedder, stored, overlay)
        return _meeting_at(overlay.field(subject or NO_FIELD), stored.name, draft)


def corrections_in(graph: Graph) -> list[Corrections]:
    found = []
    for source, overlay in _overlays(graph, None).items():
        if overlay.inputs or overlay.outputs or overlay.merges:
            found.append(
                Corrections(source=source, inputs=overlay.inputs, outputs=overlay.outputs, merges=overlay.merges)
            )
    return found


def _takes(parameter: str, tool: ToolSchema) -> bool:
    return any(inputs_called(parameter, tool)) or any(places_called(parameter, tool))


def _overlays(graph: Graph, source: str | None) -> dict[str, Overlay]:
    return {name: Overlay.parse(text) for name, text in curate.overlays(graph, source=source).items()}


def _meeting_at(subject: str, source: str, draft: Draft) -> Correction:
    def is_among(fields: Iterable[str | None]) -> bool:
        return any(subject in (field, field.partition(".")[0]) for field in fields if field)

    correction = Correction(source=source, producers=[], consumers=[])
    for name, tool in draft.named.items():
        contract = tool.metadata.api_contract
        if is_among(each.field for each in contract.produces):
            correction.producers.append(name)
        if is_among(each.field for each in contract.consumes) or is_among(each.field for each in contract.nested):
            correction.consumers.append(name)
    return correction


def _nearest(wanted: str, known: list[str]) -> str:
    close = difflib.get_close_matches(wanted[:200], sorted(set(known)), 5, 0.4)
    return f" The nearest are {', '.join(close)}." if close else ""
