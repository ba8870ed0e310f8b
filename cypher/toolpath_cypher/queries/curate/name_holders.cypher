// The tools that have these names now, or had them first. A first name stays reserved, since a tool may go back to it.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS|OFFERS|KEEPS*1..2]->(tool:ToolSchema|RetiredTool)
UNWIND [tool.name, tool.first_name] AS name
WITH tool, name WHERE name IN $names
RETURN name, tool.name AS holder, name = coalesce(tool.first_name, tool.name) AS is_first
