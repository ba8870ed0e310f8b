// Draws some tools, and one path from each producer to its consumer for each field that joins them.
UNWIND $tools AS name
MATCH path = (:ToolSchema {toolpath_key: $catalog + name}) RETURN path
UNION
UNWIND $pairs AS pair
MATCH (producer:ToolSchema {toolpath_key: $catalog + pair[0]}), (consumer:ToolSchema {toolpath_key: $catalog + pair[1]})
UNWIND [p = (producer)-[:PRODUCES]->()-[:MAPS_TO*0..1]->()<-[:CONSUMES]-(consumer) | p]
     + [p = (producer)-[:FEEDS|CONSULTS|REQUIRES]-(consumer) | p] AS found
WITH found ORDER BY relationships(found)[0].confidence DESC, elementId(relationships(found)[0])
WITH nodes(found) AS stops, collect(found)[0] AS path
RETURN path
