// Writes tools in place and deletes the edges that the last sync gave them. Every other edge stays.
MATCH (source:Source {toolpath_key: $catalog + $source})
UNWIND $rows AS row
MERGE (tool:ToolSchema {toolpath_key: $catalog + row.name})
SET tool:Tool_CATALOG_ID, tool.name = row.name, tool.source = $source, tool += row.properties,
    tool.toolpath_operation = $catalog + row.properties.operation,
    tool.effect = coalesce(row.properties.effect_override, row.properties.inferred_effect)
@captioned(tool)
@marked(tool)
MERGE (source)-[:OFFERS]->(tool)
WITH tool, row
CALL (tool, row) {
  WITH * WHERE row.embedding IS NOT NULL
  CALL db.create.setNodeVectorProperty(tool, 'embedding', row.embedding)
}
MATCH (tool)-[old {inferred: true}]->()
DELETE old
