"""The lowest layer: errors, queries, the driver wrapper and the local server. Not public."""
