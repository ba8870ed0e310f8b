// Deletes what format 1 derived from its tools, once the corrections in it have been read.
MATCH (catalog:Catalog {toolpath_key: $catalog})
REMOVE catalog.rules
WITH catalog
CALL (catalog) {
  MATCH (catalog)-[:HAS]->(source:Source)
  SET source.origins = coalesce(source.origins, [source.origin]), source.rules = coalesce(source.rules, 0)
  REMOVE source.overlay
  WITH source
  MATCH (source)-[:OFFERS]->(tool:ToolSchema)
  SET tool.digest = ''
  WITH tool
  MATCH (tool)-[edge:CONSUMES|PRODUCES]->(field:Field)
  WHERE field.toolpath_key STARTS WITH $catalog
    AND CASE type(edge) WHEN 'CONSUMES' THEN edge.parameter ELSE edge.path END IS NOT NULL
  DELETE edge
}
CALL () {
  MATCH (a:Field)-[edge:MAPS_TO|REFERS_TO]->(b:Field) WHERE a.toolpath_key STARTS WITH $catalog RETURN edge, b
  UNION ALL
  MATCH (a:Resource)-[edge:WITHIN]->(b:Resource) WHERE a.toolpath_key STARTS WITH $catalog RETURN edge, b
}
WITH edge WHERE b.toolpath_key STARTS WITH $catalog
DELETE edge
