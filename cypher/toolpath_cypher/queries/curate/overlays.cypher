// The overlay of each source that has one, or of one source.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source:Source)
WHERE coalesce($source, source.name) = source.name AND source.overlay IS NOT NULL
RETURN source.name AS name, source.overlay AS overlay
ORDER BY name
