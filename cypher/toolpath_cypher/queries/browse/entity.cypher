// An entity with its lists, the keys that each list needs, and the writes that take the entity's key.
MATCH (entity:Resource {toolpath_key: $catalog + $entity})
RETURN entity, COLLECT {
  MATCH path = (entity)<-[rows:RETURNS WHERE rows.covers <> 'one']-(list WHERE list.effect <> 'write')
  WITH list, collect(path)[0] AS path, min(rows.covers) AS covers, min(coalesce(rows.as, '')) AS name
  RETURN [path, [p = (list)-[:CONSUMES {required: true}]->() | p]] ORDER BY name <> '', covers, list.keys, list.name LIMIT 5
} AS lists, COLLECT {
  MATCH path = (entity)<-[:OF]-()<-[takes:CONSUMES]-(write WHERE write.effect <> 'read')
  WITH write, path ORDER BY takes.required DESC
  WITH write, collect(path)[0] AS path
  RETURN path ORDER BY NOT EXISTS { (write)-[:ACTS_ON]->(entity) }, write.keys, write.name LIMIT 8
} AS writes
