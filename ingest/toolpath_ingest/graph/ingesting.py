"""Stores the sources of one ingest, each in a transaction of its own."""

from collections.abc import Iterator
from functools import partial
from itertools import count

from toolpath_cypher.progress import Progress
from toolpath_cypher.store import Store
from toolpath_ingest.graph.saved_plans import review_plans
from toolpath_ingest.graph.sync import IngestReport, Sync
from toolpath_ingest.graph.workflows import bound, missing_apis
from toolpath_ingest.graph.writing import EmbedderOf, TextVectors
from toolpath_ingest.readers.protocol import Source


def make_ready(store: Store, model: str, embedder: EmbedderOf) -> None:
    if store.state() is None:
        loaded = embedder(model)
        store.create(model, loaded.dimensions, loaded.baseline)


def store_sources(
    store: Store, sources: list[Source], name: str | None, model: str, embedder: EmbedderOf, progress: Progress
) -> IngestReport:
    """Empties `sources`, so that each is let go once it is stored."""

    def synced(source: Source, name: str | None) -> IngestReport:
        return Sync(store, source, name, TextVectors(embedder, model, progress)).run()

    report = IngestReport()
    for source, own_name in named(sources, name):
        if source.unbound:
            for api in store.read(partial(missing_apis, source=source)):
                report += synced(api, None)
            source = store.read(partial(bound, source=source))
        report += synced(source, own_name)
    report.broken_plans = review_plans(store, embedder)
    return report


def named(sources: list[Source], name: str | None) -> Iterator[tuple[Source, str | None]]:
    """A folder that is ingested under a name is one source, but for its Arazzo documents."""
    is_alone, taken = len(sources) == 1, {name}
    while sources:
        source, own = sources.pop(0), name
        if name and source.unbound and not is_alone:
            wanted = f"{name}-{source.name}"
            own = next(each for number in count(1) if (each := wanted + f"-{number}" * (number > 1)) not in taken)
            taken.add(own)
        yield source, own
