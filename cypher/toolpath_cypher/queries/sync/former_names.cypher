// The names that a source's tools once had.
MATCH (:Catalog {toolpath_key: $catalog})-[former:RENAMED]->(tool {source: $source})
RETURN former.name AS former, tool.name AS name
