// The busiest entities. Each has a tool that changes it, its most used key, and the best lookup of that key. What
// the lookup needs in turn joins the entities to each other.
MATCH (entity:Resource) WHERE entity.toolpath_key STARTS WITH $catalog
WITH entity, COUNT { (entity)<-[:OF]-()<-[:CONSUMES]-() } + COUNT { (entity)<-[:ACTS_ON]-() } AS uses
ORDER BY uses DESC, entity.name LIMIT 5
RETURN entity, [p = (entity)<-[:ACTS_ON]-(tool) WHERE tool.effect <> 'read' | p][..1] AS changes, COLLECT {
  MATCH owner = (entity)<-[:OF]-(key)
  WITH owner, key ORDER BY COUNT { (key)<-[:CONSUMES]-() } DESC LIMIT 1
  OPTIONAL MATCH gives = (key)<-[edge:PRODUCES]-(lookup {effect: 'read'})
  WHERE NOT (lookup)-[:CONSUMES {required: true}]->(key)
  WITH owner, gives, [p = (lookup)-[:CONSUMES {required: true}]->() | p] AS needs, edge.confidence AS confidence
  RETURN [owner, gives, needs] ORDER BY confidence DESC, size(needs) LIMIT 1
} AS lookup
