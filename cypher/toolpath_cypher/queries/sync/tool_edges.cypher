// Edges of the map between tools.
UNWIND $rows AS row
MATCH (start:ToolSchema {toolpath_key: $catalog + row.from}), (end:ToolSchema {toolpath_key: $catalog + row.to})
CREATE (start)-[edge:$(row.type)]->(end)
SET edge = row.edge, edge.inferred = true
