// Edges of the map, each from a ToolSchema to a Field.
@created_edges(ToolSchema, Field)
