// A source's entities, each with its doubts and the access paths that the route query offers to the planner.
MATCH (entity:Resource) WHERE entity.toolpath_key STARTS WITH $catalog + $source + '/' AND entity.facts IS NOT NULL
RETURN entity.source + '/' + entity.name AS key, entity.facts AS facts, entity.doubts AS doubts, COLLECT {
  @routes(entity)
  RETURN rows {.at, .covers, .as, .facts, tool: tool.name} ORDER BY hops, tool.name, rows.at
} AS accesses
