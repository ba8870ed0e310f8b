// One step of a route: from an entity through a plain list of all its rows, to the parent whose key that list requires.
()<-[@1:RETURNS {covers: 'all'} WHERE @1.as IS NULL]-(:ToolSchema {effect: 'read'})
  -[:CONSUMES {required: true}]->()-[:OF]->()
