// Gives the `ways` to a field (3), and `producers`: the best few of their tools for a consumer's (1) input (2) and a
// request's vector (4) and words (5). They only read, are visible and not unlinked, and do not need that field.
// Each cut spares the next, dearer reading. `SKIP 0` keeps the planner from moving a filter before its sort.
CALL (@3) {
  // A key comes from its entity's access paths, but for the reads of one row by its key.
  // A named list serves only a request that names it.
  MATCH (@3)-[:OF]->(entity)
  @accesses(entity)
  WITH entity, tool, rows, rows.covers AS covers
  WHERE covers <> 'one' OR NOT EXISTS { (tool)-[:CONSUMES {required: true}]->()-[:OF]->(entity) }
  WITH tool, rows, covers <> 'some' AND all(word IN split(coalesce(rows.as, ''), '_') WHERE word IN @5 + '') AS serves
  RETURN collect({
    tool: tool, path: CASE rows.at WHEN '' THEN '' ELSE rows.at + '.' END + @3.path,
    confidence: CASE WHEN serves THEN 1.0 ELSE $shares.partial END
  }) AS listed
}
CALL (@3, listed) {
  // A plain value has none, and nor has a key that results only mention.
  WITH * WHERE listed = []
  MATCH (@3)<-[:MAPS_TO*0..1]-()<-[gives:PRODUCES]-(tool)
  WITH tool, gives, coalesce(gives.confidence, 1.0) AS confidence WHERE confidence >= $limits.leastGift
  WITH * ORDER BY confidence DESC SKIP 0
  WITH * WHERE tool.effect <> 'write' AND @visible(tool) AND NOT EXISTS { (tool)-[:CONSUMES {required: true}]->(@3) }
  WITH * LIMIT $limits.gifts
  RETURN collect({tool: tool, path: gives.path, confidence: confidence}) AS given
}
WITH *, listed + given AS ways
CALL (@1, @2, @3, @4, ways) {
  UNWIND ways AS way
  WITH way.tool AS tool, way WHERE tool <> @1
  WITH tool, way, way.confidence - $shares.perKey * tool.keys
         + CASE WHEN $named AND tool.action = 'search' THEN $shares.searchBonus ELSE 0.0 END AS prior
  ORDER BY prior DESC LIMIT $limits.producers
  WITH * ORDER BY prior + $shares.producerFit * @closeness(tool.embedding, @4) DESC, tool.name SKIP 0
  WITH * WHERE NOT @banned(tool, @1, @2.parameter, way.path)
  WITH DISTINCT tool LIMIT $limits.perKey
  RETURN collect(tool) AS producers
}
