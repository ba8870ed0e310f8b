// Every catalog in the database.
MATCH (catalog:Catalog) WHERE catalog.toolpath_key IS NOT NULL
RETURN catalog.name AS name, catalog.tools AS tools, COUNT { (catalog)-[:HAS]->() } AS sources,
       catalog.model AS model
ORDER BY name
