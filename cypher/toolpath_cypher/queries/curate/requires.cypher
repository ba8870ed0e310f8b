// A manual order in which no value passes. It lifts an earlier unlink of the pair.
MATCH (producer:ToolSchema {toolpath_key: $catalog + $producer})
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
MERGE (consumer)-[:REQUIRES {evidence: 'manual', confidence: 1.0}]->(producer)
WITH producer, consumer
MATCH (producer)-[ban:UNLINKED]->(consumer) WHERE ban.parameter IS NULL AND ban.path IS NULL
DELETE ban
