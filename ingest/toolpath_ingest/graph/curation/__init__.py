"""Shows the map of a stored source, and edits its stated facts: by a map file, or one at a time."""
