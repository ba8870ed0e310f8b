// Only Toolpath's nodes have this property, so the user's own ToolSchema nodes are free of the constraint.
CREATE CONSTRAINT toolpath_tool_key IF NOT EXISTS FOR (n:ToolSchema) REQUIRE n.toolpath_key IS UNIQUE
