// The route query's first step, which a search shares. Gives each `tool` that may read an entity (1), and the edge
// `rows` that says what it covers.
MATCH (@1)<-[rows:RETURNS]-(tool)
WHERE tool.effect <> 'write' AND @visible(tool)
