// A catalog's tools, or one source's.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source:Source)-[:OFFERS]->(tool:ToolSchema)
WHERE coalesce($source, source.name) = source.name
RETURN @stored(tool) AS tool
ORDER BY source.name, tool.name
