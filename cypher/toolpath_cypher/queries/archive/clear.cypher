// Empties a catalog for a load, in the load's own transaction. A run that was resumed stays so, and a write that waits goes on waiting.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog += $settings
WITH catalog
CALL (catalog) {
  CALL (catalog) {
    MATCH (n:ToolSchema) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
    UNION ALL MATCH (n:Field) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
    UNION ALL MATCH (n:Resource) WHERE n.toolpath_key STARTS WITH $catalog RETURN n
    UNION ALL MATCH (catalog)-[:HAS|KEEPS]->(n) WHERE NOT n:RunClaim|WaitingWrite RETURN n
  }
  DETACH DELETE n
}
RETURN elementId(catalog) AS id
