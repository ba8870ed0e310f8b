// An issue is within a repository.
UNWIND $rows AS row
MATCH (child:Resource {toolpath_key: $catalog + $source + '/' + row.name})
MATCH (parent:Resource {toolpath_key: $catalog + $source + '/' + row.parent})
CREATE (child)-[:WITHIN {inferred: true}]->(parent)
