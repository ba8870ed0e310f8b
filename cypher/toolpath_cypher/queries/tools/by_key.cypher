// The tools that each key may mean: the one of that name, else those of that operation or source/operation.
UNWIND $keys AS key
WITH key, @called(key.text) AS named
CALL (key, named) {
  WITH * WHERE named = []
  MATCH (tool:ToolSchema)
  WHERE tool.toolpath_operation IN [$catalog + key.text, $catalog + key.operation]
    AND (tool.operation = key.text OR tool.source = key.source)
  WITH tool ORDER BY tool.name LIMIT 20
  RETURN collect(tool) AS operations
}
RETURN key.text AS text, [tool IN named + operations | @stored(tool)] AS tools,
       @revision() AS revision
