"""A whole call: which find goes into which argument, and where a missing value comes from."""
