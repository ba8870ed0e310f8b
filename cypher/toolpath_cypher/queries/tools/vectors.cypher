// The vectors of some tools.
UNWIND $names AS name
MATCH (tool:ToolSchema {toolpath_key: $catalog + name})
RETURN name, tool.embedding AS embedding
