// Every node of a catalog, grouped by kind, with the Catalog node first.
CALL () {
  MATCH (n:Catalog {toolpath_key: $catalog}) RETURN n
  UNION ALL MATCH (n:Source) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (n:ToolSchema) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (n:Field) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (n:Resource) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(n:RetiredTool|Trace|Lesson) RETURN n
}
RETURN elementId(n) AS id
ORDER BY NOT n:Catalog, labels(n)
