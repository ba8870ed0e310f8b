// The edges that a source's map has put between fields and between entities: its mappings, and those that leave these
// entities. No list of entities means all. A join by name is no source's own.
WITH $catalog + $source + '/' AS prefix
CALL (prefix) {
  UNWIND coalesce([name IN $entities | name + '.'], ['']) AS name
  MATCH (start:Field)-[edge:REFERS_TO]->(end) WHERE start.toolpath_key STARTS WITH prefix + name RETURN start, edge, end
  UNION ALL
  MATCH (start)-[edge:MAPS_TO]->(end:Field) WHERE end.toolpath_key STARTS WITH prefix AND edge.evidence <> 'name'
  RETURN start, edge, end
  UNION ALL
  MATCH (start:Resource)-[edge:WITHIN]->(end)
  WHERE start.toolpath_key STARTS WITH prefix AND coalesce(start.name IN $entities, true)
  RETURN start, edge, end
}
WITH * WHERE edge.inferred
RETURN elementId(edge) AS id,
       [type(edge), start.source + '/' + start.name, end.source + '/' + end.name, edge.evidence, edge.score] AS edge
