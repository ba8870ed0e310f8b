// The first query of every change: other writers wait here, and readers will notice.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog.revision = catalog.revision + 1
RETURN @status(catalog)
