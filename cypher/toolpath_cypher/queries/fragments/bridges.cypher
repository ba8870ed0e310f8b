// Gives `bridges`: producers of a consumer's (1) key (3), for one input (2), that start from another thing which can
// be searched for. In "Nolan's movies" the name is a person's, so the chain leads through that person.
CALL (@1, @2, @3, @4) {
  WITH * WHERE $indirect
  MATCH (@3)<-[gives:PRODUCES]-(bridge)
  WHERE bridge.keys = 1 + size(coalesce(@2.scope, [])) AND bridge.effect = 'read'
    AND coalesce(gives.confidence, 1.0) >= $limits.leastGift AND @visible(bridge)
    AND NOT EXISTS { (bridge)-[:CONSUMES]->(@3) } AND NOT @banned(bridge, @1, @2.parameter, gives.path)
    AND EXISTS {
      (bridge)-[:CONSUMES {required: true}]->(other)<-[:PRODUCES]-({action: 'search'})
      WHERE NOT EXISTS { (@1)-[:CONSUMES]->(other) }
    }
  WITH DISTINCT bridge LIMIT $limits.producers
  WITH bridge ORDER BY vector.similarity.cosine(bridge.embedding, @4) DESC, bridge.name LIMIT $limits.perKey
  RETURN collect(bridge) AS bridges
}
