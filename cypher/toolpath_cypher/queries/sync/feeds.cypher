// The flows that a document declares in `links`.
UNWIND $rows AS row
MATCH (producer:ToolSchema {toolpath_key: $catalog + row.producer})
MATCH (consumer:ToolSchema {toolpath_key: $catalog + row.consumer})
CREATE (producer)-[:FEEDS {path: row.path, parameter: row.parameter, evidence: 'declared', inferred: true}]->(consumer)
