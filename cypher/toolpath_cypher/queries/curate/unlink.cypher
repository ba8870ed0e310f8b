// Deletes the curated edges of a pair, and stores a ban so that no inferred path joins them either.
MATCH (producer:ToolSchema {toolpath_key: $catalog + $producer})
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
CALL (producer, consumer) {
  MATCH (producer)-[edge:FEEDS|UNLINKED]->(consumer)
  WHERE edge.inferred IS NULL
    AND ($parameter IS NULL OR edge.parameter = $parameter) AND ($path IS NULL OR edge.path = $path)
  DELETE edge
}
CALL (producer, consumer) {
  MATCH (consumer)-[edge:REQUIRES]->(producer) WHERE $parameter IS NULL AND $path IS NULL
  DELETE edge
}
CREATE (producer)-[:UNLINKED {path: $path, parameter: $parameter}]->(consumer)
