"""The baseline: BM25 and embeddings over the same texts, with no graph and no reading of the request."""

from collections import defaultdict

from toolpath_ingest.text.words import terms

DEPTH = 100
BY_VECTOR = "CALL db.index.vector.queryNodes($vectorIndex, $depth, $vector) YIELD node, score"
BY_WORDS = "CALL db.index.fulltext.queryNodes($textIndex, $lucene, {limit: $depth}) YIELD node, score"
BOTH = (BY_VECTOR, BY_WORDS)


def flat_ranking(catalog, text, count, indexes=BOTH):
    """The best tools as (operation, source), by the sum of both scores, each scaled to run from 0 to 1."""
    store = catalog.sessions.store
    (vector,) = catalog.sessions.read(lambda session: session.vectors([text]))
    lucene = f"body_terms:({' '.join(dict.fromkeys(terms(text)[:200])) or 'none'})"
    parameters = store.scope | {"depth": DEPTH, "vector": vector, "lucene": lucene}
    fused = defaultdict(float)
    for index in indexes:
        rows = store.database.read(
            f"{index} RETURN node.operation AS operation, node.source AS source, score", parameters
        )
        for each in rows:
            spread = rows[0]["score"] - rows[-1]["score"] or 1.0
            fused[each["operation"], each["source"]] += (each["score"] - rows[-1]["score"]) / spread
    return sorted(fused, key=fused.get, reverse=True)[:count]
