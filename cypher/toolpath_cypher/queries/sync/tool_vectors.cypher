// The vectors of tools.
UNWIND $rows AS row
MATCH (tool:ToolSchema {toolpath_key: $catalog + row.name})
CALL db.create.setNodeVectorProperty(tool, 'embedding', row.embedding)
