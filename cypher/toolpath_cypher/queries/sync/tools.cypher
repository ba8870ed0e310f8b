// Writes tools in place and replaces their inferred edges. Every other edge stays.
MATCH (source:Source {toolpath_key: $catalog + $source})
UNWIND $rows AS row
MERGE (tool:ToolSchema {toolpath_key: $catalog + row.name})
// Whoever said that it only reads did not say so of another HTTP method.
FOREACH (_ IN CASE WHEN tool.effect_override = 'read'
  AND split(tool.operation, ' ')[0] <> split(row.properties.operation, ' ')[0] THEN [1] END |
  REMOVE tool.effect_override)
SET tool:Tool_CATALOG_ID, tool.name = row.name, tool.source = $source, tool += row.properties,
    tool.toolpath_operation = $catalog + row.properties.operation,
    tool.effect = coalesce(tool.effect_override, row.properties.inferred_effect)
@captioned(tool)
@marked(tool)
MERGE (source)-[:OFFERS]->(tool)
WITH tool, row, $catalog + $source + '/' AS prefix
CALL (tool, row) {
  WITH * WHERE row.embedding IS NOT NULL
  CALL db.create.setNodeVectorProperty(tool, 'embedding', row.embedding)
}
CALL (tool) {
  MATCH (tool)-[old {inferred: true}]->()
  DELETE old
}
CALL (tool, row, prefix) {
  UNWIND row.consumes AS input
  MATCH (field:Field {toolpath_key: prefix + input.field})
  CREATE (tool)-[edge:CONSUMES {inferred: true}]->(field)
  SET edge += input.edge
}
CALL (tool, row, prefix) {
  UNWIND row.produces AS output
  MATCH (field:Field {toolpath_key: prefix + output.field})
  CREATE (tool)-[edge:PRODUCES {inferred: true}]->(field)
  SET edge += output.edge
}
MATCH (resource:Resource {toolpath_key: prefix + row.properties.resource})
CREATE (tool)-[:ACTS_ON {action: row.properties.action, inferred: true}]->(resource)
