// The visible tools that may suit a probe (1), as rows of `tool`, `nearness`, `bm25` and whether it is `wanted` by name.
// `nearness` is the vector index's score. A tool that it did not give has null, and is no nearer than `farthest`.
// `taught` is the same score for the goals of its lessons, which count as examples.
CALL (@1) {
  CALL db.index.vector.queryNodes($vectorIndex, $limits.neighbours, @1.vector) YIELD node AS tool, score
  WHERE @visible(tool)
  RETURN collect({tool: tool, nearness: score}) AS nearest, min(score) AS farthest
}
CALL (@1) {
  WITH * WHERE @1.lucene <> ''
  CALL db.index.fulltext.queryNodes($textIndex, @1.lucene, $textOptions) YIELD node AS tool, score
  WHERE @visible(tool)
  WITH tool, score LIMIT $limits.matches
  // Where the list was cut, a tool that is not on it may well have some of the words.
  RETURN collect({tool: tool, bm25: score}) AS matching,
         CASE WHEN count(*) = $limits.matches THEN $shares.unlisted * min(score) ELSE 0.0 END AS unlisted
}
CALL (@1, nearest, matching) {
  UNWIND nearest AS near
  RETURN near.tool AS tool, near.nearness AS nearness, null AS bm25, null AS taught, false AS wanted
  UNION ALL
  // A vector index can only be filtered after its cut. A filter that leaves too few takes exact cosines.
  WITH * WHERE $only <> {} AND size(nearest) < $limits.pool
  @permitted()
  RETURN tool, vector.similarity.cosine(tool.embedding, @1.vector) AS nearness, null AS bm25, null AS taught, false AS wanted
  ORDER BY nearness DESC LIMIT $limits.pool
  UNION ALL
  UNWIND matching AS match
  RETURN match.tool AS tool, null AS nearness, match.bm25 AS bm25, null AS taught, false AS wanted
  UNION ALL
  MATCH (:Catalog {toolpath_key: $catalog})-[:LEARNED]->(lesson)-[:PREFERS {role: 'target'}]->(tool:ToolSchema)
  WHERE (lesson.status = 'promoted' OR lesson.id IN $shadow) AND @visible(tool)
  RETURN tool, null AS nearness, null AS bm25, vector.similarity.cosine(lesson.embedding, @1.vector) AS taught,
         false AS wanted
  UNION ALL
  UNWIND keys(@1.boosts) AS name
  MATCH (tool:ToolSchema {toolpath_key: $catalog + name}) WHERE @visible(tool)
  RETURN tool, null AS nearness, null AS bm25, null AS taught, true AS wanted
}
WITH @1, farthest, tool, max(nearness) AS nearness, max(taught) AS taught, max(bm25) AS listed, unlisted,
     max(wanted) AS wanted
WITH *, coalesce(listed, unlisted) AS bm25
