// The tools whose results, though they have no schema, tell a tool its inputs.
UNWIND $rows AS row
MATCH (consumer:ToolSchema {toolpath_key: $catalog + row.consumer})
MATCH (adviser:ToolSchema {toolpath_key: $catalog + row.adviser})
CREATE (consumer)-[:CONSULTS {parameter: row.parameter, evidence: row.evidence, inferred: true}]->(adviser)
