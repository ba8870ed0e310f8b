// What each named tool cannot run without: the best producer of each key, and whatever it requires or consults.
UNWIND $names AS name
MATCH (consumer:ToolSchema {toolpath_key: $catalog + name})
CALL (consumer) {
  MATCH (consumer)-[need:CONSUMES]->(field) WHERE @needed_key(need)
  WITH *, $probe.vector AS vector
  @producers(consumer, need, field, vector, $probe.words)
  UNWIND producers[..1] AS tool
  RETURN tool, need.parameter AS input, 2 AS preference, {edge: 'PRODUCES', tool: consumer.name, field: field.name} AS via
  UNION ALL
  MATCH (consumer)<-[flow:FEEDS]-(tool:ToolSchema)
  WHERE (flow.evidence <> 'declared' OR tool.effect <> 'write') AND NOT @banned(tool, consumer, flow.parameter, flow.path)
  RETURN tool, flow.parameter AS input, 1 AS preference, {edge: 'FEEDS', tool: consumer.name, field: flow.parameter} AS via
  UNION ALL
  MATCH (consumer)-[advice:CONSULTS]->(tool) WHERE NOT @banned(tool, consumer, advice.parameter, null)
  RETURN tool, advice.parameter AS input, 3 AS preference,
         {edge: 'CONSULTS', tool: consumer.name, field: advice.parameter} AS via
  UNION ALL
  MATCH (consumer)-[:REQUIRES]->(tool:ToolSchema)
  RETURN tool, 'requires ' + tool.name AS input, 1 AS preference, {edge: 'REQUIRES', tool: consumer.name} AS via
}
WITH * WHERE @visible(tool)
ORDER BY preference, tool.name
WITH consumer, input, collect({tool: tool, via: via})[0] AS best
WITH best.tool AS tool, best.via AS via
RETURN @stored(tool) AS tool, tool.tokens AS tokens, via
