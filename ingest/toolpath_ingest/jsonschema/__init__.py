"""Schemas, cleaned on the way in and fitted to each provider on the way out."""
