// The source's own node. The entities that it no longer has lose their facts, so that other sources see them gone.
MATCH (catalog:Catalog {toolpath_key: $catalog})
MERGE (source:Source {toolpath_key: $catalog + $source})
SET source += $properties, source.name = $source
MERGE (catalog)-[:HAS]->(source)
WITH source
MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog + $source + '/'
  AND resource.names IS NOT NULL AND NOT resource.name IN $entities
SET resource += {facts: null, names: null, own_doubts: '[]', doubts: '[]'}
