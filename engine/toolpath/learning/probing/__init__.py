"""Checks a map against the running API, with reads only."""
