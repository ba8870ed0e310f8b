// The edges that saved plans have put in the graph, also those of plans that are gone.
MATCH (start)-[edge:CALLS|FEEDS]->(end)
WHERE (edge:CALLS OR edge.plan IS NOT NULL) AND start.toolpath_key STARTS WITH $catalog
RETURN coalesce(edge.plan, start.name) AS plan, start.name AS start, end.name AS end,
       edge.path AS path, edge.parameter AS parameter
