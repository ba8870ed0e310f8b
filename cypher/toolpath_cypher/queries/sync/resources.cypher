// The things that a source's tools act on.
UNWIND $rows AS row
MERGE (resource:Resource {toolpath_key: $catalog + $source + '/' + row.name})
SET resource.name = row.name, resource.source = $source
@captioned(resource)
WITH resource
MATCH (resource)-[old:WITHIN {inferred: true}]->()
DELETE old
