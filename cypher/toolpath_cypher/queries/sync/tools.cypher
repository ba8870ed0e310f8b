// Writes tools in place, and replaces the edges that the last sync gave them. Every other edge stays.
MATCH (source:Source {toolpath_key: $catalog + $source})
UNWIND $rows AS row
MERGE (tool:ToolSchema {toolpath_key: $catalog + row.name})
SET tool:Tool_CATALOG_ID, tool += row.properties, tool.name = row.name, tool.source = $source,
    tool.toolpath_operation = $catalog + row.properties.operation
@marked(tool)
MERGE (source)-[:OFFERS]->(tool)
WITH tool, row
CALL (tool) {
  MATCH (tool)-[old {inferred: true}]->()
  DELETE old
}
CALL (row) {
  UNWIND row.to_fields AS each
  MATCH (end:Field {toolpath_key: $catalog + each.to}) RETURN each, end
  UNION ALL
  UNWIND row.to_entities AS each
  MATCH (end:Resource {toolpath_key: $catalog + each.to}) RETURN each, end
}
CREATE (tool)-[edge:$(each.type)]->(end)
SET edge = each.edge, edge.inferred = true
