// What a source's node remembers from one sync to the next.
MATCH (source:Source {toolpath_key: $catalog + $source})
RETURN source {.kind, .title, .origin, .digest, .order, .inferred, .observed, .probed, .stated,
               origins: coalesce(source.origins, [source.origin])} AS source
