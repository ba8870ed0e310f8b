// Creates an edge for each row, from a node of one label (1) to a node of another (2). A sync owns what is `inferred`.
UNWIND $rows AS row
MATCH (start:@1 {toolpath_key: $catalog + row.from})
MATCH (end:@2 {toolpath_key: $catalog + row.to})
CREATE (start)-[edge:$(row.type)]->(end)
SET edge = row.edge, edge.inferred = true
