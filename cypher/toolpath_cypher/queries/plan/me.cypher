// The entity of a source's signed-in user.
MATCH (source:Source {toolpath_key: $catalog + $ask.source})
MATCH (:ToolSchema {toolpath_key: $catalog + source.me})-[rows:RETURNS]->(entity:Resource)
RETURN entity.source + '/' + entity.name AS key, @revision() AS revision
ORDER BY rows.covers <> 'one', size(coalesce(rows.at, ''))
LIMIT 1
