// A source that takes `customer_id` and knows no customers gets it from up to three sources that do.
UNWIND $names AS name
MATCH (wanted:Field {toolpath_name: $catalog + name})
WHERE wanted.joinable IS NOT NULL
CALL (wanted) {
  MATCH (wanted)<-[old:MAPS_TO {inferred: true, evidence: 'name'}]-()
  DELETE old
}
WITH wanted WHERE wanted.joinable AND NOT EXISTS { (wanted)<-[:PRODUCES]-() }
CALL (wanted) {
  MATCH (offered:Field {toolpath_name: wanted.toolpath_name})
  WHERE coalesce(offered.type, wanted.type, '') IN [wanted.type, ''] OR wanted.type IS NULL OR wanted.type = 'array'
  WITH offered WHERE EXISTS { (offered)<-[gives:PRODUCES]-() WHERE gives.confidence >= 0.7 }
  ORDER BY offered.source LIMIT 3
  CREATE (offered)-[:MAPS_TO {score: 0.8, evidence: 'name', inferred: true}]->(wanted)
}
