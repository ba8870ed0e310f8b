// Edges of the map, each from a Resource to a Resource.
@created_edges(Resource, Resource)
