// Functions whose results have the names that a dangling reference uses, best for the consumer and the prompt first.
// A bare name such as `id` never joins two sources.
CALL db.index.fulltext.queryNodes($textIndex, $lucene, {limit: 200}) YIELD node AS producer
OPTIONAL MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
WITH * WHERE @visible(producer) AND NOT any(path IN $paths WHERE @banned(producer, consumer, $parameter, path))
WITH producer, coalesce(producer.source = consumer.source, true) AS is_beside,
     EXISTS { (producer)-[:PRODUCES]->()-[:MAPS_TO*0..1]->()<-[:CONSUMES {parameter: $parameter}]-(consumer) }
       OR EXISTS { (producer)-[:FEEDS]->(consumer) } AS is_linked
WHERE is_beside OR is_linked OR $is_qualified
UNWIND $vectors AS vector
WITH producer, is_linked, max(2 * vector.similarity.cosine(producer.embedding, vector) - 1) AS cosine
RETURN @stored(producer) AS tool, is_linked, cosine, cosine + CASE WHEN is_linked THEN $linked_gain ELSE 0.0 END AS score
ORDER BY score DESC, producer.name LIMIT 10
