// A source's entity diagram: its busiest entities, and their links to each other and to other sources' entities.
// A link is `WITHIN`, else a foreign key, else a list under the other's key. Of many entities, each shows only one.
MATCH (entity:Resource) WHERE entity.toolpath_key STARTS WITH $catalog + $source + '/'
WITH entity ORDER BY COUNT { (entity)<-[:OF]-()<-[:CONSUMES]-() } + COUNT { (entity)<-[:RETURNS]-() } DESC, entity.name
WITH collect(entity)[..10] AS entities, count(entity.facts) > 0 AS has_map
UNWIND [each IN entities WHERE each.facts IS NOT NULL OR NOT has_map] AS entity
RETURN entity, COLLECT {
  UNWIND [p = (entity)-[:WITHIN]->() | p]
       + COLLECT { MATCH p = (entity)<-[:OF]-(field)-[:REFERS_TO]->()-[:OF]->() RETURN p ORDER BY size(field.name) }
       + [p = (entity)<-[rows:RETURNS {covers: 'all'}]-()-[:CONSUMES {required: true}]->()-[:OF]->() WHERE rows.as IS NULL | p]
    AS path
  WITH last(nodes(path)) AS other, collect(path)[0] AS path
  WHERE other <> entity AND (other IN entities OR other.source <> entity.source)
  WITH other, path ORDER BY length(path), COUNT { (other)<-[:OF]-()<-[:CONSUMES]-() } DESC
  WITH other.source = entity.source AS is_own, collect(path) AS paths
  RETURN paths[..CASE WHEN is_own AND size(entities) > 5 THEN 1 ELSE 4 END]
} AS links
