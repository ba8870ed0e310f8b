"""Checks tool calls, and repairs them through the graph."""
