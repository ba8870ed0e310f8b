"""How ready a source is for agents."""
