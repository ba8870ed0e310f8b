// A catalog's sources.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source:Source)
RETURN source.name AS name, source.kind AS kind, source.title AS title, source.origin AS origin,
       coalesce(source.origins, [source.origin]) AS origins, source.joins AS joins,
       COUNT { (source)-[:OFFERS]->() } AS tools, coalesce(source.rules, 0) AS rules
ORDER BY name
