// How many entities the catalog has, up to a limit. Unlike `names` it sorts nothing, and so stops there.
MATCH (entity:Resource) WHERE entity.toolpath_key STARTS WITH $catalog AND @known(entity)
WITH entity LIMIT $limit
WITH count(entity) AS entities
RETURN entities, @revision() AS revision
