// One batch of a dump's nodes, all of one label.
UNWIND $rows AS row
CREATE (n:$($label))
SET n = row.properties
WITH n, row
CALL (n) {
  WITH * WHERE $label = 'ToolSchema'
  SET n:Tool_CATALOG_ID
  @marked(n)
}
CALL (n, row) {
  WITH * WHERE row.embedding IS NOT NULL
  CALL db.create.setNodeVectorProperty(n, 'embedding', row.embedding)
}
RETURN row.number AS number, elementId(n) AS id
