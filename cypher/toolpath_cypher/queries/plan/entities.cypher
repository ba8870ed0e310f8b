// Entities by their keys, or by a name within some sources, each with its foreign keys and its access paths.
// `closeness` is to the request's vector, or else to the called tool's. It only breaks ties between sound routes.
OPTIONAL MATCH (called:ToolSchema {toolpath_key: $catalog + $ask.called})
WITH coalesce($ask.vector, called.embedding) AS vector
CALL () {
  UNWIND $ask.keys AS key
  MATCH (entity:Resource {toolpath_key: $catalog + key})
  RETURN entity
  UNION
  UNWIND $ask.prefixes AS prefix
  MATCH (entity:Resource) WHERE entity.toolpath_key STARTS WITH $catalog + prefix
    AND any(name IN entity.names WHERE name IN $ask.names)
  RETURN entity
}
WITH * WHERE @known(entity)
MATCH (source:Source {toolpath_key: $catalog + entity.source})
RETURN entity {.source, .name, .facts, .doubts} AS entity, source.me AS me,
       [(entity)<-[:OF]-(field)-[:REFERS_TO]->(target) | {path: field.path, source: target.source, field: target.name}]
         AS foreign_keys,
       COLLECT {
         WITH * WHERE coalesce(source.callable, true)
         @routes(entity)
         WITH *, coalesce(@closeness(tool.embedding, vector), 0.0) AS closeness
         RETURN {
           signature: @signature(tool), rows: rows {.at, .covers, .as, .evidence, .facts}, hops: hops,
           closeness: closeness
         } ORDER BY hops, closeness DESC, tool.name, rows.at
       } AS accesses,
       @revision() AS revision
ORDER BY entity.source, entity.name
