// Deletes a source with all that is its own.
CALL () {
  MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(n) RETURN n
  UNION ALL MATCH (n:Field) WHERE n.toolpath_key STARTS WITH $catalog + $source + '/' RETURN n
  UNION ALL MATCH (n:Resource) WHERE n.toolpath_key STARTS WITH $catalog + $source + '/' RETURN n
  UNION ALL MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(n:RetiredTool {source: $source}) RETURN n
  UNION ALL MATCH (n:Source {toolpath_key: $catalog + $source}) RETURN n
}
DETACH DELETE n
