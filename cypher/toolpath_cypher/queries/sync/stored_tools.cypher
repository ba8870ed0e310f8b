// What a sync compares a new reading with.
CALL () {
  MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(tool:ToolSchema) RETURN tool
  UNION ALL
  MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(tool:RetiredTool {source: $source}) RETURN tool
}
RETURN tool.name AS name, coalesce(tool.first_name, tool.name) AS first_name,
       tool.document AS document, tool.operation AS operation, tool.digest AS digest,
       tool.summary AS summary, tool:RetiredTool AS retired, COUNT { (tool)-[{inferred: true}]->() } AS edges
ORDER BY name
