// What the ready queries show: a much used entity of a source, or of any, and a tool that needs its key.
// An entity with a list under one parent comes first, since its route has more than one lookup.
MATCH (entity:Resource) WHERE entity.toolpath_key STARTS WITH $catalog + coalesce($source + '/', '')
WITH entity, COUNT { (entity)<-[:OF]-()<-[:CONSUMES {required: true}]-() } AS uses
ORDER BY uses DESC, entity.source, entity.name LIMIT 5
OPTIONAL MATCH ({effect: 'read'})-[rows:RETURNS WHERE rows.covers IN ['all', 'matches'] AND rows.as IS NULL]->(entity)
WITH entity, uses, min(startNode(rows).keys) AS parents
OPTIONAL MATCH (entity)<-[:OF]-()<-[:CONSUMES {required: true}]-(consumer) WHERE parents IS NOT NULL
WITH * ORDER BY consumer IS NULL, parents = 1 DESC, uses DESC, consumer.effect = 'write' DESC, size(consumer.name), consumer.name
LIMIT 1
RETURN entity.source AS source, entity.name AS entity, consumer.name AS consumer
