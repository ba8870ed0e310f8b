// The visible tools that may suit a probe (1), as rows of `tool`, `nearness`, `bm25` and whether it is `wanted` by name.
// `nearness` is the vector index's score. A tool that it did not give has null, and is no nearer than `farthest`.
// `taught` is the same score for the goals of its lessons, which count as examples.
CALL (@1) {
  CALL db.index.vector.queryNodes($vectorIndex, $limits.neighbours, @1.vector) YIELD node AS tool, score
  WHERE @visible(tool)
  RETURN collect([tool, score]) AS nearest, min(score) AS farthest
}
CALL (@1, nearest) {
  CALL (@1, nearest) {
    // A vector index can only be filtered after its cut. A filter that leaves too few takes exact cosines.
    WITH * WHERE $only <> {} AND size(nearest) < $limits.pool
    @permitted()
    RETURN tool, vector.similarity.cosine(tool.embedding, @1.vector) AS nearness, null AS bm25, null AS taught, null AS wanted
    ORDER BY nearness DESC LIMIT $limits.pool
    UNION ALL
    MATCH (:Catalog {toolpath_key: $catalog})-[:LEARNED]->(lesson)-[:PREFERS {role: 'target'}]->(tool:ToolSchema)
    WHERE (lesson.status = 'promoted' OR lesson.id IN $shadow) AND @visible(tool)
    RETURN tool, null AS nearness, null AS bm25, vector.similarity.cosine(lesson.embedding, @1.vector) AS taught, null AS wanted
    UNION ALL
    UNWIND keys(@1.boosts) AS name
    MATCH (tool:ToolSchema {toolpath_key: $catalog + name}) WHERE @visible(tool)
    RETURN tool, null AS nearness, null AS bm25, null AS taught, true AS wanted
    UNION ALL // The indexes come last, since a row is copied once for each branch after its own.
    UNWIND nearest AS pair
    RETURN pair[0] AS tool, pair[1] AS nearness, null AS bm25, null AS taught, null AS wanted
    UNION ALL
    WITH * WHERE @1.lucene <> ''
    CALL db.index.fulltext.queryNodes($textIndex, @1.lucene, $textOptions) YIELD node AS tool, score AS bm25
    WHERE @visible(tool)
    RETURN tool, null AS nearness, bm25, null AS taught, null AS wanted LIMIT $limits.matches
  }
  RETURN tool, max(nearness) AS nearness, max(bm25) AS bm25, max(taught) AS taught, count(wanted) AS wanted
}
