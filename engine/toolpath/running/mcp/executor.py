"""Calls the tools of a live MCP server."""

import atexit
import json
import logging
import threading
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from toolpath.running.executor import Executor, cookie_jar, in_doubt, refusal
from toolpath.running.mcp.connection import Connection, ToolCall
from toolpath.running.mcp.relay import RELAY, Relay
from toolpath_cypher.errors import RunError
from toolpath_ingest.jsonschema.numbers import with_integers
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.mcp.client import HandshakeError
from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.readers.mcp.logs import secrets_of
from toolpath_ingest.readers.mcp.transports import answered
from toolpath_ingest.text.secrets import masked

if TYPE_CHECKING:
    from mcp import MCPError
    from mcp.types import CallToolResult

logger = logging.getLogger(__name__)


class McpExecutor(Executor):
    """Calls an MCP server over stdio or Streamable HTTP, in one shared session. `server` may be a URL or a command.

    - It connects on first use. If the connection is lost, calls in flight fail and the next one reconnects.
    - A call is cancelled after `timeout` seconds with no result or progress, and after `max_timeout` in any case. A
      tool that must run as a task has `max_timeout`. Time spent on an elicitation does not count towards `timeout`.
    - The result is the `structuredContent`, or else the content blocks with JSON text decoded. It is not validated
      against `outputSchema`. A tool's own error has the code `tool_error`.
    - To receive progress and elicitations, make the calls inside `toolpath.running.mcp.relay.relaying(...)`.
    """

    def __init__(self, server: McpServer | str, *, timeout: float = 60.0, max_timeout: float = 3600.0) -> None:
        self._server = McpServer.parse(server) if isinstance(server, str) else server
        self._timeout = timeout
        self._max_timeout = max(timeout, max_timeout)
        self._connection: Connection | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        relay = RELAY.get() or Relay()
        relay.content = []
        result = self._call(tool, with_integers(arguments, tool.parameters), relay)
        if result.is_error:
            text, relay.content = _error_in(result)
            raise self._tool_error(tool, text)
        value, relay.content = _value_of(result)
        return value

    def _call(self, tool: ToolSchema, given: Json, relay: Relay, stale: Connection | None = None) -> "CallToolResult":
        from mcp import MCPError

        connection = self._connected(stale, relay)
        as_task = bool((tool.metadata.mcp or {}).get("needsTask"))
        timeout = self._max_timeout if as_task else self._timeout  # a task is silent for as long as it works
        cookies = cookie_jar(tool.source, dict(self._server.headers))
        call = ToolCall(tool.source, tool.operation, given, timeout, self._max_timeout, relay, cookies, as_task)
        try:
            return connection.call(call)
        except TimeoutError as error:
            message = f"{tool.name} was cancelled: the MCP server {self._server} gave {error}."
            raise RunError("request", "timeout", in_doubt(message, tool)) from None
        except ValidationError:
            message = f"The MCP server {self._server} answered {tool.name} with something that is no tool result."
            raise RunError("api", "invalid_response", in_doubt(message, tool)) from None
        except MCPError as error:
            status = call.statuses[-1] if call.statuses else None
            if _is_unknown_session(error, status) and call.has_begun:
                raise self._lost(tool, error, connection) from None
            if _is_unknown_session(error, status) and stale is None:  # the call was not made, so it is safe to repeat
                return self._call(tool, given, relay, stale=connection)
            raise self._failure(tool, error, status, connection) from None
        except (RuntimeError, CancelledError) as error:  # another thread closed the session
            if not connection.is_lost:
                raise
            raise self._lost(tool, error, connection) from None

    def _connected(self, stale: Connection | None, relay: Relay) -> Connection:
        with self._lock:
            if self._connection and self._server.command:
                self._connection.settle()
            if self._connection and (self._connection is stale or self._connection.is_lost):
                logger.info("The session with the MCP server %s was lost. Opening another.", self._server)
                self._connection.close()
                self._connection = None
            if self._connection is None:
                self._connection = self._open(relay)
                atexit.unregister(self.close)
                atexit.register(self.close)
            return self._connection

    def _open(self, relay: Relay) -> Connection:
        try:
            return Connection(self._server, takes_questions=relay.on_question is not None)
        except HandshakeError as error:
            message = f"Cannot connect to the MCP server {self._server}: {error}"
            if error.status in (401, 403, 429):
                raise refusal(error.status, message) from None
            raise RunError("request", "connection", message) from None

    def _failure(self, tool: ToolSchema, error: "MCPError", status: int | None, connection: Connection) -> RunError:
        from mcp.shared.exceptions import ConnectionClosedError

        if isinstance(error, ConnectionClosedError):
            return self._lost(tool, error, connection)
        text = error.message if error.data is None else f"{error.message} {json.dumps(error.data, ensure_ascii=False)}"
        if status is None or (status < 500 and status not in (401, 403, 429)):
            return self._tool_error(tool, f"{text} (MCP error {error.code})")
        message = f"The MCP server {self._server} failed on {tool.name}: {answered(status)} {self._masked(text)}"
        return refusal(status, in_doubt(message, tool) if status >= 500 else message)

    def _lost(self, tool: ToolSchema, error: Exception, connection: Connection) -> RunError:
        import httpx2

        message = f"The connection to the MCP server {self._server} was lost"
        was_sent = not isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
        message = in_doubt(f"{message}.", tool) if was_sent else f"{message} before the call."
        return RunError("request", "connection", f"{message} {connection.why_lost(error)}")

    def _tool_error(self, tool: ToolSchema, text: str) -> RunError:
        return RunError("api", "tool_error", f"{tool.name} failed: {self._masked(text)}")

    def _masked(self, text: str) -> str:
        return masked(text, secrets_of(self._server))


def _is_unknown_session(error: "MCPError", status: int | None) -> bool:
    """Returns whether the server forgot the session. The specification asks for a 404, but many answer 400."""
    from mcp.shared.exceptions import SessionNotFoundError

    message = error.message.lower()
    is_in_message = "session id" in message or "server not initialized" in message
    return isinstance(error, SessionNotFoundError) or (status == 400 and is_in_message)


def _value_of(result: "CallToolResult") -> tuple[Any, list[Json]]:
    """Returns the structured content, or else every block in order; and the blocks that this value leaves out."""
    blocks = _blocks(result)
    if (structured := result.structured_content) is not None:
        return structured, [block for block in blocks if not _repeats(block, structured)]
    values = [_decoded(block["text"]) if block["type"] == "text" else block for block in blocks]
    return values[0] if len(values) == 1 else values, []


def _error_in(result: "CallToolResult") -> tuple[str, list[Json]]:
    """Returns a failed call's text and data as one message, and its other blocks."""
    blocks = _blocks(result)
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    texts += [block["resource"]["text"] for block in blocks if "text" in block.get("resource", ())]
    structured = result.structured_content
    if structured is not None and structured not in map(_decoded, texts):
        texts.append(json.dumps(structured, ensure_ascii=False))
    others = [block for block in blocks if block["type"] != "text" and "text" not in block.get("resource", ())]
    return "\n".join(texts) or "It gave no reason.", others


def _blocks(result: "CallToolResult") -> list[Json]:
    return [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in result.content]


def _repeats(block: Json, structured: Any) -> bool:
    """Returns whether a text block repeats the structured content, or an item that the Python SDK wrapped in it."""
    if block["type"] != "text":
        return False
    copies = [structured]
    if isinstance(structured, dict) and len(structured) == 1:
        (inner,) = structured.values()
        copies += [inner, *inner] if isinstance(inner, list) else [inner]
    return block["text"] in copies or _decoded(block["text"], scalars=True) in copies


def _decoded(text: str, *, scalars: bool = False) -> Any:
    try:
        return json.loads(text) if scalars or text.lstrip()[:1] in ("{", "[") else text
    except (ValueError, RecursionError):
        return text
