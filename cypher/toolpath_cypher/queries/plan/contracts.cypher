// The contracts of the called tools, and the keys of the entities that their finds name.
UNWIND $names AS name
MATCH (tool:ToolSchema {toolpath_key: $catalog + name})
RETURN @contract(tool) AS contract,
       COLLECT {
         UNWIND $kinds AS kind
         MATCH (:Resource {toolpath_key: $catalog + tool.source + '/' + kind})<-[:OF]-(key:Field)
         WHERE EXISTS { (key)<-[gives:PRODUCES]-() WHERE coalesce(gives.confidence, 1.0) >= $sure }
         RETURN key {.name, .type} ORDER BY key.name
       } AS keys,
       @revision() AS revision
