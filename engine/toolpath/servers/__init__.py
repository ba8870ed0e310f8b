"""The catalog as an MCP server and as an HTTP service, for one caller or for a team."""

from toolpath.gateway.team.team import Team
from toolpath.servers.http import create_app
from toolpath.servers.mcp import create_mcp_app, create_mcp_server

__all__ = ["Team", "create_app", "create_mcp_app", "create_mcp_server"]
