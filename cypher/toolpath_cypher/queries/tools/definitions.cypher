// The packed definitions of the tools of exactly these names.
UNWIND $names AS name
MATCH (tool:ToolSchema {toolpath_key: $catalog + name})
RETURN collect([name, tool.definition]) AS definitions
