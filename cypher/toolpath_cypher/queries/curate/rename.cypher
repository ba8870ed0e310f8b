// Renames tools, by a map from old names to new ones. Each name that a tool has had still leads to it, until another
// tool takes that name. The tools first all go back to their reserved first names, so that two may swap.
MATCH (catalog:Catalog {toolpath_key: $catalog})
CALL (catalog) {
  MATCH (catalog)-[:HAS|OFFERS|KEEPS*1..2]->(tool:ToolSchema|RetiredTool) WHERE $names[tool.name] IS NOT NULL
  SET tool.first_name = coalesce(tool.first_name, tool.name)
  SET tool.toolpath_key = $catalog + tool.first_name
  MERGE (catalog)-[:RENAMED {name: tool.name}]->(tool)
  RETURN collect(tool) AS tools
}
CALL (tools) {
  UNWIND tools AS tool
  WITH tool, $names[tool.name] AS name
  SET tool.name = name, tool.toolpath_key = $catalog + name, tool.digest = '',
      tool.first_name = nullIf(tool.first_name, name)
}
CALL (catalog) {
  MATCH (catalog)-[former:RENAMED]->() WHERE former.name IN [name IN keys($names) | $names[name]]
  DELETE former
}
CALL (catalog) {
  MATCH (catalog)-[:HAS]->(source) WHERE any(name IN source.order WHERE $names[name] IS NOT NULL)
  SET source.order = [name IN source.order | coalesce($names[name], name)]
}
MATCH (catalog)-[:KEEPS]->(learned:Lesson|Trace) WHERE any(name IN learned.tools WHERE $names[name] IS NOT NULL)
SET learned.tools = [name IN learned.tools | coalesce($names[name], name)],
    learned.flows = reduce(flows = learned.flows, name IN [name IN learned.tools WHERE $names[name] IS NOT NULL] |
      replace(flows, '"' + name + '", "', '"' + $names[name] + '", "'))
