// Empties a catalog for a load, in the load's own transaction. A run that was resumed stays so, and a write that waits goes on waiting.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog += $settings
WITH catalog
CALL () {
  @members()
  WITH n WHERE NOT n:RunClaim|WaitingWrite
  DETACH DELETE n
}
RETURN elementId(catalog) AS id
