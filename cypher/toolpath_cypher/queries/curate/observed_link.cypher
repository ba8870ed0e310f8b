// A passed value that no field stands for. No plan follows it, and a search brings its producer along.
MATCH (producer:ToolSchema {toolpath_key: $catalog + $producer})
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
MERGE (consumer)-[:CONSULTS {parameter: $parameter, evidence: 'observed'}]->(producer)
