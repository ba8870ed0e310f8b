// The tool that has a name (1), or else had it before it was renamed, as a list of one or none.
CASE WHEN EXISTS { MATCH (:ToolSchema {toolpath_key: $catalog + @1}) }
  THEN COLLECT { MATCH (tool:ToolSchema {toolpath_key: $catalog + @1}) RETURN tool }
  ELSE COLLECT { MATCH (:Catalog {toolpath_key: $catalog})-[:RENAMED {name: @1}]->(tool:ToolSchema) RETURN tool } END
