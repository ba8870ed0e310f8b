// Deletes those of these fields that their entities do not list, and then the resources of these sources that are no
// entities, unless a tool, another source or a person still leads to them.
CALL () {
  UNWIND $keys AS key
  MATCH (field:Field {toolpath_key: $catalog + key, listed: false})
  WHERE NOT EXISTS { (field)<-[:PRODUCES|CONSUMES|FILTERS|SORTS|REFERS_TO]-() }
    AND NOT EXISTS { (field)-[map:MAPS_TO]-() WHERE map.inferred IS NULL OR map.evidence = 'mapping' }
  DETACH DELETE field
}
UNWIND $sources AS source
MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog + source + '/' AND resource.names IS NULL
  AND NOT EXISTS { (resource)<--() }
DETACH DELETE resource
