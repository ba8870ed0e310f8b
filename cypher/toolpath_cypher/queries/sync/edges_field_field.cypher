// Edges of the map, each from a Field to a Field.
@created_edges(Field, Field)
