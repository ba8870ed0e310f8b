// A source's entity diagram: its busiest entities, and one link for each pair of them, or to another source's.
// The link is `WITHIN`, else a foreign key, else the list of one under the other's key.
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
  RETURN path LIMIT 4
} AS links
