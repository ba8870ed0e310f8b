// The route query. From each entity that a find names, it walks up to the parents whose keys its lists require. For
// every entity on the way it returns the access paths, each judged for soundness and the best first, and whether a route
// reaches its rows with no key in hand. Ties go to the tool nearest to the request's vector, or else to the called tool.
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
MATCH (goal) (@to_parent(step)){0,3} (entity)
WITH DISTINCT vector, entity
WHERE NOT entity.source + '/' + entity.name IN $fetched AND @known(entity)
MATCH (source:Source {toolpath_key: $catalog + entity.source})
RETURN entity {.source, .name, .facts, .doubts} AS entity, source.me AS me,
       [(entity)<-[:OF]-(field)-[:REFERS_TO]->(target) | {path: field.path, source: target.source, field: target.name}]
         AS foreign_keys,
       [(entity)-[:WITHIN]->(parent) | parent.source + '/' + parent.name] AS within,
       EXISTS {
         MATCH (entity) (@to_parent(up)){0,3} (top)<-[whole:RETURNS]-(list:ToolSchema {effect: 'read', keys: 0})
         WHERE whole.covers <> 'some' AND whole.as IS NULL AND @visible(list)
           AND NOT EXISTS { (:Source {me: list.name})-[:OFFERS]->(list) }
       } AS is_listed,
       COLLECT {
         WITH * WHERE coalesce(source.callable, true)
         @accesses(entity)
         // What is no route is only named in a refusal.
         WITH *, use <> 'none' OR tool.name = source.me AS is_usable
         RETURN {
           signature: CASE WHEN is_usable THEN @signature(tool) ELSE {tool: @stored(tool)} END,
           rows: rows {.at, .covers, .as, .evidence, .facts}, use: use
         } ORDER BY @route_cost(tool, rows),
           CASE WHEN is_usable THEN vector.similarity.cosine(tool.embedding, vector) END DESC, tool.name, rows.at
       } AS accesses,
       @revision() AS revision
ORDER BY entity.source, entity.name
