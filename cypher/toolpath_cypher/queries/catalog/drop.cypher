// Deletes a catalog's own nodes, and nothing that the user has attached to them.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog.revision = catalog.revision + 1
WITH catalog
CALL () {
  @members()
  DETACH DELETE n
}
DETACH DELETE catalog
