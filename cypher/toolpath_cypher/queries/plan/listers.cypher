// The tools of a source that read and speak of a kind of thing. They serve where no edge leads to such things.
MATCH (:Source {toolpath_key: $catalog + $source})-[:OFFERS]->(lister:ToolSchema {effect: 'read'})
WHERE lister.body_terms CONTAINS $term AND @visible(lister)
WITH lister, @closeness(lister.embedding, $phrase) AS closeness
ORDER BY closeness DESC, lister.name
LIMIT $limit
RETURN @contract(lister) AS contract, [] AS offers, closeness, @revision() AS revision
