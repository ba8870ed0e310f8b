// A source's fields. A row has an embedding only if its text is new.
UNWIND $rows AS row
MERGE (field:Field {toolpath_key: $catalog + $source + '/' + row.name})
SET field += row {.name, .type, .text, .joinable, source: $source, toolpath_name: $catalog + row.name}
@captioned(field)
WITH field, row
CALL (field, row) {
  WITH * WHERE row.embedding IS NOT NULL
  CALL db.create.setNodeVectorProperty(field, 'embedding', row.embedding)
}
CALL (field) {
  MATCH (field)<-[old:MAPS_TO {inferred: true, evidence: 'embedding'}]-()
  DELETE old
}
MATCH (resource:Resource {toolpath_key: $catalog + $source + '/' + row.resource})
MERGE (field)-[:OF]->(resource)
