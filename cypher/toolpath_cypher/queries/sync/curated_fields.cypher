// The fields of a source that have an edge which people made, with the inputs and outputs that they stand for.
MATCH (field:Field) WHERE field.toolpath_key STARTS WITH $catalog + $source + '/'
  AND EXISTS { (field)-[edge:PRODUCES|CONSUMES|MAPS_TO]-() WHERE edge.inferred IS NULL }
RETURN field.name AS name,
       [(field)<-[need:CONSUMES {inferred: true}]-(tool) | [tool.name, coalesce(need.place, need.parameter)]] AS inputs,
       [(field)<-[gives:PRODUCES {inferred: true}]-(tool) | [tool.name, gives.path]] AS outputs
