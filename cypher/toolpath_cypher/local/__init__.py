"""A real Neo4j Community server, installed and run for the user."""
