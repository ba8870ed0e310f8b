// The sources that the caller may see, the largest first, each with the entities that most of its tools act on.
@permitted()
WITH tool.source AS source, tool.resource AS entity, count(*) AS tools
ORDER BY tools DESC, entity
WITH source, sum(tools) AS tools, [each IN collect(entity) WHERE each <> ''][..$entities] AS entities
MATCH (node:Source {toolpath_key: $catalog + source})
RETURN source AS name, node.title AS title, tools, entities ORDER BY tools DESC, name
