// Records that a person has seen these tools as they are.
UNWIND $rows AS row
MATCH (tool:ToolSchema {toolpath_key: $catalog + row.name})
SET tool.admitted = row.fingerprint, tool.admitted_digest = tool.digest
