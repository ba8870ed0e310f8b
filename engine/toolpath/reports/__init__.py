"""Readiness and impact: what the map lets a plan reach, today and after an ingest."""
