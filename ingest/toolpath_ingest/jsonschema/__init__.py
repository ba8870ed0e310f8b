"""Normalizes JSON Schemas, and derives them from sample values."""
