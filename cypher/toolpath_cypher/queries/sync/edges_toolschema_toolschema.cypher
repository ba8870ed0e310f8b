// Edges of the map, each from a ToolSchema to a ToolSchema.
@created_edges(ToolSchema, ToolSchema)
