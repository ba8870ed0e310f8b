// The size of the vectors that a catalog's index takes. There is no row if it has no index.
SHOW VECTOR INDEXES YIELD name, options WHERE name = $vectorIndex
RETURN options.indexConfig['vector.dimensions'] AS dimensions
