// The services and the keys that cross them. Each entity hangs from its service by the tool that lists it best.
// A parameter's key is drawn only where no foreign key of its service leads there.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(service:Source)
WITH service, COLLECT {
  MATCH (field:Field) WHERE field.toolpath_key STARTS WITH service.toolpath_key + '/'
  MATCH path = ()<-[:OF]-(field)-[:REFERS_TO|MAY_REFER_TO]->(key)-[:OF]->() WHERE key.source <> service.name
  RETURN path ORDER BY field.name LIMIT 12
} AS keys
WITH service, keys, COLLECT {
  MATCH path = (service)-[:OFFERS]->(tool)-[:CONSUMES]->(key)-[:OF]->()
  WHERE key.source <> service.name AND none(other IN keys WHERE key IN nodes(other))
  WITH key, path ORDER BY tool.name
  WITH key, collect(path)[0] AS path RETURN path LIMIT 6
} AS parameters
WITH collect(service) AS services, collect(keys + parameters) AS lists
WITH services, reduce(every = [], each IN lists | every + each) AS crossings
WITH *, reduce(ends = [], path IN crossings | ends + [node IN nodes(path) WHERE node:Resource]) AS ends
UNWIND services AS service
RETURN service, crossings, COLLECT {
  MATCH path = (service)-[:OFFERS]->(tool)-[rows:RETURNS]->(entity)
  WHERE entity IN ends OR none(each IN ends WHERE each.source = service.name)
  WITH entity, path ORDER BY tool.effect <> 'read', rows.covers <> 'all', rows.as IS NOT NULL, tool.keys, tool.name
  WITH entity, collect(path)[0] AS path ORDER BY COUNT { (entity)<-[:OF]-()<-[:CONSUMES]-() } DESC, entity.name
  WITH collect(path) AS paths
  UNWIND CASE WHEN nodes(paths[0])[2] IN ends THEN paths ELSE paths[..3] END AS path RETURN path
} AS lists
