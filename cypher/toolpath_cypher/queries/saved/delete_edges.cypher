// Deletes every edge of a saved plan, and then the removed plans that were kept for these edges alone.
MATCH (catalog:Catalog {toolpath_key: $catalog})
CALL () {
  MATCH (start)-[edge:CALLS|FEEDS]->()
  WHERE (edge:CALLS OR edge.plan IS NOT NULL) AND start.toolpath_key STARTS WITH $catalog
  DELETE edge
}
MATCH (catalog)-[:KEEPS]->(plan:RetiredTool)
WHERE COUNT { (plan)--() } = 1
  AND EXISTS { (catalog)-[:HAS]->(source:Source {name: plan.source}) WHERE source.kind IN ['plans', 'arazzo'] }
DETACH DELETE plan
