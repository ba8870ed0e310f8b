// An entity with its tools, fields and parent.
MATCH (entity:Resource {toolpath_key: $catalog + $entity})
RETURN [p = (entity)<-[:ACTS_ON]-() | p][..20] AS tools, [p = (entity)<-[:OF]-() | p][..5] AS fields,
  [p = (entity)-[:WITHIN]->() | p] AS parent
