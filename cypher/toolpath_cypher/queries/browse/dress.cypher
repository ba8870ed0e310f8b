// Gives captions and effect labels to the nodes that lack them, which release 1 wrote.
CALL () {
  MATCH (node:ToolSchema) WHERE node.toolpath_key STARTS WITH $catalog RETURN node
  UNION ALL MATCH (node:Field) WHERE node.toolpath_key STARTS WITH $catalog RETURN node
  UNION ALL MATCH (node:Resource) WHERE node.toolpath_key STARTS WITH $catalog RETURN node
}
WITH node WHERE node.caption IS NULL
@captioned(node)
@marked(node)
