"""Tools that are written in Python."""
