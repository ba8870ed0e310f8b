// A well-connected tool, resource and field, for the starter queries.
MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog
WITH field ORDER BY EXISTS { (field)<-[:PRODUCES]-() } DESC, COUNT { (field)<-[:CONSUMES]-() } DESC, field.name LIMIT 1
RETURN field.name AS field, coalesce([(field)<-[:CONSUMES]-(tool) | tool.name][0], '') AS tool,
       coalesce([(field)-[:OF]->(resource) | resource.name][0], '') AS resource
