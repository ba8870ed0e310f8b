// The edges that people drew from a source's tools, fields and entities, each with the others that say the same of its
// owner. A mapping belongs to the field that it leads to.
WITH $catalog + $source + '/' AS prefix
CALL (prefix) {
  MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(owner)-[edge:CONSUMES|PRODUCES]->(target:Field)
  WHERE edge.inferred IS NULL AND CASE type(edge) WHEN 'CONSUMES' THEN edge.parameter ELSE edge.path END IS NOT NULL
  RETURN owner, edge, target
  UNION ALL
  MATCH (owner:Field)-[edge:REFERS_TO]->(target:Field) WHERE owner.toolpath_key STARTS WITH prefix AND edge.inferred IS NULL
    AND owner.path IS NOT NULL
  RETURN owner, edge, target
  UNION ALL
  MATCH (owner:Field)<-[edge:MAPS_TO]-(target:Field) WHERE owner.toolpath_key STARTS WITH prefix AND edge.inferred IS NULL
  RETURN owner, edge, target
  UNION ALL
  MATCH (owner:Resource)-[edge:WITHIN]->(target:Resource) WHERE owner.toolpath_key STARTS WITH prefix AND edge.inferred IS NULL
  RETURN owner, edge, target
  UNION ALL
  MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(owner)-[edge:RETURNS]->(target:Resource {source: $source})
  WHERE edge.inferred IS NULL
  RETURN owner, edge, target
}
WITH * WHERE target.toolpath_key STARTS WITH $catalog
RETURN elementId(edge) AS id, type(edge) AS type, owner.name AS owner, properties(edge) AS properties,
       target.source + '/' + target.name AS target, target.path IS NULL AS is_plain,
       [(owner)-[other]->(beside) WHERE type(other) = type(edge) AND beside.toolpath_key STARTS WITH $catalog
          AND coalesce(other.place, other.parameter, '') = coalesce(edge.place, edge.parameter, '')
          AND coalesce(other.confidence, 1.0) = 1.0 | beside.source + '/' + beside.name] AS beside,
       [(owner)-[other:RETURNS]->(entity {source: $source}) | other {.facts, .at, .covers, .as, entity: entity.name}] AS returns
ORDER BY type, owner, target
