"""Clients of the two servers, for their tests."""

import asyncio
import contextlib
import json
import logging

import httpx
from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client
from mcp.types import ElicitResult

from toolpath import McpServer
from toolpath.gateway.audit import AUDIT
from toolpath_ingest.readers.mcp.client import connect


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


class Person:
    """An MCP client that asks its user, who gives these answers in turn. `mode` is `auto` (2026) or `legacy`."""

    def __init__(self, server, *answers, mode="auto", token=None):
        self.asked, self._answers, self._server, self._mode, self._token = [], list(answers), server, mode, token

    async def _answer(self, context, params):
        self.asked.append(params.message)
        answer = self._answers.pop(0)
        answer = answer() if callable(answer) else answer
        if answer in ("decline", "cancel"):
            return ElicitResult(action=answer)
        return ElicitResult(action="accept", content={} if answer is None else {"approve": answer})

    def says(self, tool, /, **arguments):
        return self._talk(lambda client: client.call_tool(tool, arguments)).content[0].text

    def step(self, tool, arguments, **answer):
        """One round of a call in the protocol of 2026."""
        return self._talk(lambda client: client.session.call_tool(tool, arguments, allow_input_required=True, **answer))

    def _talk(self, work):
        async def session():
            async with create_mcp_http_client(bearer(self._token)) as http:
                server = streamable_http_client(self._server, http_client=http) if self._token else self._server
                async with Client(server, mode=self._mode, elicitation_callback=self._answer) as client:
                    return await work(client)

        return asyncio.run(session())
