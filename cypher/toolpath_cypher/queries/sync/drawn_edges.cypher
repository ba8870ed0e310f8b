// The edges that people drew from a source's tools, fields and entities, each with the others that say the same of its
// owner. A mapping belongs to the field that it leads to.
WITH $catalog + $source + '/' AS prefix
CALL (prefix) {
  MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(owner)-[edge:CONSUMES|PRODUCES|RETURNS]->()
  WHERE edge.inferred IS NULL
  RETURN owner, edge
  UNION ALL
  MATCH (owner:Field)-[edge:REFERS_TO|MAPS_TO]-() WHERE owner.toolpath_key STARTS WITH prefix AND edge.inferred IS NULL
    AND owner = CASE type(edge) WHEN 'MAPS_TO' THEN endNode(edge) ELSE startNode(edge) END
  RETURN owner, edge
  UNION ALL
  MATCH (owner:Resource)-[edge:WITHIN]->() WHERE owner.toolpath_key STARTS WITH prefix AND edge.inferred IS NULL
  RETURN owner, edge
}
WITH owner, edge, CASE type(edge) WHEN 'MAPS_TO' THEN startNode(edge) ELSE endNode(edge) END AS target
WHERE target.toolpath_key STARTS WITH $catalog AND CASE type(edge)
  WHEN 'CONSUMES' THEN target:Field AND edge.parameter IS NOT NULL
  WHEN 'PRODUCES' THEN target:Field AND edge.path IS NOT NULL
  WHEN 'REFERS_TO' THEN target:Field AND owner.path IS NOT NULL
  WHEN 'RETURNS' THEN target:Resource AND target.source = $source
  WHEN 'WITHIN' THEN target:Resource
  ELSE target:Field
END
RETURN elementId(edge) AS id, type(edge) AS type, owner.name AS owner, properties(edge) AS properties,
       target.source + '/' + target.name AS target, target.path IS NULL AS is_plain,
       [(owner)-[other]->(beside) WHERE type(other) = type(edge) AND beside.toolpath_key STARTS WITH $catalog
          AND coalesce(other.place, other.parameter, '') = coalesce(edge.place, edge.parameter, '')
          AND coalesce(other.confidence, 1.0) = 1.0 | beside.source + '/' + beside.name] AS beside,
       [(owner)-[other:RETURNS]->(entity {source: $source}) | other {.facts, .at, .covers, .as, entity: entity.name}] AS returns
ORDER BY type, owner, target
