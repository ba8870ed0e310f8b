"""Derives the nodes and edges of a source from its map, as the rows that the sync queries write."""
