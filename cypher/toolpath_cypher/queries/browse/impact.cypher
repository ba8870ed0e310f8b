// What leans on a tool: the fields that it gives, the tools that need those, and the tools that are linked to it.
MATCH (tool:ToolSchema {toolpath_key: $catalog + $tool})
RETURN tool, [p = (tool)-[:FEEDS]->() | p] + [p = (tool)<-[:REQUIRES]-() | p] AS linked, COLLECT {
  MATCH gives = (tool)-[:PRODUCES]->(field)<-[:CONSUMES {required: true}]-()
  WITH field, collect(gives) AS paths LIMIT 4
  RETURN [nodes(paths[0])[1], relationships(paths[0])[0], [p = (field)<-[:CONSUMES {required: true}]-() | p][..8]]
} AS needed
