// Every tool by the ways to name it, and what a person last admitted of it.
// The definition comes along only where it may differ from the admitted one.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(:Source)-[:OFFERS]->(tool:ToolSchema)
RETURN tool.name AS name, tool.source AS source, tool.operation AS operation, tool.effect AS effect,
       tool.first_name AS first_name, tool.admitted AS admitted,
       CASE WHEN tool.admitted_digest <> tool.digest THEN @stored(tool) END AS changed,
       @revision() AS revision
ORDER BY name
