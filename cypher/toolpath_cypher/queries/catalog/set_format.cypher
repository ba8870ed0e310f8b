// Marks an upgrade as done, in its own transaction.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog.format = $format
