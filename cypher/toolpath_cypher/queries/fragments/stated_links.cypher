// Gives each `link` that people made from a `producer` to a `consumer` of one source. Either may be retired.
MATCH (:Catalog {toolpath_key: $catalog})-[:HAS|OFFERS|KEEPS*1..2]->(consumer:ToolSchema|RetiredTool {source: $source})
CALL (consumer) {
  MATCH (consumer)<-[link:FEEDS|UNLINKED]-(producer:ToolSchema|RetiredTool) RETURN link, producer
  UNION ALL
  MATCH (consumer)-[link:REQUIRES]->(producer:ToolSchema|RetiredTool) RETURN link, producer
}
WITH * WHERE link.inferred IS NULL AND NOT coalesce(link.evidence, '') IN ['observed', 'trace', 'declared']
