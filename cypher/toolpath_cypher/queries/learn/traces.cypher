// A catalog's traces, oldest first.
MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(trace:Trace)
RETURN trace {.*} AS trace ORDER BY trace.at, trace.id
