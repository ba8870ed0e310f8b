// Deletes a catalog's own nodes, and nothing that the user has attached to them.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog.revision = catalog.revision + 1
WITH catalog
CALL () {
  MATCH (n:ToolSchema) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (n:Field) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (n:Resource) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (n:Source) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
  UNION ALL MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(n) RETURN n
  UNION ALL MATCH (n:Catalog {toolpath_key: $catalog}) RETURN n
}
DETACH DELETE n
