"""Sources become tools, tools get contracts and embeddings, and all of it goes into the graph."""
