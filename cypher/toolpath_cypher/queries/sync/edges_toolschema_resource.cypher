// Edges of the map, each from a ToolSchema to a Resource.
@created_edges(ToolSchema, Resource)
