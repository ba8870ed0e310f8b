// Deletes the observed links between tools, of one tool or of all, and names their producers.
MATCH (tool)-[link:FEEDS|CONSULTS {evidence: 'observed'}]->(other)
WHERE tool.toolpath_key STARTS WITH $catalog AND coalesce($name, tool.name) IN [tool.name, other.name]
WITH link, CASE type(link) WHEN 'FEEDS' THEN tool.name ELSE other.name END AS name
DELETE link
RETURN DISTINCT name
