// The tools of which neither their source nor a person says whether they write. A saved plan does what its steps do.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source:Source)-[:OFFERS]->(tool:ToolSchema)
WHERE coalesce($source, source.name) = source.name AND NOT source.kind IN ['plans', 'arazzo']
  AND @basis(tool) = 'guessed'
RETURN tool.name AS name, tool.effect AS effect
ORDER BY source.name, name
