// The names that these keys mean. An operation that several tools have means none of them.
UNWIND $keys AS key
WITH key, [each IN @called(key.text) | each.name] AS named
CALL (key, named) {
  WITH * WHERE named = []
  MATCH (tool:ToolSchema)
  WHERE tool.toolpath_operation IN [$catalog + key.text, $catalog + key.operation]
    AND (tool.operation = key.text OR tool.source = key.source)
  RETURN collect(tool.name) AS operations
}
WITH key, named + operations AS names WHERE size(names) = 1
RETURN key.text AS key, names[0] AS name
