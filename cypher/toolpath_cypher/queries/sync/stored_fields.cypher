// The fields of some of a source's entities, and those that these tools lead to. No list of entities means all.
CALL () {
  UNWIND coalesce([name IN $entities | name + '.'], ['']) AS start
  MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog + $source + '/' + start
  RETURN field
  UNION
  UNWIND $tools AS name
  MATCH (:ToolSchema {toolpath_key: $catalog + name})-->(field:Field) WHERE field.toolpath_key STARTS WITH $catalog
  RETURN field
}
RETURN collect([field.source + '/' + field.name, field {
  .path, .type, .listed, .text, resource: head([(field)-[:OF]->(of) | of.source + '/' + of.name])
}]) AS fields
