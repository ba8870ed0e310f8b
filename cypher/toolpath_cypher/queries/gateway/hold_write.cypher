// Keeps a write that waits for a person, unless its caller has too many waiting. Old records go first.
MATCH (catalog:Catalog {toolpath_key: $catalog})
CALL (catalog) {
  MATCH (catalog)-[:KEEPS]->(old:WaitingWrite) WHERE old.expires + $kept < timestamp()
  DETACH DELETE old
}
WITH catalog
WHERE COUNT {
  (catalog)-[:KEEPS]->(other:WaitingWrite {caller: $write.caller, status: 'waiting'}) WHERE other.expires > timestamp()
} < $limit
CREATE (catalog)-[:KEEPS]->(write:WaitingWrite)
SET write = $write, write.status = 'waiting', write.expires = timestamp() + $wait
RETURN write.expires AS expires
