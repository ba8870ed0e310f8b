// The source that was stored from exactly these bytes, if nobody has deleted its tools or edges since.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source:Source {origin: $origin, digest: $digest})
WHERE coalesce($name, source.name) = source.name
  AND source.tools = COUNT { (source)-[:OFFERS]->() }
  AND source.edges = COUNT { (source)-[:OFFERS]->()-[{inferred: true}]->() }
RETURN source.name AS name, source.tools AS tools
ORDER BY name LIMIT 1
