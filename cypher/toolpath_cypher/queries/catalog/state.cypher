// The catalog's revision and settings.
MATCH (catalog:Catalog {toolpath_key: $catalog})
RETURN @status(catalog)
