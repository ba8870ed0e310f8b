// The links that people made or calls showed, to or from these tools. A lesson's or a saved plan's is its own affair.
UNWIND $names AS name
MATCH (:ToolSchema {toolpath_key: $catalog + name})-[link:FEEDS|REQUIRES]-(:ToolSchema)
WHERE link.inferred IS NULL AND link.lesson IS NULL AND link.plan IS NULL
WITH DISTINCT link
WITH link, CASE type(link) WHEN 'FEEDS' THEN [startNode(link), endNode(link)]
                           ELSE [endNode(link), startNode(link)] END AS ends
RETURN ends[0].name AS producer, ends[1].name AS consumer, link.path AS path, link.parameter AS parameter
ORDER BY producer, consumer, parameter
