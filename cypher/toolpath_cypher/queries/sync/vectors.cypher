// The vectors that a source's tools and fields have for these texts.
MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(tool) WHERE tool.summary IN $texts
RETURN tool.summary AS text, tool.embedding AS embedding
UNION ALL
MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog + $source + '/' AND field.text IN $texts
RETURN field.text AS text, field.embedding AS embedding
