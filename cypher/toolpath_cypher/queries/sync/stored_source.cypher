// What a source's node remembers from one sync to the next.
MATCH (source:Source {toolpath_key: $catalog + $source})
RETURN source.kind AS kind, source.title AS title, source.origin AS origin, source.base AS base,
       source.order AS order, source.overlay AS overlay
