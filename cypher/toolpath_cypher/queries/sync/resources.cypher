// A source's entities, and the other things that its tools act on.
UNWIND $rows AS row
MERGE (resource:Resource {toolpath_key: $catalog + row.key})
SET resource += row {.name, .caption, .names, .facts, .own_doubts, doubts: row.own_doubts, source: $source}
