"""Clients of the two servers, for their tests."""

import asyncio
import contextlib
import json
import logging

import httpx
from mcp import Client

from toolpath import McpServer
from toolpath.gateway.audit import AUDIT
from toolpath_ingest.readers.mcp import connect


class Agent:
    """Calls an MCP server's tools. `server` is one in this process, or an McpServer to reach."""

    def __init__(self, server):
        self._server = server

    def talk(self, work):
        async def session():
            async with connect(self._server) if isinstance(self._server, McpServer) else Client(self._server) as client:
                return await work(client)

        return asyncio.run(session())

    def tools(self):
        return {tool.name: tool for tool in self.talk(lambda client: client.list_tools()).tools}

    def raw(self, tool, /, **arguments):
        return self.talk(lambda client: client.call_tool(tool, arguments))

    def json(self, tool, /, **arguments):
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return json.loads(result.content[0].text)

    def error(self, tool, /, **arguments):
        result = self.raw(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def run_events(url, headers=None, **body):
    response = httpx.post(f"{url}/run", json=body, headers=headers, timeout=60)
    assert response.status_code == 200, response.text
    return [json.loads(line.removeprefix("data: ")) for line in response.text.splitlines() if line.startswith("data: ")]


@contextlib.contextmanager
def audit_lines():
    lines = []
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(json.loads(record.getMessage()))
    AUDIT.addHandler(handler)
    level = AUDIT.level
    AUDIT.setLevel(logging.INFO)
    try:
        yield lines
    finally:
        AUDIT.setLevel(level)
        AUDIT.removeHandler(handler)
