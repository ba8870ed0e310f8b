// The source's own node.
MATCH (catalog:Catalog {toolpath_key: $catalog})
MERGE (source:Source {toolpath_key: $catalog + $source})
SET source += $properties, source.name = $source
MERGE (catalog)-[:HAS]->(source)
