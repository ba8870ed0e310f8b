// Empties a catalog for a load, in the load's own transaction.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog += $settings
WITH catalog
CALL (catalog) {
  CALL (catalog) {
    MATCH (n:ToolSchema) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
    UNION ALL MATCH (n:Field) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
    UNION ALL MATCH (n:Resource) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
    UNION ALL MATCH (catalog)-[:HAS|KEEPS]->(n) RETURN n
  }
  DETACH DELETE n
}
RETURN elementId(catalog) AS id
