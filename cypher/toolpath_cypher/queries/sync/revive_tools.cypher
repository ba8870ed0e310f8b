// Retired tools that are back in their source.
MATCH (:Catalog {toolpath_key: $catalog})-[keeps:KEEPS]->(tool:RetiredTool)
WHERE tool.name IN $rows
DELETE keeps
REMOVE tool:RetiredTool
SET tool:ToolSchema
