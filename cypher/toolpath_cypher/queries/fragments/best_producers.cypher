// Gives `producers`: the best few tools for a request's vector (4) that a consumer (1) may take a key (3) from, for
// one input (2). They only read, are visible and not unlinked, and do not need that key themselves.
// A field may have hundreds of producers, so each cut spares the next, dearer reading.
// `SKIP 0` keeps the planner from moving a filter before its sort, where it would read every row.
CALL (@1, @2, @3, @4) {
  MATCH (@3)<-[:MAPS_TO*0..1]-()<-[gives:PRODUCES]-(producer)
  WITH producer, gives, coalesce(gives.confidence, 1.0) AS confidence
  WHERE confidence >= $limits.leastGift
  WITH * ORDER BY confidence DESC SKIP 0
  WITH * WHERE producer.effect <> 'write' AND producer <> @1 AND @visible(producer)
  WITH * LIMIT $limits.gifts
  WITH producer, gives,
       confidence - $shares.perKey * producer.keys
         + CASE WHEN $named AND producer.action = 'search' THEN $shares.searchBonus ELSE 0.0 END
         + CASE WHEN gives.collection = @2.collection THEN $shares.sameCollection ELSE 0.0 END AS prior
  ORDER BY prior DESC LIMIT $limits.producers
  WITH * WHERE all(name IN coalesce(@2.scope, []) WHERE coalesce(name IN gives.scope, true))
  WITH * ORDER BY prior + $shares.producerFit * @closeness(producer.embedding, @4) DESC, producer.name SKIP 0
  WITH * WHERE NOT @banned(producer, @1, @2.parameter, gives.path)
    AND NOT EXISTS { (producer)-[:CONSUMES {required: true}]->(@3) }
  WITH DISTINCT producer LIMIT $limits.perKey
  RETURN collect(producer) AS producers
}
