// The stated joins of a source that was removed.
MATCH (:Catalog {toolpath_key: $catalog})-[:KEEPS]->(retired:RetiredSource {name: $source})
RETURN retired.stated AS stated
