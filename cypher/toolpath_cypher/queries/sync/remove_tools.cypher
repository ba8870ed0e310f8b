// A tool that left its source is deleted. If anything was curated or learned about it, it is only retired,
// so that all of that is there should it come back.
MATCH (catalog:Catalog {toolpath_key: $catalog})
UNWIND $rows AS name
MATCH (tool:ToolSchema {toolpath_key: $catalog + name})
CALL (tool) {
  MATCH (tool)-[edge]-() WHERE edge.inferred OR type(edge) = 'OFFERS'
  DELETE edge
}
REMOVE tool:ToolSchema:Tool_CATALOG_ID:Reads:Writes:MayWrite
SET tool:RetiredTool
WITH catalog, tool, tool.effect_override IS NOT NULL OR tool.name IN $remembered OR EXISTS { (tool)--() } AS curated
FOREACH (_ IN CASE WHEN curated THEN [1] ELSE [] END | CREATE (catalog)-[:KEEPS]->(tool))
FOREACH (_ IN CASE WHEN curated THEN [] ELSE [1] END | DELETE tool)
