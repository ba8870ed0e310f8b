// The writes that act on an entity's rows: each requires its key, and no key of a child of it. The plainest come first.
MATCH (entity:Resource {toolpath_key: $catalog + $key})<-[:OF]-()<-[:CONSUMES {required: true}]-(tool:ToolSchema)
WHERE tool.effect <> 'read' AND @visible(tool) AND NOT EXISTS {
  MATCH (tool)-[:CONSUMES {required: true}]->()-[:OF]->(child:Resource)-[:WITHIN]->{1,4}(entity) WHERE child <> entity
}
WITH DISTINCT tool
RETURN tool.name AS name, @revision() AS revision
ORDER BY tool.keys, size(tool.operation), name
LIMIT $limit
