"""Calls the tools of live MCP servers."""
