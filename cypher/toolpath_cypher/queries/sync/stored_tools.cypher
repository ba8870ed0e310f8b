// What a sync compares a new reading with. One row of maps crosses the driver far quicker than many rows.
// `$recount` notices the edges that someone deleted.
CALL () {
  MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(tool:ToolSchema) RETURN tool, false AS retired
  UNION ALL
  MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(tool:RetiredTool {source: $source}) RETURN tool, true AS retired
}
WITH * ORDER BY tool.name
RETURN collect(tool {
  .name, .document, .operation, .kind, .inferred_resource, .outputs, .digest, .terms_digest, .summary, .variant,
  retired: retired, first_name: coalesce(tool.first_name, tool.name),
  edges: CASE WHEN $recount THEN COUNT { (tool)-[{inferred: true}]->() } ELSE tool.edges END
}) AS tools
