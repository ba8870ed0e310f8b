// What was observed of each source that has any, or of one source.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source:Source)
WHERE coalesce($source, source.name) = source.name AND source.observed IS NOT NULL
RETURN source.name AS name, source.observed AS observed
ORDER BY name
