"""Learns from real calls what a tool returns and where its values go. Only names and types are ever stored."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from toolpath.learning.observing.recent import Sighting, values_in
from toolpath_cypher.errors import LimitError
from toolpath_cypher.queries import curate
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.curation.links import passed_keys
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.maps.completing import names_a_key
from toolpath_ingest.graph.maps.layers import Observations, Passing, ProbedFact
from toolpath_ingest.graph.stored import StoredSource, source_names
from toolpath_ingest.graph.writing import EmbedderOf, rewrite
from toolpath_ingest.jsonschema.data_keys import People, without_data_keys
from toolpath_ingest.jsonschema.learned import beyond, completed, says_nothing, widened
from toolpath_ingest.jsonschema.shapes import schema_of_value
from toolpath_ingest.model import Input, Json, Output, ToolSchema
from toolpath_ingest.model.map import DoubtedFact, FactPath
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.model.schema import leaves
from toolpath_ingest.text.words import nouns

MAX_SHAPE_CHARACTERS = 100_000

_SELECTORS = frozenset(
    "field column property attribute select include expand metric sort order type kind object".split()
)


class Observation(BaseModel):
    """What one call taught. `paths` are the values that the tool was not known to return."""

    tool: str
    outcome: Literal["learned", "known", "unstructured", "error"]
    paths: list[str] = []
    passings: list[Passing] = []


@dataclass
class News:
    """What a call shows that the catalog lacks."""

    observed: Observations | None = None  # the source's, if it changes
    paths: list[str] = field(default_factory=list)
    through_fields: list[Passing] = field(default_factory=list)
    direct: list[Passing] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.observed or self.direct)


def shape_of(data: Any, arguments: Json, known: Collection[str] = (), people: People = lambda _: set()) -> Json | None:
    """None for a result that shows nothing, such as an empty list. `known` are the tool's own nouns."""
    sent = {part.strip() for text in _strings_in(arguments) for part in (text, *re.split(r"[,|;]", text))}
    values = sent.union(_strings_in(data))
    return schema_of_value(without_data_keys(data, sent, values, known, people)) if data else None


def _strings_in(value: Any) -> Iterator[str]:
    """Yields each string that is data. Those in `fields=["id"]` or `{"type": "card", "card": {}}` name real fields."""
    for path, each in values_in(value):
        if isinstance(each, str) and each != leaf_of(path) and _SELECTORS.isdisjoint(nouns(leaf_of(path))):
            yield each


def vocabulary_of(tools: Iterable[ToolSchema]) -> set[str]:
    """Returns the words of the tools' names, parameters and declared results, which the catalog holds already."""
    names = set()
    for tool in tools:
        contract = tool.metadata.api_contract
        names |= {tool.name, *(path for path, _ in leaves(tool.parameters))}
        names.update(leaf_of(each.path) for each in contract.produces if not tool.metadata.observed)
    return {word for name in names for word in nouns(name)}


def described_words(tool: ToolSchema) -> set[str]:
    """Returns the words of a tool's prose and declared result. Other tools' prose is left out: examples name people."""
    declared = [path for path, _ in leaves(tool.declared_output or {})]
    return {*nouns(" ".join([tool.summary, tool.description, *declared]))}


def news_in(graph: Graph, tools: ToolCache, tool: ToolSchema, shape: Json | None, sightings: list[Sighting]) -> News:
    stored = Observations.parse(curate.observations(graph, source=tool.source))
    observed, news = stored.model_copy(deep=True), News()
    if shape:
        news.paths = add_shape(observed, tool, shape)
    for passing, producer in _unexplained(graph, tools, tool, sightings):
        has_path = bool(_outputs_at(passing.path, producer))  # one through a map would store a key, which is data
        if has_path and producer.source == tool.source:
            if passing not in stored.passings:
                news.through_fields.append(passing)
            continue
        news.direct.append(passing.model_copy(update={"path": None}))
        if has_path and producer.effect == "read" and _input_of(passing, tool).is_key:
            observed.keys += [key for key in passed_keys(passing, producer) if key not in observed.keys]
    observed.passings += news.through_fields
    news.observed = observed if observed != stored else None
    return news


def learn(writer: Writer, embedder: EmbedderOf, source: str, news: News) -> None:
    if news.observed:
        _store(writer, embedder, StoredSource.named(writer, source), news.observed)
    for passing in news.direct:
        curate.observed_link(writer, **passing.model_dump(exclude={"path"}))


def forget(writer: Writer, embedder: EmbedderOf, tool: ToolSchema | None) -> list[str]:
    """Undo what was observed and probed of one tool or of all, and name the tools that this changes."""
    name = tool.name if tool else None
    forgotten = set(curate.forget_links(writer, name=name))
    for source in source_names(writer, None):
        stored = StoredSource.named(writer, source)
        known = stored.layers.observed
        observed = Observations(
            shapes={each: shape for each, shape in known.shapes.items() if name not in (None, each)},
            passings=[each for each in known.passings if name not in (None, each.producer, each.consumer)],
            keys=[each for each in known.keys if name not in (None, each.producer, each.consumer)],
            doubts=known.doubts if name else [],
        )
        probed = [fact for fact in stored.layers.probed if name and fact.path[:2] != ("tools", name)]
        if observed != known or probed != stored.layers.probed:
            _store(writer, embedder, stored.with_layers(probed=probed), observed)
            forgotten |= known.shapes.keys() - observed.shapes.keys()
            forgotten |= {each.producer for each in known.passings if each not in observed.passings}
            gone = [each.path for each in stored.layers.probed if each not in probed]
            forgotten |= {path[1] for path in gone if path[0] == "tools"}
    return sorted(forgotten)


def record_probe(
    writer: Writer,
    embedder: EmbedderOf,
    source: str,
    facts: list[ProbedFact],
    *,
    shapes: Mapping[str, Json],
    joins: list[DoubtedFact],
    outdated: Collection[FactPath],
) -> None:
    """Add what real replies showed to a source's layers, in place of the probed facts that are `outdated`."""
    stored = StoredSource.named(writer, source_names(writer, source)[0])
    known = stored.layers.observed
    doubts = [*{each.path: each for each in [*known.doubts, *joins]}.values()]
    observed = known.model_copy(update={"shapes": known.shapes | dict(shapes), "doubts": doubts})
    kept = [fact for fact in stored.layers.probed if fact.path not in outdated]
    probed = [*{fact.path: fact for fact in [*kept, *facts]}.values()]
    _store(writer, embedder, stored.with_layers(probed=probed), observed)


def _store(writer: Writer, embedder: EmbedderOf, stored: StoredSource, observed: Observations) -> None:
    has_new_shapes = observed.shapes != stored.layers.observed.shapes
    rewrite(writer, embedder, Draft.of(writer, stored.with_layers(observed=observed), infers=has_new_shapes))


def add_shape(observed: Observations, tool: ToolSchema, shape: Json) -> list[str]:
    """Widen what is known of a tool's results by one reply's shape. Returns the paths that are new."""
    declared = tool.declared_output
    new = shape if declared is None or says_nothing(declared) else beyond(shape, declared)
    if new is None:
        return []
    known = observed.shapes.get(tool.name)
    wider = widened(known, new) if known else new
    if len(json.dumps(wider)) > MAX_SHAPE_CHARACTERS:
        raise LimitError(
            f"The shape of {tool.name}'s results is past the limit of {MAX_SHAPE_CHARACTERS:,} characters."
        )
    observed.shapes[tool.name] = wider
    # A path through what has proved to be a map holds one of its keys.
    left = dict(leaves(completed(declared, observed.shapes[tool.name])))
    observed.passings = [each for each in observed.passings if each.producer != tool.name or each.path in left]
    paths = {each.path for each in tool.metadata.api_contract.produces}
    return [path for path in left if path not in paths]


def _unexplained(
    graph: Graph, tools: ToolCache, consumer: ToolSchema, sightings: list[Sighting]
) -> Iterator[tuple[Passing, ToolSchema]]:
    """Yields the likeliest way by which each value came that no edge accounts for, with its producer."""
    if not sightings:
        return
    found = tools.candidates(graph, {passing.producer for each in sightings for passing in each.passings})
    settled = curate.settled_pairs(graph, consumer=consumer.name)
    for sighting in sightings:
        ways = [(passing, found[passing.producer][0]) for passing in sighting.passings if found[passing.producer]]
        if any(_is_joined(passing, producer, consumer, settled) for passing, producer in ways):
            continue
        for passing, producer in ways:
            if not sighting.is_small_number or _may_be_its_key(passing, producer, consumer):
                yield passing, producer
                break


def _is_joined(passing: Passing, producer: ToolSchema, consumer: ToolSchema, settled: list[curate.Pair]) -> bool:
    may_be_a_field = producer.source == consumer.source and _outputs_at(passing.path, producer)
    for pair in settled:
        is_as_good = pair["kind"] != "CONSULTS" or not may_be_a_field
        if pair["producer"] == producer.name and pair["parameter"] in (None, passing.parameter) and is_as_good:
            return True
    taken = _input_of(passing, consumer)
    fields = {each.field for each in _outputs_at(passing.path, producer) if each.field}
    return producer.source == consumer.source and not fields.isdisjoint(taken.fields)


def _may_be_its_key(passing: Passing, producer: ToolSchema, consumer: ToolSchema) -> bool:
    """Order 12 and product 12 are two things, and a total of 12 is none."""
    if producer.source != consumer.source:
        return False
    if passing.path is None:
        return True
    taken = _input_of(passing, consumer)
    is_another_things = any("." in (each.field or "") for each in _outputs_at(passing.path, producer))
    return names_a_key(passing.path) and not (taken.is_key and is_another_things)


def _outputs_at(path: str | None, tool: ToolSchema) -> list[Output]:
    return [each for each in tool.metadata.api_contract.produces if each.path == path]


def _input_of(passing: Passing, consumer: ToolSchema) -> Input:
    return next(each for each in consumer.metadata.api_contract.consumes if each.name == passing.parameter)
