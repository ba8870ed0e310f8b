// Gives `bridges`: of the ways (3) to a consumer's (1) input (2), those that start from another thing which can be
// searched for. In "Nolan's movies" the name is a person's, so the chain leads through that person.
CALL (@1, @2, @3, @4) {
  UNWIND CASE WHEN $indirect THEN @3 ELSE [] END AS way
  WITH way.tool AS bridge, way
  WHERE bridge.keys = 1 AND bridge <> @1 AND NOT @banned(bridge, @1, @2.parameter, way.path) AND EXISTS {
    (bridge)-[:CONSUMES {required: true}]->(other)-[:OF]->()<-[:RETURNS {covers: 'matches'}]-()
    WHERE NOT EXISTS { (@1)-[:CONSUMES]->(other) }
  }
  WITH DISTINCT bridge LIMIT $limits.producers
  WITH bridge ORDER BY vector.similarity.cosine(bridge.embedding, @4) DESC, bridge.name LIMIT $limits.perKey
  RETURN collect(bridge) AS bridges
}
