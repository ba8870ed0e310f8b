// Every visible `tool` of a restricted caller, reached by the narrowest way: names, else tags, else sources.
// $tagged finds a tag's tools in the full-text index. It is null for a source that was stored without its tags there.
CALL () {
  UNWIND keys($only.name) AS name
  MATCH (tool:ToolSchema {toolpath_key: $catalog + name})
  RETURN tool
  UNION ALL
  WITH 1 AS once WHERE $only.name IS NULL AND $tagged IS NOT NULL
  CALL db.index.fulltext.queryNodes($textIndex, $tagged) YIELD node AS tool
  RETURN tool
  UNION ALL
  WITH 1 AS once WHERE $only.name IS NULL AND $tagged IS NULL
  MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source)
  WHERE $only.source IS NULL OR $only.source[source.name]
  MATCH (source)-[:OFFERS]->(tool)
  RETURN tool
}
WITH * WHERE @visible(tool)
