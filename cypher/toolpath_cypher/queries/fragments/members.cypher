// Gives each node `n` of a catalog, but for the Catalog node itself.
CALL () {
  MATCH (n:Source) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (n:ToolSchema) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (n:Field) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (n:Resource) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(n) RETURN n
}
