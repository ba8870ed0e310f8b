// What a source's node remembers from one sync to the next.
MATCH (source:Source {toolpath_key: $catalog + $source})
RETURN source {.*, origins: coalesce(source.origins, [source.origin])} AS source
