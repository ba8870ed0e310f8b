// The entities that refer to one, or are listed under its key, with the name of each such list.
MATCH (entity:Resource {toolpath_key: $catalog + $key})
CALL (entity) {
  MATCH (entity)<-[:OF]-()<-[:REFERS_TO]-()-[:OF]->(child:Resource)
  RETURN child, null AS list
  UNION
  MATCH (entity)<-[:OF]-()<-[:CONSUMES]-(tool:ToolSchema {effect: 'read'})-[rows:RETURNS {covers: 'all'}]->(child)
  WHERE @visible(tool)
  RETURN child, rows.as AS list
}
WITH * WHERE @known(child)
RETURN child.source + '/' + child.name AS key, list, @revision() AS revision
ORDER BY key, list
