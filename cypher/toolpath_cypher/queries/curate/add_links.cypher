// Creates stated links. Either end may be a retired tool.
MATCH (catalog:Catalog {toolpath_key: $catalog})
UNWIND $rows AS row
WITH row, [name IN [row.producer, row.consumer] | head(COLLECT {
  MATCH (tool:ToolSchema {toolpath_key: $catalog + name}) RETURN tool
  UNION MATCH (catalog)-[:KEEPS]->(tool:RetiredTool {name: name}) RETURN tool
})] AS ends
WITH row, ends[0] AS producer, ends[1] AS consumer, row.path IS NULL AND row.parameter IS NULL AS is_order
FOREACH (_ IN CASE WHEN row.unlink THEN [1] END |
  CREATE (producer)-[:UNLINKED {path: row.path, parameter: row.parameter}]->(consumer))
FOREACH (_ IN CASE WHEN NOT row.unlink AND is_order THEN [1] END |
  CREATE (consumer)-[:REQUIRES {evidence: 'manual', confidence: 1.0}]->(producer))
FOREACH (_ IN CASE WHEN NOT row.unlink AND NOT is_order THEN [1] END |
  CREATE (producer)-[:FEEDS {path: row.path, parameter: row.parameter, evidence: 'manual'}]->(consumer))
