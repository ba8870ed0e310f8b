// Whether the map describes an entity (1), and the caller may see a tool that returns or takes it.
(@1.facts IS NOT NULL AND ($only = {}
  OR EXISTS { (@1)<-[:RETURNS]-(teller) WHERE @visible(teller) }
  OR EXISTS { (@1)<-[:OF]-()<-[:CONSUMES]-(teller) WHERE @visible(teller) }))
