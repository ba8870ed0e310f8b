"""Calls OpenAPI operations."""
