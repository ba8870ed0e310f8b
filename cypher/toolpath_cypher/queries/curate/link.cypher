// A manual flow of one value, or with no path and parameter a manual order. It lifts an earlier unlink of the same.
MATCH (producer:ToolSchema {toolpath_key: $catalog + $producer})
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
FOREACH (_ IN CASE WHEN $path IS NULL THEN [1] END |
  MERGE (consumer)-[:REQUIRES {evidence: 'manual', confidence: 1.0}]->(producer))
FOREACH (_ IN CASE WHEN $path IS NOT NULL THEN [1] END |
  MERGE (producer)-[:FEEDS {path: $path, parameter: $parameter, evidence: 'manual'}]->(consumer))
WITH producer, consumer
MATCH (producer)-[ban:UNLINKED]->(consumer)
WHERE (ban.parameter IS NULL OR ban.parameter = $parameter) AND (ban.path IS NULL OR ban.path = $path)
DELETE ban
