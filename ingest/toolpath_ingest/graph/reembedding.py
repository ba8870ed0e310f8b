"""Moves a catalog to another embedding model. Its edges, and all that was curated and learned, stay."""

from toolpath_cypher.progress import Progress
from toolpath_cypher.queries import find, reembed, tools
from toolpath_cypher.store import Store, Writer
from toolpath_ingest.text.embedding import Vectors, load_embedder

_BATCH = 500


def reembed_catalog(store: Store, model: str, progress: Progress) -> int:
    """Returns how many vectors were replaced. They change in one transaction, and their index is built after it."""
    embedder = load_embedder(model, progress)
    vectors: dict[str, Vectors] = {}

    def embed(rows: list[reembed.Text]) -> None:
        missing = list({row["text"] for row in rows} - vectors.keys())
        vectors.update(zip(missing, embedder.embed_summaries(missing, progress), strict=True))

    def replace(writer: Writer) -> int:
        rows = reembed.texts(writer)
        embed(rows)  # nothing is left, unless an ingest came between
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            reembed.vectors(writer, by_id={row["id"]: vectors[row["text"]].tolist() for row in batch})
        for source in tools.sources(writer):
            find.centre_source(writer, source=source["name"])
        reembed.model(writer, model=model, dimensions=embedder.dimensions, baseline=embedder.baseline)
        return len(rows)

    embed(store.read(reembed.texts))  # the slow part comes before the lock
    count = store.write(replace)
    store.fit_vector_index(embedder.dimensions)
    return count
