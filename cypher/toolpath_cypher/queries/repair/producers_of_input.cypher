// The tools that could give one input its value without writing, each with its likeness to the prompt.
// Pruning by confidence comes before any cosine, so a field with thousands of producers stays cheap.
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
CALL (consumer) {
  MATCH (consumer)-[need:CONSUMES {parameter: $parameter}]->(field) WHERE @taken_whole(need)
  MATCH (field)<-[maps:MAPS_TO*0..1]-()<-[gives:PRODUCES]-(producer)
  WITH *, coalesce(gives.confidence, 1.0) * coalesce(maps[0].score, 1.0) AS confidence, coalesce(gives.path, '') AS path
  WHERE confidence >= $least_confidence AND producer <> consumer AND producer.effect <> 'write'
    AND @visible(producer) AND NOT @banned(producer, consumer, $parameter, path)
    // An issue's number must come from the issue's repository.
    AND all(name IN coalesce(need.scope, []) WHERE coalesce(name IN gives.scope, true))
    AND NOT EXISTS { (producer)-[:CONSUMES {required: true}]->(field) }
  RETURN producer, path, confidence, gives.selector AS selector, null AS stated_by
  ORDER BY producer.name IN $preferred DESC, producer.keys - size(coalesce(need.scope, [])) > 0, confidence DESC,
           producer.action = 'search' DESC, producer.name, path
  LIMIT $limit
  UNION ALL
  MATCH (consumer)<-[flow:FEEDS|MAY_FEED {parameter: $parameter}]-(producer:ToolSchema)
  WITH *, coalesce(flow.path, '') AS path
  WHERE (type(flow) = 'FEEDS' OR flow.lesson IN $shadow) AND producer.effect <> 'write'
    AND @visible(producer) AND NOT @banned(producer, consumer, $parameter, path)
  RETURN producer, path, 1.0 AS confidence, null AS selector, coalesce(flow.evidence, 'manual') AS stated_by
}
RETURN @stored(producer) AS tool, path, confidence, selector, stated_by, @closeness(producer.embedding, $goal) AS likeness
ORDER BY producer.name, path
