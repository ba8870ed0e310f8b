// The catalog's revision. A query that returns it last spares the reader its closing check.
COLLECT { MATCH (catalog:Catalog {toolpath_key: $catalog}) RETURN catalog.revision }[0]
