// Stores mappings from an output's name to a parameter's as edges between their fields, within each source.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source)
CALL (source) {
  MATCH (source)-[:OFFERS]->()-[need:CONSUMES]->(wanted) WHERE need.parameter IN keys($by_target)
  WITH DISTINCT source, wanted, need.parameter AS parameter
  UNWIND $by_target[parameter] AS mapping
  MATCH (source)-[:OFFERS]->()-[gives:PRODUCES]->(offered)
  WHERE offered <> wanted AND (gives.path = mapping.source_name OR gives.path ENDS WITH '.' + mapping.source_name)
  WITH DISTINCT offered, wanted, mapping
  MERGE (offered)-[map:MAPS_TO {evidence: 'mapping'}]->(wanted)
  SET map.score = mapping.probability, map.inferred = null  // as if drawn, so the next sync makes it a stated fact
}
