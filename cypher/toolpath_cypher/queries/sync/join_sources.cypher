// A source that takes `customer_id` and returns none is matched with up to three sources that do.
// A plain value is then mapped. A key is only doubted, since two services may number their customers apart.
UNWIND $names AS name
MATCH (wanted:Field {toolpath_name: $catalog + name})
CALL (wanted) {
  MATCH (wanted)-[old:MAY_REFER_TO|MAPS_TO {inferred: true, evidence: 'name'}]-()
  WHERE wanted = CASE type(old) WHEN 'MAPS_TO' THEN endNode(old) ELSE startNode(old) END
  DELETE old
}
WITH wanted WHERE EXISTS { (wanted)<-[:CONSUMES {joinable: true}]-({source: wanted.source}) }
  AND NOT EXISTS { (wanted)<-[gives:PRODUCES]-() WHERE gives.confidence > 0.5 }
CALL (wanted) {
  MATCH (offered:Field {toolpath_name: wanted.toolpath_name})
  WHERE wanted.path IS NOT NULL OR coalesce(offered.type = wanted.type, true) OR wanted.type = 'array'
  WITH offered WHERE EXISTS { (offered)<-[gives:PRODUCES]-() WHERE gives.confidence >= 0.7 }
  ORDER BY offered.source LIMIT 3
  FOREACH (_ IN CASE WHEN wanted.path IS NULL THEN [1] END |
    CREATE (offered)-[:MAPS_TO {score: 0.8, evidence: 'name', inferred: true}]->(wanted))
  FOREACH (_ IN CASE WHEN wanted.path IS NOT NULL AND offered.path IS NOT NULL THEN [1] END |
    CREATE (wanted)-[:MAY_REFER_TO {evidence: 'name', inferred: true}]->(offered))
}
