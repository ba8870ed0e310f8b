"""Has a language model write the map file."""
