// A source's fields, and those of other sources that it refers to, which may have no node yet.
UNWIND $rows AS row
MERGE (field:Field {toolpath_key: $catalog + row.key})
WITH field, row WHERE row.source = $source OR field.name IS NULL
SET field += row {.name, .caption, .path, .type, .text, .listed, .source, toolpath_name: $catalog + row.name}
WITH field, row
CALL (field, row) {
  WITH * WHERE row.embedding IS NOT NULL
  CALL db.create.setNodeVectorProperty(field, 'embedding', row.embedding)
}
MATCH (resource:Resource {toolpath_key: $catalog + row.resource})
MERGE (field)-[:OF]->(resource)
