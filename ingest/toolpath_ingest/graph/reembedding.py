"""Moves a catalog to another embedding model. Its edges, and all that was curated and learned, stay."""

from toolpath_cypher.progress import Progress
from toolpath_cypher.queries import reembed
from toolpath_cypher.store import Store, Writer
from toolpath_ingest.graph.writing import TextVectors
from toolpath_ingest.text.embedding import load_embedder


def reembed_catalog(store: Store, model: str, progress: Progress) -> int:
    """Returns how many vectors were replaced. They change in one transaction, and their index is built after it."""
    embedder = load_embedder(model, progress)
    vectors = TextVectors(lambda _: embedder, model, progress)

    def replace(writer: Writer) -> int:
        rows = reembed.texts(writer)
        vectors.embed([row["text"] for row in rows])  # nothing is left, unless an ingest came between
        reembed.vectors(writer, rows=[{"id": row["id"], "embedding": vectors.by_text[row["text"]]} for row in rows])
        reembed.model(writer, model=model, dimensions=embedder.dimensions, baseline=embedder.baseline)
        return len(rows)

    vectors.embed([row["text"] for row in store.read(reembed.texts)])  # the slow part comes before the lock
    count = store.write(replace)
    store.fit_vector_index(embedder.dimensions)
    return count
