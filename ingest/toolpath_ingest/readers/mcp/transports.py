"""The stdio and HTTP transports. Each explains a failure better than the SDK's error does."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from http import HTTPStatus
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

from toolpath_ingest.documents.limits import MAX_BYTES
from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.readers.mcp.logs import ErrorLog, secrets_of

# The SDK gives one error for every HTTP status. A task that sets a list here gets those of its own requests.
STATUSES: ContextVar[list[int]] = ContextVar("mcp_statuses")
# Callers share a session, so it keeps only the cookies of its handshake. A call's go in the jar that it sets here.
CALL_COOKIES: ContextVar[CookieJar] = ContextVar("mcp_call_cookies")

_LEGACY_SSE = (
    "it speaks the legacy HTTP+SSE transport, which Toolpath does not. "
    "Give its Streamable HTTP address, which often ends in /mcp."
)


class StdioTransport:
    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._log: ErrorLog | None = None
        self._outgoing: Any = None

    @property
    def is_lost(self) -> bool:
        """Whether the process has exited. The session then closes its end of the stream."""
        return self._outgoing is not None and not self._outgoing.statistics().open_send_streams

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        from mcp import StdioServerParameters, stdio_client

        server = self._server
        command, args, env = server.command or "", [*server.args], {**server.env}
        launch = StdioServerParameters(command=command, args=args, env=env, cwd=server.cwd)
        self._log = ErrorLog()
        with self._log.sink:
            async with stdio_client(launch, errlog=self._log.sink) as streams:
                self._outgoing = streams[1]
                yield streams

    def stderr(self) -> str:
        """Returns the end of the server's standard error, with its secrets masked."""
        return self._log.tail(secrets_of(self._server)) if self._log else ""


class HttpTransport:
    is_lost = False  # only a request can tell

    def __init__(self, server: McpServer) -> None:
        self._server, self._url = server, server.url or ""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        from mcp.client.streamable_http import streamable_http_client

        async with (
            self._client() as http,
            # One request's network error must not end the others' session.
            streamable_http_client(
                self._url, http_client=http, max_sse_event_size=MAX_BYTES, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    async def handshake_failure(self, statuses: list[int]) -> str | None:
        """Returns why the server refused the handshake, or None if no status says so."""
        if not statuses or statuses[-1] < 400:
            return None
        if statuses[-1] in (400, 404, 405) and await self._is_legacy_sse():
            return _LEGACY_SSE
        return answered(statuses[-1])

    async def _is_legacy_sse(self) -> bool:
        """Returns whether it answers a GET with a stream whose first event is `endpoint`, as HTTP+SSE servers do."""
        import anyio
        import httpx2

        with anyio.move_on_after(5), suppress(httpx2.HTTPError):
            async with self._client() as http, http.sse(self._url) as events:
                async for event in events:
                    return bool(event.event == "endpoint")
        return False

    def _client(self) -> Any:
        import httpx2

        session = CookieJar()

        async def add_cookies(request: httpx2.Request) -> None:
            cookies = httpx2.Cookies()
            for jar in (session, CALL_COOKIES.get(session)):
                cookies.update(jar)
            cookies.set_cookie_header(request)

        async def record_response(response: httpx2.Response) -> None:
            httpx2.Cookies(CALL_COOKIES.get(session)).extract_cookies(response)
            if response.request.method == "POST":
                STATUSES.get([]).append(response.status_code)

        # No limit on a read: each call has its own timeout.
        timeout, limits = httpx2.Timeout(30, read=None), httpx2.Limits(max_connections=None)
        return httpx2.AsyncClient(
            headers=dict(self._server.headers),
            auth=self._server.auth,
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            timeout=timeout,
            limits=limits,
            event_hooks={"request": [add_cookies], "response": [record_response]},
        )


def answered(status: int) -> str:
    """Returns the clause of an error message that reports an HTTP status."""
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    advice = " Give it valid credentials in its headers." if status in (401, 403) else ""
    return f"it answered {status} {phrase}".strip() + f".{advice}"
