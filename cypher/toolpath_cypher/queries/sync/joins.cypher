// For each source whose facts name another, what those names meant when it was written.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source:Source) WHERE source.joins IS NOT NULL
RETURN source.name AS name, source.joins AS joins
ORDER BY name
