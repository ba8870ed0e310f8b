// What a caller may see, source by source, with the things that most of its tools act on.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source:Source)-[:OFFERS]->(tool:ToolSchema)
WHERE @visible(tool)
WITH source, tool.resource AS resource, count(*) AS tools,
     collect(CASE WHEN tool.effect = 'read' AND @basis(tool) = 'guessed' THEN tool.name END) AS guessed
ORDER BY tools DESC, resource
WITH source, sum(tools) AS tools, collect(nullIf(resource, '')) AS resources, collect(guessed) AS guessed
RETURN source.name AS source, source.title AS title, tools, resources[..$resources] AS resources,
       reduce(names = [], some IN guessed | names + some) AS guessed_reads, @revision() AS revision
ORDER BY tools DESC, source
