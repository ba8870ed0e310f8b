"""Saves a plan as a tool, expands a call of that tool to its steps, and exports a plan as Arazzo."""
