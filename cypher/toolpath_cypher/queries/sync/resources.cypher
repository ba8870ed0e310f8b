// A source's entities, and the other things that its tools act on.
UNWIND $rows AS row
MERGE (resource:Resource {toolpath_key: $catalog + $source + '/' + row.name})
SET resource += row {.*, doubts: row.own_doubts, source: $source}
