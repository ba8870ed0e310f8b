// The label that each catalog gives its tools.
MATCH (catalog:Catalog) WHERE catalog.toolpath_key IS NOT NULL
RETURN 'Tool_' + replace(catalog.toolpath_key, '/', '') AS label
