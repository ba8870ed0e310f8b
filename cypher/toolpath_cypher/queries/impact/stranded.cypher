// The required inputs that a new version of a source leaves with no producer, or with no lookup among them.
// A lookup is a tool that does not write and surely returns the value. The version is not in the graph:
//   $lost     the paths that each tool no longer returns, for the tools that are changed or removed
//   $removed  the removed tools
//   $needs    the fields of each required input, by tool
//   $offers   the producers of each field, and $feeds the declared links into each tool
UNWIND keys($lost) AS name
MATCH (touched:ToolSchema {toolpath_key: $catalog + name})
CALL (touched) {
  MATCH (touched)-[:PRODUCES]->()-[:MAPS_TO*0..1]->()<-[need:CONSUMES {required: true}]-(consumer:ToolSchema)
  RETURN consumer, need.parameter AS parameter, @input(need) AS input
  UNION
  MATCH (touched)-[flow:FEEDS]->(consumer:ToolSchema)
  RETURN consumer, flow.parameter AS parameter, flow.parameter AS input
}
WITH DISTINCT consumer, parameter, input
WHERE consumer.source <> $source OR $needs[consumer.name][input] IS NOT NULL

CALL (consumer, parameter, input) {
  @supplies(consumer, parameter, input)
  RETURN collect({
    producer: producer.name, is_lookup: producer.effect <> 'write' AND confidence >= $sure,
    field: CASE WHEN producer.source = $source THEN offered.name END,
    stays: NOT (producer.source = $source AND edge.inferred IS NOT NULL)
       AND NOT producer.name IN $removed AND NOT path IN coalesce($lost[producer.name], [])
  }) AS before
}
CALL (consumer, parameter, input, before) {
  WITH COLLECT {
    UNWIND coalesce($needs[consumer.name][input], []) + [way IN before | way.field] AS field RETURN DISTINCT field
  } AS fields
  WITH reduce(offers = [], field IN fields | offers + coalesce($offers[coalesce(field, '')], []))
       + [feed IN coalesce($feeds[consumer.name], []) WHERE feed.parameter = parameter] AS offers
  UNWIND offers AS offer
  OPTIONAL MATCH (producer:ToolSchema {toolpath_key: $catalog + offer.producer})
  WITH * WHERE offer.producer <> consumer.name AND NOT @banned(producer, consumer, parameter, offer.path)
  RETURN collect(offer) AS offered
}
WITH consumer, input, before, [way IN before WHERE way.stays] + offered AS after
WITH *, [way IN before WHERE way.is_lookup] AS lookups
WHERE (before <> [] AND after = []) OR (lookups <> [] AND none(way IN after WHERE way.is_lookup))
RETURN consumer.name AS tool, input AS parameter,
       COLLECT {
         UNWIND CASE lookups WHEN [] THEN before ELSE lookups END AS way
         RETURN DISTINCT way.producer AS name ORDER BY name
       } AS producers,
       COLLECT { UNWIND after AS way RETURN DISTINCT way.producer AS name ORDER BY name } AS remaining
ORDER BY tool, parameter
