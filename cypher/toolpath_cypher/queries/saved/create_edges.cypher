// The tools that each saved plan calls, and the flows that its document declares.
// None is `inferred`, so a re-ingest of the API leaves them.
UNWIND $rows AS row
MATCH (start:ToolSchema {toolpath_key: $catalog + row.start})
MATCH (end:ToolSchema {toolpath_key: $catalog + row.end})
FOREACH (_ IN CASE WHEN row.parameter IS NULL THEN [1] END | CREATE (start)-[:CALLS]->(end))
FOREACH (_ IN CASE WHEN row.parameter IS NOT NULL THEN [1] END |
  CREATE (start)-[:FEEDS {path: row.path, parameter: row.parameter, evidence: 'declared', plan: row.plan}]->(end))
