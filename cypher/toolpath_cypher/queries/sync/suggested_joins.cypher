// The entities with a field of these names that have, or had, a suggested join, each with all that it has now.
UNWIND $names AS name
MATCH (field:Field {toolpath_name: $catalog + name})-[:OF]->(resource)
WHERE resource.doubts <> resource.own_doubts OR EXISTS { (field)-[:MAY_REFER_TO]-() }
WITH DISTINCT resource
RETURN resource.source + '/' + resource.name AS key, resource.own_doubts AS own_doubts, COLLECT {
  MATCH (resource)<-[:OF]-()-[join:MAY_REFER_TO]-()
  WITH startNode(join) AS wanted, endNode(join) AS offered
  MATCH (tool:ToolSchema)-[takes:CONSUMES]->(wanted) WHERE takes.evidence <> 'stated'
  RETURN {source: tool.source, tool: tool.name, place: takes.place, offered: offered.source + '/' + offered.name}
  ORDER BY tool.name, takes.place, offered.source
} AS joins
