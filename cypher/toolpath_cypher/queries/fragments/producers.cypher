// Gives the `ways` to a field (3), and `producers`: the best few of their tools for a consumer's (1) input (2) and a
// request's vector (4) and words (5). They are judged and ordered as the route query does it, so the first is the
// lookup that a plan would use. None writes, is hidden or unlinked, or needs that field itself.
CALL (@3) {
  MATCH (@3)-[:OF]->(entity)
  @accesses(entity)
  WITH * WHERE use <> 'read' AND NOT (rows.covers = 'one' AND EXISTS { (tool)-[:CONSUMES {required: true}]->(@3) })
  // A named list serves only a request that names it.
  WITH *, use = 'list' AND all(word IN split(coalesce(rows.as, ''), '_') WHERE word IN @5 + '') AS isSound
  // A name goes to a search that needs no key, since a plan pushes it down. With no sound route, any search will do.
  WITH *, @route_cost(tool, rows) AS cost, $named AND tool.action = 'search' AS takesName
  RETURN collect({
    tool: tool, path: CASE rows.at WHEN '' THEN '' ELSE rows.at + '.' END + @3.path,
    cost: CASE WHEN isSound THEN [0] + cost[..2] + [NOT (takesName AND tool.keys = 0)] + cost[2..]
               ELSE [1, NOT takesName, tool.keys] END
  }) AS listed
}
CALL (@3, listed) {
  // A plain value has no access path, and nor has a key that results only mention.
  WITH * WHERE listed = []
  MATCH (@3)<-[:MAPS_TO*0..1]-()<-[gives:PRODUCES]-(tool)
  WITH tool, gives, coalesce(gives.confidence, 1.0) AS confidence WHERE confidence >= $limits.leastGift
  WITH * ORDER BY confidence DESC SKIP 0 // which keeps the planner from moving the dearer filter before the sort
  WITH * WHERE tool.effect <> 'write' AND @visible(tool) AND NOT EXISTS { (tool)-[:CONSUMES {required: true}]->(@3) }
  WITH * LIMIT $limits.gifts
  RETURN collect({tool: tool, path: gives.path, cost: [0, NOT ($named AND tool.action = 'search'), -confidence, tool.keys]}) AS given
}
WITH *, listed + given AS ways
CALL (@1, @2, @4, ways) {
  UNWIND ways AS way
  WITH way.tool AS tool, way WHERE tool <> @1 AND NOT @banned(tool, @1, @2.parameter, way.path)
  WITH tool, min(way.cost) AS cost
  WITH cost, collect(tool) AS tied ORDER BY cost LIMIT $limits.perKey
  UNWIND tied[..$limits.producers] AS tool
  // Reading a vector is slow, so only a tie does.
  WITH * ORDER BY cost, COLLECT { WITH * WHERE size(tied) > 1 RETURN vector.similarity.cosine(tool.embedding, @4) } DESC, tool.name
  LIMIT $limits.perKey
  RETURN collect(tool) AS producers
}
