"""Reads calls from whatever a model or a framework wrote."""
