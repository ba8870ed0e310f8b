// What was observed of a source.
MATCH (source:Source {toolpath_key: $catalog + $source})
RETURN source.observed AS observed
