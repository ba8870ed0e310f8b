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
  CALL (@1, nearest, matching) {
    UNWIND nearest + matching AS found
    RETURN found
    UNION ALL
    // A vector index can only be filtered after its cut. A filter that leaves too few takes exact cosines.
    WITH * WHERE $only <> {} AND size(nearest) < $limits.pool
    @permitted()
    RETURN {tool: tool, nearness: vector.similarity.cosine(tool.embedding, @1.vector)} AS found
    ORDER BY found.nearness DESC LIMIT $limits.pool
    UNION ALL
    MATCH (:Catalog {toolpath_key: $catalog})-[:LEARNED]->(lesson)-[:PREFERS {role: 'target'}]->(tool:ToolSchema)
    WHERE (lesson.status = 'promoted' OR lesson.id IN $shadow) AND @visible(tool)
    RETURN {tool: tool, taught: vector.similarity.cosine(lesson.embedding, @1.vector)} AS found
    UNION ALL
    UNWIND keys(@1.boosts) AS name
    MATCH (tool:ToolSchema {toolpath_key: $catalog + name}) WHERE @visible(tool)
    RETURN {tool: tool, wanted: true} AS found
  }
  RETURN found.tool AS tool, max(found.nearness) AS nearness, max(found.taught) AS taught, max(found.bm25) AS bm25,
         count(found.wanted) AS wanted
}
