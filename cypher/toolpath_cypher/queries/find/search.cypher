// Ranks tools for each clause of a prompt, then adds what the best of them need.
// Every score lies between 0 and 1 and means the same for any prompt. $w holds the weights.
// $only maps each restricted property to the set of values that the caller may see.
UNWIND range(0, size($clauses) - 1) AS position
WITH position, $clauses[position] AS clause
CALL (clause) {
  WITH COLLECT {
    MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source) WHERE source.word IN clause.places RETURN source.name
  } AS named
  CALL (clause) {
    CALL db.index.vector.queryNodes($vectorIndex, $neighbours, clause.vector) YIELD node AS tool, score
    WHERE @visible(tool)
    WITH tool, score LIMIT $pool
    RETURN collect({tool: tool, closeness: score}) AS nearest
  }
  CALL (clause, nearest) {
    UNWIND nearest AS near
    RETURN near.tool AS tool, near.closeness AS closeness, 0.0 AS bm25
    UNION ALL
    // A vector index can only be filtered after its cut. A filter that leaves too few takes exact cosines.
    WITH * WHERE $only <> {} AND size(nearest) < $pool
    CALL () {
      UNWIND keys($only.name) AS name
      MATCH (tool:ToolSchema {toolpath_key: $catalog + name})
      RETURN tool
      UNION ALL
      MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source)
      WHERE $only.name IS NULL AND ($only.source IS NULL OR $only.source[source.name])
      MATCH (source)-[:OFFERS]->(tool)
      RETURN tool
    }
    WITH * WHERE @visible(tool)
    RETURN tool, vector.similarity.cosine(tool.embedding, clause.vector) AS closeness, 0.0 AS bm25
    ORDER BY closeness DESC LIMIT $pool
    UNION ALL
    WITH * WHERE clause.lucene <> ''
    CALL db.index.fulltext.queryNodes($textIndex, clause.lucene, $textOptions) YIELD node AS tool, score
    WHERE @visible(tool)
    RETURN tool, null AS closeness, score AS bm25 LIMIT $pool
    UNION ALL
    UNWIND keys($boosts) + clause.names AS name
    MATCH (tool:ToolSchema {toolpath_key: $catalog + name})
    RETURN tool, null AS closeness, 0.0 AS bm25
  }
  WITH named, tool, max(closeness) AS closeness, max(bm25) AS bm25
  // The subquery keeps the planner from loading the vectors that the index has already scored.
  WITH named, tool, bm25, tool.subject_terms AS subject,
       2 * coalesce(closeness, COLLECT { RETURN vector.similarity.cosine(tool.embedding, clause.vector) }[0]) - 1 AS cosine
  WITH tool,
       $w.vector * CASE WHEN cosine > $baseline THEN (cosine - $baseline) / (1 - $baseline) ELSE 0.0 END AS vector,
       $w.keywords * bm25 / (bm25 + clause.saturation) AS keywords,
       $w.subject * size([term IN subject WHERE term IN clause.terms]) / (size(subject) + 0.5)
         + CASE WHEN subject[-1] IN clause.terms THEN $w.resource + $w.centrality * tool.centrality ELSE 0.0 END AS resource,
       coalesce(clause.actions[tool.action], 1.0) * CASE WHEN tool.deprecated THEN $w.deprecated ELSE 1.0 END
         * CASE WHEN named = [] OR tool.source IN named THEN 1.0 ELSE $w.other_source END AS action,
       CASE WHEN $boosts[tool.name] = 1 THEN 1.0 WHEN tool.name IN clause.names THEN $w.named
         ELSE coalesce($boosts[tool.name], 0.0) END AS boost
  WITH tool, {vector: vector, keywords: keywords, resource: resource, action: action, boost: boost} AS parts,
       boost + (1 - boost) * (vector + keywords + resource) * action AS fit
  ORDER BY fit DESC, tool.name
  WITH tool.source AS source, collect({tool: tool, parts: parts, fit: fit}) AS hits
  UNWIND range(0, size(hits) - 1) AS better
  WITH hits[better] AS hit, hits[better].fit * $w.same_source ^ better AS standing ORDER BY standing DESC, source
  WITH collect(hit {.*, standing: standing}) AS ranked
  RETURN ranked[..$limit] + [hit IN ranked[$limit..] WHERE hit.tool.name IN keys($boosts)] AS ranked
}
WITH collect({position: position, ranked: ranked}) AS lists, max(ranked[0].fit) AS best

// Each request of a prompt gets its share of the top, even one that fits less well than the others.
CALL (lists, best) {
  UNWIND lists AS list
  UNWIND range(0, size(list.ranked) - 1) AS rank
  WITH list.position AS clause, rank, list.ranked[rank] AS hit, list.ranked[0].fit AS top
  WHERE hit.fit > 0
  WITH hit {
    .*, clause: clause, rank: rank,
    score: $clauses[clause].share * best * (top / best) ^ $w.unfairness * hit.standing / top
  } AS hit
  ORDER BY hit.score DESC
  RETURN collect(hit) AS direct
}
WITH direct, [hit IN direct WHERE hit.rank < $seeds][..$w.most_seeds] AS seeds
CALL (direct, seeds) {
  UNWIND direct AS hit
  RETURN hit.tool AS tool, hit.score AS score, hit {.parts, .fit, .clause} AS match, null AS via
  UNION ALL
  // The best producers of each required input, and theirs in turn.
  UNWIND seeds AS seed
  WITH seed, seed.tool AS consumer
  MATCH (consumer)-[need:CONSUMES {required: true}]->(field) WHERE coalesce(need.confidence, 1.0) >= $w.least_need
  WITH field, collect({seed: seed, need: need})[0] AS first
  WITH field, first.seed AS seed, first.seed.tool AS consumer, first.need AS need
  WITH *, [(consumer)-[:CONSUMES]->(own) | own] AS taken,
       [(consumer)<-[ban:UNLINKED]-(other) WHERE coalesce(ban.parameter = need.parameter, true) | other] AS banned
  CALL (field, seed, consumer, need, taken, banned) {
    MATCH (field)<-[:MAPS_TO*0..1]-()<-[gives:PRODUCES]-(producer)
    WHERE coalesce(gives.confidence, 1.0) >= $w.least_gift AND producer.effect <> 'write' AND producer <> consumer
      AND @visible(producer)
    WITH producer, gives,
         coalesce(gives.confidence, 1.0) + CASE producer.action WHEN 'search' THEN $searchBonus ELSE 0.0 END
           + CASE WHEN gives.collection = need.collection THEN 0.05 ELSE 0.0 END - $w.per_key * producer.keys AS prior
    ORDER BY prior DESC LIMIT $w.producers
    WITH * WHERE all(name IN coalesce(need.scope, []) WHERE coalesce(name IN gives.scope, true)) AND NOT producer IN banned
    WITH producer, max(prior + $w.producer_fit * 2 * vector.similarity.cosine(producer.embedding, $clauses[seed.clause].vector)) AS merit
    ORDER BY merit DESC, producer.name
    WITH collect(producer) AS ranked
    // In "Nolan's movies" the name is another thing's, so the chain leads through that thing.
    RETURN ranked[..2] AS producers, CASE WHEN $indirect THEN [
      each IN ranked WHERE each.keys = 1 + size(coalesce(need.scope, []))
        AND NOT EXISTS { (each)-[:CONSUMES]->(field) } AND EXISTS {
          (each)-[:CONSUMES {required: true}]->(other)<-[:PRODUCES]-({action: 'search'})
          WHERE NOT other IN taken
        }
    ][..2] ELSE [] END AS bridges
  }
  UNWIND [rank IN range(0, size(producers) - 1) | {tool: producers[rank], share: $w.producer * $w.runner_up ^ rank}]
       + [rank IN range(0, size(bridges) - 1) | {tool: bridges[rank], share: $w.bridge * $w.runner_up ^ rank}] AS chosen
  WITH chosen.tool AS producer, seed.score * chosen.share * $w.later_seed ^ seed.rank AS score,
       {edge: 'PRODUCES', tool: consumer.name, field: field.name} AS via, taken
  CALL (producer, score, via, taken) {
    RETURN producer AS tool, score AS passed, via AS reason
    UNION ALL
    MATCH (producer)-[need:CONSUMES {required: true}]->(next)
    WHERE NOT next IN taken AND need.confidence >= $w.least_need
    CALL (producer, next) {
      WITH [(producer)<-[:UNLINKED]-(other) | other] AS banned
      MATCH (next)<-[gives:PRODUCES]-(tool)
      WHERE gives.confidence >= $w.least_gift AND tool.keys = 0 AND tool.effect = 'read' AND NOT tool IN banned
      RETURN tool ORDER BY gives.confidence + CASE tool.action WHEN 'search' THEN $searchBonus ELSE 0.0 END DESC, tool.name
      LIMIT 1
    }
    RETURN tool, score * $w.producer AS passed, {edge: 'PRODUCES', tool: producer.name, field: next.name} AS reason
  }
  RETURN tool, passed AS score, null AS match, reason AS via
  UNION ALL
  UNWIND seeds AS seed
  WITH seed, seed.tool AS consumer
  MATCH (consumer)<-[flow:FEEDS]-(tool:ToolSchema)
  WHERE (flow.evidence <> 'declared' OR tool.effect <> 'write') AND NOT EXISTS { (tool)-[:UNLINKED]->(consumer) }
  RETURN tool, seed.score * $w.producer AS score, null AS match,
         {edge: 'FEEDS', tool: consumer.name, field: flow.parameter} AS via
  UNION ALL
  UNWIND seeds AS seed
  WITH seed, seed.tool AS consumer
  MATCH chain = (consumer)-[:REQUIRES*1..6]->(tool:ToolSchema)
  WITH seed, consumer, tool, min(length(chain)) AS hops
  // Among those equally far away, the closer to the request comes first.
  WITH *, hops + 1 - vector.similarity.cosine(tool.embedding, $clauses[seed.clause].vector) AS distance
  RETURN tool, seed.score * $w.required ^ distance AS score, null AS match, {edge: 'REQUIRES', tool: consumer.name} AS via
  UNION ALL
  // Where results have no schema: the tools that a model can read an input from, and theirs in turn.
  UNWIND seeds AS seed
  WITH seed, seed.tool AS start
  MATCH chain = (start) (
    (consumer)-[advice:CONSULTS]->(adviser)
    WHERE @visible(adviser)
      AND NOT EXISTS { (adviser)-[ban:UNLINKED]->(consumer) WHERE coalesce(ban.parameter = advice.parameter, true) }
  ){1,2} (tool WHERE tool <> start)
  RETURN tool, seed.score * $w.adviser ^ length(chain) * $w.later_seed ^ seed.rank AS score, null AS match,
         {edge: 'CONSULTS', tool: consumer[-1].name, field: advice[-1].parameter} AS via
  UNION ALL
  // A small server's tools are mostly used together.
  UNWIND [seed IN seeds WHERE seed.rank = 0] AS seed
  WITH seed, seed.tool AS leader
  MATCH (leader)<-[:OFFERS]-(source:Source {kind: 'mcp'}) WHERE source.tools <= $w.small_server
  MATCH (source)-[:OFFERS]->(tool) WHERE tool <> leader
  WITH seed, leader, tool, vector.similarity.cosine(tool.embedding, $clauses[seed.clause].vector) AS closeness
  RETURN tool, seed.score * ($w.companion + $w.companion_fit * (closeness - 0.5)) AS score, null AS match,
         {edge: 'OFFERS', tool: leader.name} AS via
}
WITH * WHERE @visible(tool)
ORDER BY score DESC
WITH tool, max(score) AS score, collect(match) AS matches, collect(via) AS vias
ORDER BY score DESC, tool.name LIMIT $rows
// One record is cheaper for the driver than one for each hit.
WITH collect({
  tool: tool {.name, .source, .effect, .digest, .definition, .tokens, .headline_terms, .body_terms},
  score: score, matches: matches, vias: vias
}) AS hits
RETURN hits, @revision() AS revision
