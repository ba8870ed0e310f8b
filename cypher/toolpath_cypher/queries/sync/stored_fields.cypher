// The fields of some of a source's entities, and its others that these tools lead to. No list of entities means all.
CALL () {
  UNWIND coalesce([name IN $entities | name + '.'], ['']) AS start
  MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog + $source + '/' + start
  RETURN field
  UNION
  UNWIND CASE WHEN $entities IS NOT NULL THEN $tools END AS name
  MATCH (:ToolSchema {toolpath_key: $catalog + name})-->(field:Field {source: $source})
  RETURN field
}
RETURN collect([$source + '/' + field.name, field {
  .path, .type, .listed, .text, resource: head([(field)-[:OF]->(of) | $source + '/' + of.name])
}]) AS fields
