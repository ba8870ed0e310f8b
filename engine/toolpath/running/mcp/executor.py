"""Calls the tools of a live MCP server."""

import atexit
import contextlib
import json
import threading
from typing import Any, Self

import anyio
from anyio.from_thread import start_blocking_portal

from toolpath.running.executor import Executor
from toolpath_cypher.errors import RunError
from toolpath_ingest.documents.limits import FETCH_SECONDS
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.mcp import McpServer, cause_of, connect


class McpExecutor(Executor):
    """Connects on first use and keeps the session. `server` may be a URL or a command line."""

    def __init__(self, server: McpServer | str, *, timeout: float = 60.0) -> None:
        self._server = McpServer.parse(server) if isinstance(server, str) else server
        self._timeout = timeout
        self._stack = contextlib.ExitStack()
        self._session: Any = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._session = None
        with contextlib.suppress(Exception):  # a server that died cannot be closed cleanly
            self._stack.close()

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        from mcp import MCPError

        async def call(client: Any) -> Any:
            with anyio.fail_after(self._timeout):
                return await client.call_tool(tool.operation, arguments)

        try:
            portal, client = self._connected()
            result = portal.call(call, client)
        except Exception as error:  # noqa: BLE001 (the SDK raises its transports' errors, in groups)
            is_refusal = isinstance(error, MCPError) and "closed" not in str(error).lower()
            if is_refusal:
                raise RunError("api", "tool_error", f"{tool.name} failed: {error}") from None
            self.close()
            code = "timeout" if isinstance(error, TimeoutError) else "connection"
            raise RunError("request", code, f"The MCP server {self._server} failed: {cause_of(error)}") from None
        texts = [block.text for block in result.content if block.type == "text"]
        if result.is_error:
            raise RunError("api", "tool_error", f"{tool.name} failed: {' '.join(texts)[:600]}")
        if result.structured_content is not None:
            return result.structured_content
        values = [_decoded(text) for text in texts] or [
            block.model_dump(mode="json", by_alias=True) for block in result.content
        ]
        return values[0] if len(values) == 1 else values

    def _connected(self) -> Any:
        with self._lock:
            if self._session is None:
                portal = self._stack.enter_context(start_blocking_portal())
                self._session = (portal, self._stack.enter_context(portal.wrap_async_context_manager(self._open())))
                atexit.register(self.close)
            return self._session

    @contextlib.asynccontextmanager
    async def _open(self) -> Any:
        with anyio.fail_after(FETCH_SECONDS) as scope:
            async with connect(self._server) as client:
                scope.deadline = float("inf")
                yield client


def _decoded(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else text
    except (ValueError, RecursionError):
        return text
