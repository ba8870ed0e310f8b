// The lookups that a find of an entity can use: the reads that give its key, each with what it needs in turn.
MATCH owner = (:Resource {toolpath_key: $catalog + $entity})<-[:OF]-(key)
WITH owner, key ORDER BY COUNT { (key)<-[:CONSUMES]-() } DESC LIMIT 1
MATCH gives = (key)<-[edge:PRODUCES]-(lookup {effect: 'read'})
WHERE NOT (lookup)-[:CONSUMES {required: true}]->(key)
WITH owner, lookup, collect(gives)[0] AS gives, max(edge.confidence) AS confidence ORDER BY confidence DESC LIMIT 6
RETURN owner, gives, [p = (lookup)-[:CONSUMES {required: true}]->() | p] AS scopes
