"""A gateway for many callers, set up by one file."""
