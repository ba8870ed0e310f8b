// A manual flow of one value. It lifts an earlier unlink of the same.
MATCH (producer:ToolSchema {toolpath_key: $catalog + $producer})
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
MERGE (producer)-[:FEEDS {path: $path, parameter: $parameter, evidence: 'manual'}]->(consumer)
WITH producer, consumer
MATCH (producer)-[ban:UNLINKED]->(consumer)
WHERE coalesce(ban.parameter, $parameter) = $parameter AND coalesce(ban.path, $path) = $path
DELETE ban
