// Edges of the map between fields, and between entities. A sync owns what is `inferred`.
UNWIND $rows AS row
CALL (row) {
  WITH * WHERE row.type <> 'WITHIN'
  MATCH (start:Field {toolpath_key: $catalog + row.from}), (end:Field {toolpath_key: $catalog + row.to}) RETURN start, end
  UNION ALL
  WITH * WHERE row.type = 'WITHIN'
  MATCH (start:Resource {toolpath_key: $catalog + row.from}), (end:Resource {toolpath_key: $catalog + row.to}) RETURN start, end
}
CREATE (start)-[edge:$(row.type)]->(end)
SET edge = row.edge, edge.inferred = true
