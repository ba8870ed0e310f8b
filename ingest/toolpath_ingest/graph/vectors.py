"""The vectors that a sync writes. No text is embedded twice, nor one whose vector is stored."""

from collections.abc import Callable

import numpy as np

from toolpath_cypher.database import Row
from toolpath_cypher.progress import Progress
from toolpath_cypher.queries import sync
from toolpath_cypher.store import Graph
from toolpath_ingest.graph.draft import Difference
from toolpath_ingest.text.embedding import Embedder, Vectors


class SourceVectors:
    def __init__(self, embedder: Callable[[], Embedder], progress: Progress) -> None:
        self.by_text: dict[str, Vectors] = {}
        self.stored_fields: dict[str, str | None] = {}  # each with its text
        self._embedder = embedder
        self._progress = progress

    def recall(self, graph: Graph, source: str) -> None:
        fields = sync.stored_fields(graph, source=source)
        self.stored_fields = {row["name"]: row["text"] for row in fields}
        self.by_text |= {row["text"]: np.array(row["embedding"], np.float32) for row in fields if row["text"]}

    def complete(self, difference: Difference) -> None:
        tools = [tool.properties["summary"] for tool in difference.outdated if difference.needs_vector(tool)]
        fields = [row["text"] for row in difference.draft.rows.fields.values() if row["text"]]
        if texts := [text for text in dict.fromkeys(tools + fields) if text not in self.by_text]:
            self.by_text |= zip(texts, self._embedder().embed(texts, self._progress), strict=True)

    def new_for_field(self, field: Row) -> list[float] | None:
        """A field's vector, unless its node has that one."""
        if not field["text"] or field["text"] == self.stored_fields.get(field["name"]):
            return None
        return list(self.by_text[field["text"]].tolist())
