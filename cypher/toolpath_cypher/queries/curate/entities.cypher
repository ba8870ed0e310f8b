// The entities of each source, or of one.
MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog + coalesce($source + '/', '')
RETURN resource.source AS source, collect(resource.name) AS names
ORDER BY source
