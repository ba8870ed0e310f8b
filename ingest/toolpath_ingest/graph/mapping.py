"""The ways into and out of a catalog's map, other than a file: showing it, and recording a probe."""

from collections.abc import Collection, Mapping

from toolpath_cypher.queries import sync
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.applying import source_names
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.links import facts_of_links, stated_links
from toolpath_ingest.graph.maps.layers import ProbedFact
from toolpath_ingest.graph.showing import ShownMap
from toolpath_ingest.graph.stored import Stored
from toolpath_ingest.graph.writing import EmbedderOf, doubt_of, rewrite
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import DoubtedFact, FactPath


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
    stored = Stored.named(writer, source_names(writer, source)[0])
    known = stored.layers.observed
    doubts = [*{each.path: each for each in [*known.doubts, *joins]}.values()]
    observed = known.model_copy(update={"shapes": known.shapes | dict(shapes), "doubts": doubts})
    kept = [fact for fact in stored.layers.probed if fact.path not in outdated]
    probed = [*{fact.path: fact for fact in [*kept, *facts]}.values()]
    stored = stored.with_layers(observed=observed, probed=probed)
    rewrite(writer, embedder, Draft.of(writer, stored, infers=observed.shapes != known.shapes))
