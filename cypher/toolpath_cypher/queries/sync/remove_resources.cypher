// Deletes the entities that a source no longer has. One that something still leads to only loses its facts.
MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog + $source + '/'
  AND NOT $source + '/' + resource.name IN $kept
REMOVE resource.facts, resource.names
SET resource.own_doubts = '[]', resource.doubts = '[]'
WITH resource WHERE NOT EXISTS { (resource)<--() }
DETACH DELETE resource
