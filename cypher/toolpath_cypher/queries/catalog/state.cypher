// The catalog's revision and settings.
MATCH (catalog:Catalog {toolpath_key: $catalog})
RETURN catalog.format AS format, catalog.revision = catalog.settled AS settled,
       catalog {.revision, .model, .dimensions, .baseline, .tools, .lessons} AS state
