// Whether the map describes an entity (1), and the caller may see a tool that returns or takes it.
(@1.facts IS NOT NULL AND ($only = {}
  OR EXISTS { (@1)<-[:RETURNS]-(related) WHERE @visible(related) }
  OR EXISTS { (@1)<-[:OF]-()<-[:CONSUMES]-(related) WHERE @visible(related) }))
