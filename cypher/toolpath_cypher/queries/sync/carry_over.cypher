// Moves the edges that people made from a field to those that took its place. An edge that brings a value to the
// field follows its inputs, and one that takes a value from it follows its outputs.
WITH $row AS row, $catalog + $source + '/' AS prefix
MATCH (old:Field {toolpath_key: prefix + row.name})
CALL (row, old, prefix) {
  MATCH (giver)-[edge:PRODUCES|MAPS_TO]->(old) WHERE edge.inferred IS NULL AND row.taken_as <> []
  CALL (row, giver, edge, prefix) {
    UNWIND row.taken_as AS name
    MATCH (new:Field {toolpath_key: prefix + name}) WHERE new <> giver
      AND NOT EXISTS { (giver)-[same:PRODUCES|MAPS_TO]->(new) WHERE properties(same) = properties(edge) }
    CREATE (giver)-[copy:$(type(edge))]->(new)
    SET copy = properties(edge)
  }
  DELETE edge
}
CALL (row, old, prefix) {
  MATCH (old)-[edge:MAPS_TO]->(wanted) WHERE edge.inferred IS NULL AND row.given_as <> []
  CALL (row, wanted, edge, prefix) {
    UNWIND row.given_as AS name
    MATCH (new:Field {toolpath_key: prefix + name}) WHERE new <> wanted
      AND NOT EXISTS { (new)-[same:MAPS_TO]->(wanted) WHERE properties(same) = properties(edge) }
    CREATE (new)-[copy:MAPS_TO]->(wanted)
    SET copy = properties(edge)
  }
  DELETE edge
}
CALL (row, old, prefix) {
  MATCH (consumer)-[edge:CONSUMES]->(old) WHERE edge.inferred IS NULL AND row.given_as <> []
  MATCH (new:Field {toolpath_key: prefix + row.given_as[0]})
  CREATE (consumer)-[copy:CONSUMES]->(new)
  SET copy = properties(edge)
  DELETE edge
}
