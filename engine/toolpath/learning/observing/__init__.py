"""Learns from real calls what tools return and where their values go. Only names and types are stored."""
