// The tools of exactly these names.
UNWIND $names AS name
MATCH (tool:ToolSchema {toolpath_key: $catalog + name})
RETURN @stored(tool) AS tool
