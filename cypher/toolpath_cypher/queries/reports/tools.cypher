// A source's tools, with the values that each takes and gives, and the links and unlinks that start at it.
// `mapped` are the fields that may stand in for the one that it takes.
MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(tool:ToolSchema)
RETURN @stored(tool) AS tool, [(tool)-[edge:CONSUMES|PRODUCES|FEEDS|UNLINKED]->(other:Field|ToolSchema) | {
  type: type(edge), to: CASE WHEN other:Field THEN other.source + '/' + other.name ELSE other.name END,
  edge: edge {.parameter, .place, .path, .required, .rank, .confidence, .inferred},
  mapped: CASE type(edge) WHEN 'CONSUMES' THEN [(other)<-[:MAPS_TO]-(offered) | offered.source + '/' + offered.name] END
}] AS edges
