// Every node whose vector stands for a text, with that text. Of a goal, only the words in `about` are kept.
CALL () {
  MATCH (n:ToolSchema) WHERE n.toolpath_key STARTS WITH $catalog RETURN n, n.summary AS text
  UNION ALL
  MATCH (n:Field) WHERE n.toolpath_key STARTS WITH $catalog RETURN n, n.text AS text
  UNION ALL
  MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(n:RetiredTool|Trace|Lesson)
  RETURN n, coalesce(n.summary, n.about) AS text
}
WITH * WHERE n.embedding IS NOT NULL
RETURN elementId(n) AS id, coalesce(text, '') AS text
