"""The map as the planner reads it: entities, their fields and relations, and the tools that read them."""
