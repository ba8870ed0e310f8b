// Draws some tools, and the paths from each producer to its consumer.
UNWIND $tools AS name
MATCH path = (:ToolSchema {toolpath_key: $catalog + name}) RETURN path
UNION
UNWIND $pairs AS pair
MATCH (producer:ToolSchema {toolpath_key: $catalog + pair[0]}), (consumer:ToolSchema {toolpath_key: $catalog + pair[1]})
UNWIND [p = (producer)-[:PRODUCES]->()-[:MAPS_TO*0..1]->()<-[:CONSUMES]-(consumer) | p]
     + [p = (producer)-[:FEEDS|CONSULTS|REQUIRES]-(consumer) | p] AS path
RETURN path
