// The tools of a source that return or take a field, or any field of an entity, in the document's order.
MATCH (source:Source {toolpath_key: $catalog + $source})
WITH source, COLLECT {
  MATCH (field:Field) WHERE field.toolpath_key = $catalog + $key OR field.toolpath_key STARTS WITH $catalog + $key + '.'
  MATCH (field)<-[edge:PRODUCES|CONSUMES]-(tool {source: $source}) WHERE coalesce(edge.rank, 0) = 0
  RETURN [type(edge), tool.name]
} AS uses
RETURN [name IN source.order WHERE ['PRODUCES', name] IN uses] AS producers,
       [name IN source.order WHERE ['CONSUMES', name] IN uses] AS consumers
