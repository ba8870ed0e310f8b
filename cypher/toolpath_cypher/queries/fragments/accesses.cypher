// Gives each `tool` that may read an entity (1), the edge `rows` that says what it covers, and its `use` in a route:
// a `list` misses no row of what it lists, a `read` shows one row for its key, and `none` is no route at any cost.
MATCH (@1)<-[rows:RETURNS]-(tool)
WHERE tool.effect <> 'write' AND @visible(tool)
WITH *, CASE
  WHEN tool.effect <> 'read' OR coalesce(rows.covers, 'some') = 'some' THEN 'none'
  WHEN rows.covers = 'one' AND rows.as IS NULL AND EXISTS {
    (tool)-[own:CONSUMES {required: true}]->()-[:OF]->(@1) WHERE coalesce(own.confidence, 1.0) >= 0.6
  } THEN 'read'
  ELSE 'list'
END AS use
