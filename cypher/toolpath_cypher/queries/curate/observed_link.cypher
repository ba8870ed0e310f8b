// A passed value that no field can stand for. With a path, plans follow it. Without one, only a model can read the
// value, so a search brings its producer along.
MATCH (producer:ToolSchema {toolpath_key: $catalog + $producer})
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
FOREACH (_ IN CASE WHEN $path IS NOT NULL THEN [1] END |
  MERGE (producer)-[:FEEDS {path: $path, parameter: $parameter, evidence: 'observed'}]->(consumer))
FOREACH (_ IN CASE WHEN $path IS NULL THEN [1] END |
  MERGE (consumer)-[:CONSULTS {parameter: $parameter, evidence: 'observed'}]->(producer))
