// What a source's node remembers from one sync to the next.
MATCH (source:Source {toolpath_key: $catalog + $source})
RETURN source.kind AS kind, source.title AS title, source.origin AS origin, source.digest AS digest,
       coalesce(source.origins, [source.origin]) AS origins, source.order AS order, source.overlay AS overlay
