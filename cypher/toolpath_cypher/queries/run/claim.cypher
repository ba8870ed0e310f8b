// Lets one copy of a paused run make a write. MERGE locks the Catalog node, so of two at once only one creates.
MATCH (catalog:Catalog {toolpath_key: $catalog})
MERGE (catalog)-[:KEEPS]->(claim:RunClaim {id: $write})
ON CREATE SET claim.claimant = $claimant, claim.at = timestamp()
WITH catalog, claim.claimant = $claimant AS is_first
CALL (catalog) {
  WITH * WHERE COUNT { (catalog)-[:KEEPS]->() } > $limit
  MATCH (catalog)-[:KEEPS]->(old:RunClaim)
  WITH old ORDER BY old.at DESC SKIP $limit
  DETACH DELETE old
}
RETURN is_first
