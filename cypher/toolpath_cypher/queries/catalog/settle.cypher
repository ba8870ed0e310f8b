// Taking the lock waits until the last commit is wholly visible.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog.locked = true
REMOVE catalog.locked
SET catalog.settled = catalog.revision
RETURN @status(catalog)
