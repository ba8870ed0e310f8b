// What the tools of earlier steps return, scored as a source of one input.
// `link` is the graph's own evidence, and `meaning` the likeness of the two fields' embeddings.
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
WITH consumer, [(consumer)-[:CONSUMES {parameter: $parameter}]->(field) | field][0] AS wanted
UNWIND $producers AS name
MATCH (producer:ToolSchema {toolpath_key: $catalog + name})
CALL (consumer, wanted, producer) {
  MATCH (producer)-[gives:PRODUCES]->(field)
  RETURN coalesce(gives.path, '') AS path, field.name AS field,
         coalesce(gives.confidence, 1.0) * CASE WHEN field = wanted THEN 1.0
           ELSE coalesce([(field)-[map:MAPS_TO]->(wanted) | coalesce(map.score, 1.0)][0], 0.0) END AS link,
         coalesce(2 * vector.similarity.cosine(field.embedding, wanted.embedding) - 1, 0.0) AS meaning,
         coalesce(2 * vector.similarity.cosine(field.embedding, $clause) - 1, 0.0) AS mentioned
  UNION ALL
  MATCH (producer)-[flow:FEEDS {parameter: $parameter}]->(consumer)
  RETURN coalesce(flow.path, '') AS path, null AS field, 1.5 AS link, 0.0 AS meaning, 0.0 AS mentioned
}
WITH * WHERE link > 1 OR NOT EXISTS {
  (producer)-[ban:UNLINKED]->(consumer) WHERE coalesce(ban.parameter = $parameter, true) AND coalesce(ban.path = path, true)
}
RETURN name, path, field, link, meaning, mentioned
