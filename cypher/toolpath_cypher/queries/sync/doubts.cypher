// Sets the doubts of entities.
UNWIND $rows AS row
MATCH (resource:Resource {toolpath_key: $catalog + row.key})
SET resource.doubts = row.doubts
