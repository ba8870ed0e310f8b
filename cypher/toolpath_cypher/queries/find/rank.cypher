// Ranks tools for a probe, with the signals behind each probability. Tools with a boost are never cut.
// A tool's `lookup` is the likeliest other one whose result it takes.
WITH $probe AS probe
@ranking(probe)
WITH probe, ranking, [each IN ranking[..$limits.lookups] WHERE each.tool.effect <> 'write' | each.tool] AS lookups
RETURN COLLECT {
  UNWIND ranking[..$rows] + [late IN ranking[$rows..] WHERE probe.boosts[late.tool.name] IS NOT NULL] AS each
  WITH each, each.tool AS tool
  WITH each, tool, [
    other IN lookups WHERE other <> tool AND NOT @banned(other, tool, null, null) AND (
      EXISTS { (other)-[:FEEDS]->(tool) } OR EXISTS { (tool)-[:REQUIRES|CONSULTS]->(other) } OR EXISTS {
        MATCH (tool)-[need:CONSUMES]->(field) WHERE @needed_key(need) AND NOT EXISTS { (other)-[:CONSUMES]->(field) }
        MATCH (other)-[gives:PRODUCES]->(field) WHERE coalesce(gives.confidence, 1.0) >= $limits.leastGift
      }
    )
  ][0] AS lookup
  RETURN each {.probability, .signals, .boost, tool: @stored(tool), operation: tool.operation, lookup: lookup.name}
} AS ranking, @revision() AS revision
