// Outputs that may feed an input of another name.
UNWIND $rows AS row
MATCH (offered:Field {toolpath_key: $catalog + $source + '/' + row.offered})
MATCH (wanted:Field {toolpath_key: $catalog + $source + '/' + row.wanted})
CREATE (offered)-[:MAPS_TO {score: row.score, evidence: 'embedding', inferred: true}]->(wanted)
