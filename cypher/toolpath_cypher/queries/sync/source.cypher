// The source's own node, which takes over the joins that were kept while it was away.
MATCH (catalog:Catalog {toolpath_key: $catalog})
MERGE (source:Source {toolpath_key: $catalog + $source})
SET source += $properties, source.name = $source
MERGE (catalog)-[:HAS]->(source)
WITH catalog
MATCH (catalog)-[:KEEPS]->(retired:RetiredSource {name: $source})
DETACH DELETE retired
