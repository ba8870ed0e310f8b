// The route query. Gives each `tool` that may read an entity (1), the edge `rows` that says what it covers, and `hops`:
// the fewest lookups that lead from a list which needs no key, down through whole lists of parents, to this tool.
// `hops` is null where no such route exists, so that the tool's keys must be in hand.
@accesses(@1)
CALL (tool) {
  OPTIONAL MATCH (tool)
    ((:ToolSchema)-[:CONSUMES {required: true}]->(:Field)-[:OF]->(:Resource)
       <-[parents:RETURNS WHERE parents.covers = 'all' AND parents.as IS NULL]-(lister:ToolSchema {effect: 'read'})){0,3}
    (:ToolSchema {keys: 0})
  WHERE all(each IN lister WHERE @visible(each))
  RETURN min(size(parents)) AS hops
}
