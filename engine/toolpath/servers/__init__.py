"""The catalog as an MCP server and as an HTTP service."""

from toolpath.servers.http import create_app
from toolpath.servers.mcp import create_mcp_server

__all__ = ["create_app", "create_mcp_server"]
