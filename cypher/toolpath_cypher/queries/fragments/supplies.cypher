// Every way that a value reaches an input (3) of a consumer (1) through its parameter (2), as `producer`, `edge`,
// `offered` (the field, if it goes through one), `path` and `confidence`. A tool that needs a value does not supply it.
CALL (@1, @2, @3) {
  MATCH (@1)-[need:CONSUMES {parameter: @2}]->(field) WHERE @input(need) = @3
  MATCH (field)<-[maps:MAPS_TO*0..1]-(offered)<-[edge:PRODUCES]-(producer:ToolSchema)
  WHERE NOT EXISTS { (producer)-[:CONSUMES {required: true}]->(offered) }
  RETURN producer, edge, offered, coalesce(edge.confidence, 1.0) * coalesce(maps[0].score, 1.0) AS confidence
  UNION ALL
  MATCH (@1)<-[edge:FEEDS {parameter: @2}]-(producer:ToolSchema)
  RETURN producer, edge, null AS offered, 1.0 AS confidence
}
WITH *, coalesce(edge.path, '') AS path
WHERE producer <> @1 AND NOT @banned(producer, @1, @2, path)
