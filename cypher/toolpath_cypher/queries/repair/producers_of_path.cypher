// Tools whose results have the names that a dangling reference uses, best for the consumer and the prompt first.
CALL db.index.fulltext.queryNodes($textIndex, $lucene, {limit: 200}) YIELD node AS producer
OPTIONAL MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
WITH * WHERE consumer IS NULL OR NOT EXISTS { (producer)-[:UNLINKED]->(consumer) }
WITH producer, consumer, [(consumer)-[:CONSUMES {parameter: $parameter}]->(field) | field][0] AS wanted
WITH producer, coalesce(producer.source = consumer.source, true) AS beside,
     EXISTS { (producer)-[:PRODUCES]->()-[:MAPS_TO*0..1]->(wanted) } OR EXISTS { (producer)-[:FEEDS]->(consumer) } AS linked
WHERE beside OR linked OR $qualified
WITH producer, linked, 2 * reduce(best = 0.0, vector IN $vectors |
  CASE WHEN vector.similarity.cosine(producer.embedding, vector) > best THEN vector.similarity.cosine(producer.embedding, vector) ELSE best END
) - 1 AS cosine
RETURN @stored(producer) AS tool, linked, cosine
ORDER BY cosine + CASE WHEN linked THEN 0.3 ELSE 0.0 END DESC, producer.name LIMIT 10
