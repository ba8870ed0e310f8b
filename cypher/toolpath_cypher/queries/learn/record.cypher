// Keeps one scrubbed trace, and lets the oldest go.
MATCH (catalog:Catalog {toolpath_key: $catalog})
CREATE (catalog)-[:KEEPS]->(trace:Trace)
SET trace = $trace, trace.at = timestamp()
WITH catalog, trace
CALL db.create.setNodeVectorProperty(trace, 'embedding', $embedding)
WITH catalog WHERE COUNT { (catalog)-[:KEEPS]->() } > $limit + 100
MATCH (catalog)-[:KEEPS]->(old:Trace)
WITH old ORDER BY old.at DESC SKIP $limit
DETACH DELETE old
