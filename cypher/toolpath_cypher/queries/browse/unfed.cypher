// The tools that need a field which no other read gives. A plan must ask the user for it.
MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog AND NOT EXISTS {
  (field)<-[:MAPS_TO*0..1]-()<-[:PRODUCES]-(producer {effect: 'read'})
  WHERE NOT (producer)-[:CONSUMES {required: true}]->(field)
}
MATCH path = (field)<-[needs:CONSUMES {required: true}]-(tool)
WHERE NOT (tool)<-[:FEEDS {parameter: needs.parameter}]-()
RETURN path LIMIT 25
