"""Saved plans: a plan as a tool, that tool as its steps again, and a plan as an Arazzo workflow."""
