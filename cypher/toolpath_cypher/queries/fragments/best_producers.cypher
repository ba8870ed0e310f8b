// Gives `producers`: the tools that a consumer (1) may take a key (3) from for one input (2), the best for a
// request's vector (4) first. They only read, are visible and not unlinked, and do not need that key themselves.
CALL (@1, @2, @3, @4) {
  MATCH (@3)<-[:MAPS_TO*0..1]-()<-[gives:PRODUCES]-(producer)
  WHERE coalesce(gives.confidence, 1.0) >= $limits.leastGift AND producer.effect <> 'write' AND producer <> @1
    AND ($only = {} OR @visible(producer))
  // A field may have hundreds of producers, so a cheap prior chooses the few whose vectors are read.
  WITH producer, gives,
       coalesce(gives.confidence, 1.0) - $shares.perKey * producer.keys
         + CASE WHEN $named AND producer.action = 'search' THEN $shares.searchBonus ELSE 0.0 END
         + CASE WHEN gives.collection = @2.collection THEN $shares.sameCollection ELSE 0.0 END AS prior
  ORDER BY prior DESC LIMIT $limits.producers
  WITH * WHERE all(name IN coalesce(@2.scope, []) WHERE coalesce(name IN gives.scope, true))
    AND NOT @banned(producer, @1, @2.parameter, gives.path)
    AND NOT EXISTS { (producer)-[:CONSUMES {required: true}]->(@3) }
  WITH producer, max(prior) AS prior
  ORDER BY prior + $shares.producerFit * @closeness(producer.embedding, @4) DESC, producer.name
  RETURN collect(producer) AS producers
}
