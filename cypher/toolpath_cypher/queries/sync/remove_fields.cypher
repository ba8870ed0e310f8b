// Deletes fields that their source no longer has, but for those that another source or a person still leads to.
UNWIND $keys AS key
MATCH (field:Field {toolpath_key: $catalog + key})
WHERE NOT EXISTS { (field)<-[:PRODUCES|CONSUMES|REFERS_TO]-() }
  AND NOT EXISTS { (field)-[map:MAPS_TO]-() WHERE map.inferred IS NULL OR map.evidence = 'mapping' }
DETACH DELETE field
