// The tools that can supply a parameter without a find: those linked to it, and those that return its plain value.
// Links come first, then the surest edges. The cut comes before any cosine, since a field may have many producers.
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
WITH consumer, coalesce($vector, consumer.embedding) AS vector
CALL (consumer) {
  MATCH (consumer)<-[flow:FEEDS|MAY_FEED {parameter: $parameter}]-(producer:ToolSchema)
  WHERE type(flow) = 'FEEDS' OR flow.lesson IN $shadow
  WITH *, coalesce(flow.evidence, 'manual') AS evidence
  RETURN producer, coalesce(flow.path, '') AS path, null AS field, evidence,
         CASE evidence WHEN 'manual' THEN 3.0 ELSE 2.0 END AS confidence
  UNION ALL
  MATCH (consumer)-[:CONSUMES {parameter: $parameter}]->(:Field)<-[maps:MAPS_TO*0..1]-(offered)<-[gives:PRODUCES]-(producer)
  WHERE NOT EXISTS { (producer)-[:CONSUMES {required: true}]->(offered) }
    // A foreign key (0.5) serves only where no tool returns its entity, as a place's `geoId` does.
    AND (coalesce(gives.confidence, 1.0) > 0.5 OR NOT EXISTS { (offered)-[:OF]->()<-[:RETURNS]-() })
  RETURN producer, coalesce(gives.path, '') AS path, offered.name AS field,
         coalesce(maps[0].evidence, gives.evidence, 'manual') AS evidence,
         coalesce(gives.confidence, 1.0) * coalesce(maps[0].score, 1.0) AS confidence
}
WITH * WHERE confidence >= 0.5 AND producer <> consumer AND producer.effect <> 'write' AND @visible(producer)
  AND NOT @banned(producer, consumer, $parameter, path)
ORDER BY confidence DESC, producer.keys, producer.name, size(path), path
LIMIT $limit
RETURN @signature(producer) AS signature, path, field, evidence, confidence,
       @closeness(producer.embedding, vector) AS closeness, @revision() AS revision
