"""The vectors that a sync writes. No text is embedded twice, nor one whose vector is stored."""

from collections.abc import Callable

import numpy as np

from toolpath_cypher.database import Row
from toolpath_cypher.progress import Progress
from toolpath_cypher.queries import sync, tools
from toolpath_cypher.store import Graph
from toolpath_ingest.graph.draft import Difference
from toolpath_ingest.graph.stored import Stored
from toolpath_ingest.text.embedding import Embedder, Vectors


class SourceVectors:
    def __init__(self, embedder: Callable[[], Embedder] | None, progress: Progress) -> None:
        self.by_text: dict[str, Vectors] = {}
        self.stored_fields: dict[str, Row] = {}  # by key
        self._embedder = embedder
        self.progress = progress

    def recall(self, graph: Graph, stored: Stored) -> None:
        fields = sync.stored_fields(graph, source=stored.name) if stored.node else []
        self.stored_fields = {row["key"]: dict(row) for row in fields}
        self.by_text |= {row["text"]: np.array(row["embedding"], np.float32) for row in fields if row["text"]}

    def reuse(self, graph: Graph, difference: Difference) -> None:
        """A tool that moved, say from `/v1` to `/v2`, is a new one with an old text."""
        wanted = set(difference.new_summaries.values())
        texts = {row["name"]: row["summary"] for row in difference.stored.tools if row["summary"] in wanted}
        for name, vector in tools.vectors(graph, names=[*texts]).items():
            self.by_text[texts[name]] = np.array(vector, np.float32)

    def complete(self, difference: Difference) -> None:
        for row in difference.draft.entities.fields.values() if self._embedder is None else ():
            row["text"] = row["text"] if row["text"] in self.by_text else None
        fields = [row["text"] for row in difference.draft.entities.fields.values() if row["text"]]
        self.embed([*difference.new_summaries.values(), *fields])

    def embed(self, texts: list[str]) -> None:
        if missing := [text for text in dict.fromkeys(texts) if text not in self.by_text]:
            assert self._embedder is not None
            self.by_text |= zip(missing, self._embedder().embed_summaries(missing, self.progress), strict=True)

    def new_for_field(self, field: Row) -> list[float] | None:
        """A field's vector, unless its node has that one."""
        if not field["text"] or field["text"] == self.stored_fields.get(field["key"], {}).get("text"):
            return None
        return list(self.by_text[field["text"]].tolist())
