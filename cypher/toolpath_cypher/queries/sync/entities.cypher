// The facts of the entities of some sources.
UNWIND $sources AS name
MATCH (:Source {toolpath_key: $catalog + name})
RETURN name, COLLECT {
  MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog + name + '/' AND resource.facts IS NOT NULL
  RETURN [resource.name, resource.facts] ORDER BY resource.name
} AS entities
