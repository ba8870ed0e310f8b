// A tool (1) with the fields that its parameters take. An edge drawn in Neo4j Browser may have few properties.
{
  tool: @stored(@1),
  origin: [(@1)<-[:OFFERS]-(offering {kind: 'openapi'}) | offering.origin][0],
  requires: [(@1)-[:REQUIRES]->(first:ToolSchema) WHERE @visible(first) | first.name],
  takes: COLLECT {
    MATCH (@1)-[takes:CONSUMES]->(taken:Field)
    RETURN {
      place: coalesce(takes.place, takes.parameter), source: taken.source, field: taken.name,
      is_key: coalesce(takes.confidence, 1.0) >= 0.6, required: coalesce(takes.required, false)
    } ORDER BY coalesce(takes.rank, -1), taken.name
  }
}
