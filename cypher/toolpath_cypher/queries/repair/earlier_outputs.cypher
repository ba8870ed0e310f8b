// What the tools of earlier steps return, scored as a source of one input, and which of their paths are unlinked.
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
WITH consumer, COLLECT {
  MATCH (consumer)-[need:CONSUMES {parameter: $parameter}]->(field) WHERE @taken_whole(need) RETURN field
} AS wanted
UNWIND keys($paths) AS name
MATCH (producer:ToolSchema {toolpath_key: $catalog + name})
CALL (consumer, wanted, producer) {
  MATCH (producer)-[gives:PRODUCES]->(field)
  WITH gives, field, CASE WHEN field IN wanted THEN 1.0 ELSE coalesce(COLLECT {
    MATCH (field)-[map:MAPS_TO]->(other) WHERE other IN wanted
    RETURN coalesce(map.score, 1.0) AS score ORDER BY score DESC
  }[0], 0.0) END AS sameness
  RETURN coalesce(gives.path, '') AS path, coalesce(gives.confidence, 1.0) * sameness AS link
  UNION ALL
  MATCH (producer)-[flow:FEEDS {parameter: $parameter}]->(consumer)
  RETURN coalesce(flow.path, '') AS path, 1.5 AS link  // a declared or manual link beats any inferred one
  UNION ALL
  // A ban also holds for a path that only the result's schema has.
  WITH * WHERE EXISTS { (producer)-[:UNLINKED]->(consumer) }
  UNWIND $paths[producer.name] AS path
  WITH * WHERE @banned(producer, consumer, $parameter, path)
  RETURN path, 0.0 AS link
}
RETURN name, path, link, @banned(producer, consumer, $parameter, path) AS is_banned, @revision() AS revision
ORDER BY is_banned, link
