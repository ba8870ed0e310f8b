// A source's entities, and the other things that its tools act on.
MATCH (resource:Resource) WHERE resource.toolpath_key STARTS WITH $catalog + $source + '/'
RETURN $source + '/' + resource.name AS key, resource.facts AS facts, resource.names AS names,
       resource.own_doubts AS own_doubts
