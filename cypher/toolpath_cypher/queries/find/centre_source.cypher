// Gives a source the mean of its tools' vectors, which says what it is about. Digests order them at random.
MATCH (source:Source {toolpath_key: $catalog + $source})
WITH source, COLLECT {
  MATCH (source)-[:OFFERS]->(tool)
  WITH tool ORDER BY tool.digest LIMIT $sample
  RETURN tool.embedding
} AS vectors
WHERE vectors <> []
CALL db.create.setNodeVectorProperty(source, 'embedding', [
  at IN range(0, size(vectors[0]) - 1) | reduce(sum = 0.0, vector IN vectors | sum + vector[at]) / size(vectors)
])
