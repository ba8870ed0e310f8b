// The names of the entities that tools act on, which are the words that a typo may have meant.
MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog
RETURN collect(DISTINCT resource.name) AS names
