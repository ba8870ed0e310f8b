// Finds a tool by its operation within a catalog.
CREATE INDEX toolpath_tool_operation IF NOT EXISTS FOR (n:ToolSchema) ON (n.toolpath_operation)
