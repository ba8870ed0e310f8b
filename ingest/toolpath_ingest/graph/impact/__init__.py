"""What a new version of a source would change and break. Nothing here writes."""
