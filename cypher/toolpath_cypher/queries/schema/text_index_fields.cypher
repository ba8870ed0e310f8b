// The properties that a catalog's full-text index covers. There is no row if it has no index.
SHOW FULLTEXT INDEXES YIELD name, properties WHERE name = $textIndex
RETURN properties
