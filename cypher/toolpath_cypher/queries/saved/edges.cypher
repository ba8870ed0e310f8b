// The edges that saved plans have put in the graph, also those of plans that are gone.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS|OFFERS|KEEPS*1..2]->(start:ToolSchema|RetiredTool)
MATCH (start)-[edge:CALLS|FEEDS]->(end)
WHERE edge:CALLS OR edge.plan IS NOT NULL
RETURN coalesce(edge.plan, start.name) AS plan, start.name AS start, end.name AS end,
       edge.path AS path, edge.parameter AS parameter
