"""The ways into and out of a catalog's map, other than a file: showing it, and recording a probe."""

import datetime
from collections.abc import Mapping

from toolpath_cypher.errors import InputError
from toolpath_cypher.queries import sync
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.applying import source_names
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.joins import doubt_of
from toolpath_ingest.graph.links import facts_of_links, stated_links
from toolpath_ingest.graph.maps.facts import flat_of
from toolpath_ingest.graph.maps.layers import ProbedFact
from toolpath_ingest.graph.maps.resolving import Remark
from toolpath_ingest.graph.maps.showing import ShownMap
from toolpath_ingest.graph.stored import Stored
from toolpath_ingest.graph.writing import EmbedderOf, rewrite
from toolpath_ingest.model.map import FactPath, SourceMap


def shown_maps(graph: Graph, source: str | None, *, stated_only: bool) -> dict[str, ShownMap]:
    shown = {}
    for name in source_names(graph, source):
        draft = Draft.of(graph, Stored.named(graph, name))
        taken = {
            each
            for facts in draft.merged.map.tools.values()
            for one in facts.parameters.values()
            for each in one.is_ or ()
        }
        joins = [join for row in sync.suggested_joins(graph, names=sorted(taken)) for join in row["joins"]]
        doubts = [doubt_of(join) for join in joins if join["source"] == name]
        shown[name] = ShownMap(draft, facts_of_links(stated_links(graph, name)), doubts, stated_only=stated_only)
    return shown


def record_probe(
    writer: Writer, embedder: EmbedderOf, source: str, facts: SourceMap, samples: Mapping[FactPath, int]
) -> None:
    """Add what real replies showed to a source's probed layer. Tools go by their stored names.

    `samples` has the number of rows or replies behind the facts at or below each path.
    """
    (name,) = source_names(writer, source)
    stored, today = Stored.named(writer, name), datetime.datetime.now(datetime.UTC).date().isoformat()
    probed, new = {fact.path: fact for fact in stored.layers.probed}, flat_of(facts)
    for path, value in new.items():
        count = next((samples[path[:end]] for end in range(len(path), -1, -1) if path[:end] in samples), 1)
        probed[path] = ProbedFact(path=path, value=value, date=today, samples=count)
    draft = Draft.of(writer, stored.with_layers(probed=[*probed.values()]))
    if faults := [fault for path, fault in draft.faults.items() if path in new and not isinstance(fault, Remark)]:
        raise InputError(faults[0])
    rewrite(writer, embedder, draft)
