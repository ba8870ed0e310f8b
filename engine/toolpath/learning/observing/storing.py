"""Compares what a call or a probe showed with what is stored, and stores what is new."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from toolpath.learning.observing.recent import ValueMatch
from toolpath.learning.observing.shapes import add_shape
from toolpath_cypher.queries import curate
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.curation.links import passed_keys
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.maps.completing import names_a_key
from toolpath_ingest.graph.maps.layers import Observations, Passing, ProbedFact
from toolpath_ingest.graph.stored import StoredSource, source_names
from toolpath_ingest.graph.writing import EmbedderOf, rewrite
from toolpath_ingest.model import Input, Json, Output, ToolSchema
from toolpath_ingest.model.map import DoubtedFact, FactPath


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
    through_fields: list[Passing] = field(default_factory=list)  # stored in the source's observed layer
    direct: list[Passing] = field(default_factory=list)  # stored as CONSULTS edges, since no field stands for them

    def __bool__(self) -> bool:
        return bool(self.observed or self.direct)


def news_in(graph: Graph, tools: ToolCache, tool: ToolSchema, shape: Json | None, matches: list[ValueMatch]) -> News:
    stored = Observations.parse(curate.observations(graph, source=tool.source))
    observed, news = stored.model_copy(deep=True), News()
    if shape:
        news.paths = add_shape(observed, tool, shape)
    for passing, producer in _new_passings(graph, tools, tool, matches):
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
    """Deletes what was observed and probed of one tool or of all, and returns the tools that this changes."""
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
    """Adds a probe's findings to a source's layers, and removes the probed facts that are `outdated`."""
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


def _new_passings(
    graph: Graph, tools: ToolCache, consumer: ToolSchema, matches: list[ValueMatch]
) -> Iterator[tuple[Passing, ToolSchema]]:
    """Yields the likeliest origin of each value that no edge accounts for, with its producer."""
    if not matches:
        return
    found = tools.candidates(graph, {passing.producer for each in matches for passing in each.passings})
    settled = curate.settled_pairs(graph, consumer=consumer.name)
    for match in matches:
        ways = [(passing, found[passing.producer][0]) for passing in match.passings if found[passing.producer]]
        if any(_is_joined(passing, producer, consumer, settled) for passing, producer in ways):
            continue
        for passing, producer in ways:
            if not match.is_small_number or _may_be_its_key(passing, producer, consumer):
                yield passing, producer
                break


def _is_joined(passing: Passing, producer: ToolSchema, consumer: ToolSchema, settled: list[curate.Pair]) -> bool:
    """Returns whether the graph already joins the two ends, or a user has banned that."""
    may_be_a_field = producer.source == consumer.source and _outputs_at(passing.path, producer)
    for pair in settled:
        is_as_good = pair["kind"] != "CONSULTS" or not may_be_a_field
        if pair["producer"] == producer.name and pair["parameter"] in (None, passing.parameter) and is_as_good:
            return True
    taken = _input_of(passing, consumer)
    fields = {each.field for each in _outputs_at(passing.path, producer) if each.field}
    return producer.source == consumer.source and not fields.isdisjoint(taken.fields)


def _may_be_its_key(passing: Passing, producer: ToolSchema, consumer: ToolSchema) -> bool:
    """Returns whether a small number may be the parameter's key. Order 12 is not product 12, nor a total of 12."""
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
