// Draws some tools, and what leads from each producer to its consumer: the entity whose rows have the key, or else
// each value or link between them.
UNWIND $pairs AS pair
MATCH (producer:ToolSchema {toolpath_key: $catalog + pair[0]}), (consumer:ToolSchema {toolpath_key: $catalog + pair[1]})
WITH *, [p = (producer)-[:RETURNS]->()<-[:OF]-()<-[:CONSUMES]-(consumer) | p] AS routes
UNWIND CASE routes WHEN [] THEN [p = (producer)-[:PRODUCES]->()-[:MAPS_TO*0..1]->()<-[:CONSUMES]-(consumer) | p] ELSE routes END
     + [p = (producer)-[:FEEDS|CONSULTS|REQUIRES]-(consumer) | p] AS found
WITH found ORDER BY relationships(found)[0].confidence DESC, elementId(relationships(found)[0])
WITH nodes(found) AS stops, collect(found)[0] AS path
RETURN path
UNION
UNWIND $tools AS name
MATCH path = (:ToolSchema {toolpath_key: $catalog + name}) RETURN path
