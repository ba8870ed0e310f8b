"""The first pass: each name in a find is bound to the map, or is refused with a suggestion."""
