// Sets a catalog's format or its embedding model.
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog += $settings
