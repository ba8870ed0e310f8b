// The words for each of some entities: its own name and those in the map's `also`, in canonical form.
UNWIND $keys AS key
MATCH (entity:Resource {toolpath_key: $catalog + key})
RETURN key, coalesce(entity.names, []) AS names, @revision() AS revision
