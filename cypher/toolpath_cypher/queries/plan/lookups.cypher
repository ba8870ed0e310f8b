// The tools that can supply one parameter of a consumer. Words prune before any cosine, so a field with
// thousands of producers stays cheap.
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
CALL (consumer) {
  // Those that return the parameter's field, or one that maps to it.
  MATCH (field:Field {toolpath_key: $catalog + $field})<-[maps:MAPS_TO*0..1]-(offered)<-[gives:PRODUCES]-(producer)
  WITH *, coalesce(gives.confidence, 1.0) * coalesce(maps[0].score, 1.0) AS confidence
  WHERE confidence >= $least AND producer.effect <> 'write' AND @visible(producer)
  WITH *, size([term IN $terms WHERE term IN producer.subject_terms OR toLower(gives.path) CONTAINS term]) AS said
  ORDER BY confidence + $per_term * said - $per_key * (producer.keys + size(producer.subject_terms))
           + CASE WHEN producer.name IN $favoured THEN 1.0 ELSE 0.0 END DESC, producer.name, gives.path
  LIMIT $limit
  RETURN producer, {
    kind: 'produces', path: coalesce(gives.path, ''), field: offered.name, confidence: confidence,
    evidence: coalesce(maps[0].evidence, gives.evidence, 'manual'), selector: gives.selector, collection: gives.collection
  } AS offer
  UNION ALL
  // Those that show one such thing in full, for what its lists leave out.
  MATCH (entity:Resource)<-[:OF]-(field:Field {toolpath_key: $catalog + $field})
  MATCH (entity)<-[:OF]-(:Field)<-[:CONSUMES {required: true}]-(producer {effect: 'read', action: 'get'})
  WHERE @visible(producer)
  WITH DISTINCT producer, field, entity
  ORDER BY producer.resource <> entity.name, size(producer.subject_terms), producer.keys, producer.name
  LIMIT 3
  RETURN producer, {kind: 'shows', path: '', field: field.name, confidence: 1.0, evidence: 'structure'} AS offer
  UNION ALL
  // Those that a document, a person or a lesson linked to this very parameter.
  MATCH (consumer)<-[flow:FEEDS|MAY_FEED {parameter: $parameter}]-(producer:ToolSchema)
  WHERE (type(flow) = 'FEEDS' OR flow.lesson IN $shadow) AND producer.effect <> 'write' AND @visible(producer)
  RETURN producer, {
    kind: 'feeds', path: coalesce(flow.path, ''), field: null, confidence: 1.0, evidence: coalesce(flow.evidence, 'manual')
  } AS offer
}
WITH * WHERE NOT @banned(producer, consumer, $parameter, offer.path)
WITH producer, collect(offer) AS offers
RETURN @contract(producer) AS contract, offers, @closeness(producer.embedding, $phrase) AS closeness,
       @revision() AS revision
ORDER BY producer.name
