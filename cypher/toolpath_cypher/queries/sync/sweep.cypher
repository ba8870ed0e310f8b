// Deletes the fields and resources that their source does not list, unless a tool, another source or a person still
// leads to them.
UNWIND $sources AS source
CALL (source) {
  MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog + source + '/' AND field.listed = false
    AND NOT EXISTS { (field)<-[:PRODUCES|CONSUMES|FILTERS|SORTS|REFERS_TO]-() }
    AND NOT EXISTS { (field)-[map:MAPS_TO]-() WHERE map.inferred IS NULL OR map.evidence = 'mapping' }
  DETACH DELETE field
}
MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog + source + '/' AND resource.names IS NULL
  AND NOT EXISTS { (resource)<--() }
DETACH DELETE resource
