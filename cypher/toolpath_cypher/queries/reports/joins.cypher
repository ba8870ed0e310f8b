// Every edge that crosses sources, as the parameter or field that takes a value, and where the value comes from.
CALL () {
  MATCH (own:ToolSchema)-[edge:CONSUMES]->(other:Field) WHERE own.toolpath_key STARTS WITH $catalog
  RETURN own, edge, other, coalesce(edge.place, edge.parameter) AS place
  UNION ALL
  MATCH (own:ToolSchema)<-[edge:FEEDS]-(other:ToolSchema) WHERE own.toolpath_key STARTS WITH $catalog
  RETURN own, edge, other, edge.parameter AS place
  UNION ALL
  MATCH (own:Field)-[edge:REFERS_TO|MAY_REFER_TO]->(other:Field) WHERE own.toolpath_key STARTS WITH $catalog
  RETURN own, edge, other, null AS place
  UNION ALL
  MATCH (own:Field)<-[edge:MAPS_TO]-(other:Field) WHERE own.toolpath_key STARTS WITH $catalog
  RETURN own, edge, other, null AS place
}
WITH * WHERE own.source <> other.source
RETURN DISTINCT own.source AS source, own.name + coalesce('(' + place + ')', '') AS subject,
       other.source AS other_source, other.name AS other,
       CASE type(edge) WHEN 'MAY_REFER_TO' THEN 'doubted' ELSE coalesce(edge.evidence, 'stated') END AS evidence
ORDER BY source, other_source, other, subject
