// The entities of a source, or with an empty prefix of the catalog, those with the most tools first.
MATCH (entity:Resource) WHERE entity.toolpath_key STARTS WITH $catalog + $prefix AND @known(entity)
RETURN entity.source + '/' + entity.name AS key, @revision() AS revision
ORDER BY COUNT { (entity)<-[:RETURNS]-() } + COUNT { (entity)<-[:OF]-()<-[:CONSUMES]-() } DESC, key
LIMIT $limit
