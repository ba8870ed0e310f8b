// The route query. From each entity that a find names, it walks up through the lists that hold all of its rows, to the
// parents whose keys those lists require. It returns every entity on such a route with its foreign keys and its access
// paths, the cheapest first. `closeness` is to the request's vector, or else to the called tool's.
OPTIONAL MATCH (called:ToolSchema {toolpath_key: $catalog + $called})
WITH coalesce($vector, called.embedding) AS vector
CALL () {
  UNWIND $keys AS key
  MATCH (goal:Resource {toolpath_key: $catalog + key})
  RETURN goal
  UNION
  UNWIND $prefixes AS prefix
  MATCH (goal:Resource) WHERE goal.toolpath_key STARTS WITH $catalog + prefix
    AND any(name IN goal.names WHERE name IN $names)
  RETURN goal
  UNION
  UNWIND $me AS name
  MATCH (source:Source {toolpath_key: $catalog + name})
  MATCH (:ToolSchema {toolpath_key: $catalog + source.me})-[:RETURNS]->(goal)
  RETURN goal
}
MATCH (goal)
  (()<-[whole:RETURNS {covers: 'all'} WHERE whole.as IS NULL]-(:ToolSchema {effect: 'read'})
     -[:CONSUMES {required: true}]->()-[:OF]->()){0,3}
  (entity)
WITH DISTINCT vector, entity
WHERE NOT entity.source + '/' + entity.name IN $fetched AND @known(entity)
MATCH (source:Source {toolpath_key: $catalog + entity.source})
RETURN entity {.source, .name, .facts, .doubts} AS entity, source.me AS me,
       [(entity)<-[:OF]-(field)-[:REFERS_TO]->(target) | {path: field.path, source: target.source, field: target.name}]
         AS foreign_keys,
       COLLECT {
         WITH * WHERE coalesce(source.callable, true)
         @accesses(entity)
         // A list that covers only some is no route. It is only named in a refusal.
         WITH *, rows.covers <> 'some' OR tool.name = source.me AS is_usable
         WITH *, CASE WHEN is_usable THEN coalesce(@closeness(tool.embedding, vector), 0.0) ELSE 0.0 END AS closeness
         RETURN {
           signature: CASE WHEN is_usable THEN @signature(tool) ELSE {tool: @stored(tool)} END,
           rows: rows {.at, .covers, .as, .evidence, .facts}, closeness: closeness
         } ORDER BY tool.keys, closeness DESC, tool.name, rows.at
       } AS accesses,
       @revision() AS revision
ORDER BY entity.source, entity.name
