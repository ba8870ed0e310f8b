// The tools that are linked to a consumer directly, or unlinked from it.
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
CALL (consumer) {
  MATCH (consumer)<-[link:FEEDS|UNLINKED]-(producer) RETURN link, producer
  UNION ALL
  MATCH (consumer)-[link:CONSULTS]->(producer) RETURN link, producer
}
RETURN producer.name AS producer, link.parameter AS parameter, type(link) AS kind
