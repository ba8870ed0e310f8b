// The tools whose results have fields of some names, whether or not an edge joins them to the consumer.
// Linked ones come first, and then the nearest to any clause of the goal, or with no goal to the consumer.
CALL db.index.fulltext.queryNodes($textIndex, $lucene, {limit: 200}) YIELD node AS producer
OPTIONAL MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
WITH * WHERE @visible(producer) AND NOT any(path IN $paths WHERE @banned(producer, consumer, $parameter, path))
UNWIND CASE $vectors WHEN [] THEN [consumer.embedding] ELSE $vectors END AS vector
WITH producer, consumer, coalesce(max(2 * vector.similarity.cosine(producer.embedding, vector) - 1), 0.0) AS cosine
WITH producer, cosine, coalesce(producer.source = consumer.source, true) AS is_same_source,
     EXISTS { (producer)-[:PRODUCES]->()-[:MAPS_TO*0..1]->()<-[:CONSUMES {parameter: $parameter}]-(consumer) }
       OR EXISTS { (producer)-[:FEEDS]->(consumer) } AS is_linked
ORDER BY is_linked DESC, cosine DESC, producer.name LIMIT 20
RETURN @stored(producer) AS tool, is_linked, is_same_source, cosine
