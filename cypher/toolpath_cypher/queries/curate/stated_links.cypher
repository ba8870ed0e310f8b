// The stated links to a source's tools. Either end may be a retired tool.
// Such edges are few, so they are found by their types, and no tool without one is read.
CALL () {
  MATCH (producer)-[link:FEEDS|UNLINKED]->(consumer) RETURN link, producer, consumer
  UNION ALL
  MATCH (consumer)-[link:REQUIRES]->(producer) RETURN link, producer, consumer
}
WITH * WHERE link.inferred IS NULL AND NOT coalesce(link.evidence, '') IN ['observed', 'trace', 'declared']
  AND consumer.source = $source AND all(tool IN [producer, consumer]
    WHERE tool:ToolSchema|RetiredTool AND tool.toolpath_key STARTS WITH $catalog)
RETURN elementId(link) AS id, producer.name AS producer, consumer.name AS consumer, link.path AS path,
       link.parameter AS parameter, type(link) = 'UNLINKED' AS unlink
