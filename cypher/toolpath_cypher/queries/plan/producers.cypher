// One level of a plan's chains: the best producers of some inputs of some tools, with their embedding scores.
// Pruning by confidence comes before any cosine, so a field with thousands of producers stays cheap.
UNWIND $needs AS wanted
MATCH (consumer:ToolSchema {toolpath_key: $catalog + wanted.tool})
CALL (consumer, wanted) {
  CALL (consumer, wanted) {
    UNWIND wanted.parameters AS parameter
    MATCH (consumer)-[need:CONSUMES {parameter: parameter}]->(field)
    CALL (consumer, need, field) {
      MATCH (field)<-[maps:MAPS_TO*0..1]-(offered)<-[gives:PRODUCES]-(producer)
      WITH *, coalesce(gives.confidence, 1.0) * coalesce(maps[0].score, 1.0) AS confidence
      WHERE confidence >= $w.least_confidence AND producer <> consumer
        AND (producer.effect <> 'write' OR producer.name IN $planned)
        AND @visible(producer)
        // An issue's number must come from the issue's repository.
        AND (coalesce(need.scope, []) = [] OR all(name IN need.scope WHERE coalesce(name IN gives.scope, true)))
      WITH *, CASE WHEN gives.collection = need.collection THEN 1.0 ELSE confidence END AS confidence
      ORDER BY confidence - $w.per_key * producer.keys + CASE producer.action WHEN 'search' THEN 0.2 ELSE 0.0 END
               + CASE WHEN producer.name IN $planned OR producer.name IN keys($boosts) THEN 1.0 ELSE 0.0 END DESC,
               producer.name, gives.path
      LIMIT $w.scored
      WITH * WHERE NOT EXISTS { (producer)-[:CONSUMES {required: true}]->(field) }
      RETURN producer, {
        parameter: need.parameter, path: coalesce(gives.path, ''), field: offered.name, confidence: confidence,
        evidence: coalesce(maps[0].evidence, gives.evidence, 'manual'), scope: coalesce(need.scope, [])
      } AS offer
    }
    RETURN producer, offer
    UNION ALL
    MATCH (consumer)<-[flow:FEEDS|MAY_FEED]-(producer:ToolSchema)
    WHERE type(flow) = 'FEEDS' OR flow.lesson IN $shadow
    WITH *, coalesce(flow.evidence, 'manual') AS evidence
    RETURN producer, {
      parameter: flow.parameter, path: coalesce(flow.path, ''), field: null, confidence: 1.0, evidence: evidence, scope: []
    } AS offer
    UNION ALL
    MATCH (consumer)-[order:REQUIRES]->(producer:ToolSchema)
    RETURN producer, {
      parameter: null, path: '', field: null, confidence: 1.0, evidence: coalesce(order.evidence, 'manual'), scope: []
    } AS offer
  }
  WITH * WHERE NOT EXISTS {
    (producer)-[ban:UNLINKED]->(consumer)
    WHERE coalesce(ban.parameter, offer.parameter, '') = coalesce(offer.parameter, '')
      AND coalesce(ban.path = offer.path, true) AND NOT offer.evidence = 'manual'
  }
  WITH producer, offer, 2 * vector.similarity.cosine(producer.embedding, $goal) - 1 AS cosine
  ORDER BY offer.confidence * $w.confidence + cosine + coalesce($boosts[producer.name], 0.0)
           + $w.term * size([term IN producer.subject_terms[-2..] WHERE term IN $terms]) - $w.per_key * producer.keys
           + CASE WHEN offer.field IS NULL OR producer.name IN $planned THEN 2.0 ELSE 0.0 END
           + CASE producer.action WHEN 'search' THEN 0.2 ELSE 0.0 END DESC,
           producer.name, offer.path
  // Producers that need further producers compete among themselves, so that a longer chain has its chance.
  WITH offer.parameter AS parameter, producer.keys > size(offer.scope) AS leadsOn, collect({offer: offer, producer: producer, cosine: cosine}) AS offers
  UNWIND CASE WHEN parameter IS NULL THEN offers[..50] ELSE offers[..$w.returned] END AS each
  WITH each, each.offer AS offer, each.producer AS producer
  RETURN collect(offer {
    .*, cosine: each.cosine, subject: producer.subject_terms,
    phrases: [phrase IN $phrases | 2 * vector.similarity.cosine(producer.embedding, phrase) - 1],
    tool: @stored(producer)
  }) AS offers
}
RETURN consumer.name AS name, consumer.subject_terms AS subject, offers,
       [phrase IN $phrases | 2 * vector.similarity.cosine(consumer.embedding, phrase) - 1] AS phrases,
       @revision() AS revision
