// Deletes a source's fields and resources that no tool uses any more, and sums up the catalog.
CALL () {
  MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog + $source + '/'
    AND NOT EXISTS { (field)<-[:PRODUCES|CONSUMES]-() }
    AND NOT EXISTS { (field)-[map:MAPS_TO]-() WHERE map.inferred IS NULL }
  DETACH DELETE field
}
CALL () {
  MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog + $source + '/'
    AND NOT EXISTS { (resource)<--() }
  DETACH DELETE resource
}
MATCH (catalog:Catalog {toolpath_key: $catalog})
SET catalog.tools = reduce(sum = 0, tools IN [(catalog)-[:HAS]->(source) | source.tools] | sum + tools),
    catalog.lessons = COUNT { (catalog)-[:KEEPS]->(:Lesson {status: 'promoted'}) },
    catalog.rules = COLLECT { MATCH (catalog)-[:HAS]->(source) RETURN min(coalesce(source.rules, 0)) }[0]
