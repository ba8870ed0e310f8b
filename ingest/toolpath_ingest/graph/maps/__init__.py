"""A source's map: its layers of facts, how they merge, and the file that states them."""
