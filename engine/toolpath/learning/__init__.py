"""Learns about APIs after their ingest: by probing, studying, observing calls, and drawing lessons from runs."""
