"""These tests were written after public bug reports about running tools."""

import asyncio
import contextlib

import pytest
from mcp import Client

from helpers import serving
from toolpath.servers import create_mcp_server


@pytest.fixture
def serve():
    """Serves an ASGI app on loopback, and returns its address."""
    with contextlib.ExitStack() as stack:
        yield lambda app: stack.enter_context(serving(app))


@pytest.fixture
def call_tool(catalog):
    """Makes one call through the MCP gateway, and returns (is_error, text)."""

    def call(executor, name, arguments):
        async def talk():
            async with Client(create_mcp_server(catalog, executor=executor, allow_writes=True)) as client:
                return await client.call_tool("call_tool", {"name": name, "arguments": arguments})

        result = asyncio.run(talk())
        return result.is_error, " ".join(block.text for block in result.content if block.type == "text")

    return call
