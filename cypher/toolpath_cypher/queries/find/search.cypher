// Ranks tools for each probe of a prompt, then adds what the likeliest of them need.
// A score is the probability that a tool is the one meant, or a share of its consumer's.

// Step 1: the direct matches of each probe. A helper that scores under `leastListed` would not be in the answer.
UNWIND $probes AS probe
@ranking(probe)
WITH collect({probe: probe, ranking: ranking[..$rows]}) AS rankings, collect([each IN ranking | each.tool])[0] AS pool
WITH pool, coalesce(rankings[0].ranking[$rows - 1].probability, 0.0) AS leastListed, COLLECT {
  UNWIND rankings AS each
  UNWIND range(0, size(each.ranking) - 1) AS rank
  WITH each.probe AS probe, rank, each.ranking[rank] AS hit
  RETURN hit {.*, probe: probe.position, rank: rank, score: probe.share * hit.probability} AS hit ORDER BY hit.score DESC
} AS direct

// Step 2: the seeds, which are likely enough to be worth the room that their helpers take.
WITH pool, leastListed, direct, [
  hit IN direct WHERE hit.rank < $limits.seeds AND hit.score >= $shares.leastSeed * direct[0].score
][..$limits.mostSeeds] AS seeds

// Step 3: each way for a tool to be in the answer.
CALL (direct, seeds, leastListed) {
  UNWIND direct AS hit
  RETURN hit.tool AS tool, hit.score AS score, hit {.signals, .boost, .probe} AS match, null AS via

  UNION ALL // It produces a key that a seed needs, or one that such a producer needs.
  UNWIND seeds AS seed
  WITH seed, seed.tool AS consumer
  MATCH (consumer)-[need:CONSUMES]->(field) WHERE @needed_key(need)
  WITH field, collect({seed: seed, consumer: consumer, need: need})[0] AS first, sum(seed.score) AS wanted
  WITH field, first.consumer AS consumer, first.need AS need, $probes[first.seed.probe].vector AS vector,
       $shares.linked * first.seed.score AS ceiling, wanted ^ $shares.doubt AS worth
  WITH *, CASE WHEN $named THEN $shares.search WHEN $indirect THEN $shares.bridge ELSE $shares.producer END AS bestShare
  WHERE bestShare * worth >= leastListed
  @producers(consumer, need, field, vector, $probes[0].words)
  @bridges(consumer, need, ways, vector)
  UNWIND [rank IN range(0, size(producers) - 1) | {
    tool: producers[rank],
    share: $shares.runnerUp ^ rank * CASE WHEN $named AND producers[rank].action = 'search' THEN $shares.search ELSE $shares.producer END
  }] + [rank IN range(0, size(bridges) - 1) | {tool: bridges[rank], share: $shares.bridge * $shares.runnerUp ^ rank}] AS chosen
  WITH consumer, field, vector, chosen.tool AS producer,
       CASE WHEN chosen.share * worth < ceiling THEN chosen.share * worth ELSE ceiling END AS score
  WHERE score >= leastListed
  CALL (consumer, field, vector, producer, score) {
    RETURN producer AS tool, score AS passed, {edge: 'PRODUCES', tool: consumer.name, field: field.name} AS reason
    UNION ALL
    WITH producer AS middle, consumer, vector, score
    MATCH (middle)-[need:CONSUMES]->(next) WHERE @needed_key(need) AND NOT EXISTS { (consumer)-[:CONSUMES]->(next) }
    @producers(middle, need, next, vector, $probes[0].words)
    UNWIND producers[..1] AS tool
    RETURN tool, score * $shares.linked AS passed, {edge: 'PRODUCES', tool: middle.name, field: next.name} AS reason
  }
  RETURN tool, passed AS score, null AS match, reason AS via

  UNION ALL // A link, declared or made by people, leads from it to a seed.
  UNWIND seeds AS seed
  WITH seed, seed.tool AS consumer
  MATCH (consumer)<-[flow:FEEDS]-(tool:ToolSchema)
  WHERE (flow.evidence <> 'declared' OR tool.effect <> 'write') AND NOT @banned(tool, consumer, flow.parameter, flow.path)
  RETURN tool, $shares.linked * seed.score AS score, null AS match,
         {edge: 'FEEDS', tool: consumer.name, field: flow.parameter} AS via

  UNION ALL // A seed requires it. Among those equally far away, the closer to the request comes first.
  UNWIND seeds AS seed
  WITH seed, seed.tool AS consumer
  MATCH chain = (consumer)-[:REQUIRES*1..6]->(tool:ToolSchema)
  WITH seed, consumer, tool, min(length(chain)) AS hops
  WITH *, hops + 1 - vector.similarity.cosine(tool.embedding, $probes[seed.probe].vector) AS distance
  RETURN tool, seed.score * $shares.required ^ distance AS score, null AS match,
         {edge: 'REQUIRES', tool: consumer.name} AS via

  UNION ALL // Results have no schema, and a model can read a seed's input from this tool's, or from its adviser's.
  UNWIND seeds AS seed
  WITH seed, seed.tool AS start
  MATCH chain = (start) (
    (consumer)-[advice:CONSULTS]->(adviser)
    WHERE @visible(adviser) AND NOT @banned(adviser, consumer, advice.parameter, null)
  ){1,2} (tool WHERE tool <> start)
  RETURN tool, $shares.adviser ^ length(chain) * seed.score ^ $shares.doubt AS score, null AS match,
         {edge: 'CONSULTS', tool: consumer[-1].name, field: advice[-1].parameter} AS via
}

// Step 4: each tool once, with its best score. One record is cheaper for the driver than one for each hit.
WITH * WHERE via IS NULL OR @visible(tool)
ORDER BY score DESC
WITH tool, max(score) AS score, collect(match)[0] AS match, collect(DISTINCT via) AS vias, collect(pool)[0] AS pool
ORDER BY score DESC, tool.name LIMIT $rows
WITH collect(tool) AS listed, collect(CASE WHEN match IS NOT NULL THEN tool END) AS matched, collect({
  tool: @stored(tool), score: score, match: match, vias: vias, tokens: tool.tokens,
  terms: tool.body_terms
}) AS hits, collect(pool)[0] AS pool

// Step 5: the tools that act on the same entity as one of the best matches and are no hits.
// Those that were ranked come first, and then those that need the fewest keys.
RETURN hits, COLLECT {
  UNWIND matched[..$limits.entities] AS hit
  MATCH (hit)-[:ACTS_ON]->()<-[:ACTS_ON]-(tool:ToolSchema) WHERE NOT tool IN listed AND @visible(tool)
  WITH tool, collect(hit.name)[0] AS beside LIMIT $limits.neighbours
  RETURN [tool.name, beside] ORDER BY NOT tool IN pool, tool.keys, tool.name LIMIT $limits.related
} AS related, @revision() AS revision
