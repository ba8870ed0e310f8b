"""Checks each request's host, origin, token and size."""

import hmac
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolpath.gateway.audit import RunAudit
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.fetch import is_loopback

BODY = "toolpath.body"  # the scope key of an accepted request's body
MAX_REQUEST_BYTES = 1024 * 1024
MAX_RUN_BYTES = 32 * MAX_REQUEST_BYTES  # a paused run's state holds its results
_PUBLIC_PATHS = ("/health", "/ready", "/metrics")  # they reveal nothing about the catalog


def is_public(scope: Scope) -> bool:
    if scope["type"] != "http":
        return True
    return scope["method"] == "GET" and (scope["path"] in _PUBLIC_PATHS or scope["path"].startswith("/sign-in/"))


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": "Refused", "message": message}, status, headers)


def audit_refusal(scope: Scope, caller: str | None = None) -> None:
    """Audits a refused request. `caller` is given if the token is valid, but lacks a scope or a view."""
    outcome = "refused/Token" if "authorization" in Headers(scope=scope) else "refused/NoToken"
    RunAudit(caller).line("", outcome, address=(scope.get("client") or [None])[0])


def check_address(host: str, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise InputError(f"Listening on {host} needs a token. Set TOOLPATH_TOKEN, or name callers in a --config file.")


class Guard:
    """The Host check stops DNS rebinding, and the Origin check stops a web page from posting to loopback."""

    def __init__(self, app: ASGIApp, token: str | None = None, allowed_hosts: Collection[str] = ()) -> None:
        self._app, self._token = app, token
        self._hosts = {host.lower() for host in allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if is_public(scope):
            return await self._app(scope, receive, send)
        if refused := self._refusal(scope):
            return await refused(scope, receive, send)
        limit = MAX_RUN_BYTES if scope["path"].endswith("/run") else MAX_REQUEST_BYTES
        body, more = bytearray(), True
        while more:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > limit:
                return await refusal(413, f"The request exceeds the limit of {limit:,} bytes.")(scope, receive, send)
        scope[BODY] = bytes(body)
        pending: list[Message] = [{"type": "http.request", "body": scope[BODY]}]

        async def replay() -> Message:
            return pending.pop() if pending else await receive()

        return await self._app(scope, replay, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if not self._is_allowed("//" + headers.get("host", "")):
            return refusal(421, "This host name is not allowed. Add it with --allow-host.")
        if "origin" in headers and not self._is_allowed(headers["origin"]):
            return refusal(403, "Requests from this origin are not allowed.")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if self._token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(token.encode(), self._token.encode())
        ):
            audit_refusal(scope)
            return refusal(401, "Send the token as `Authorization: Bearer ...`.", {"WWW-Authenticate": "Bearer"})
        return None

    def _is_allowed(self, url: str) -> bool:
        try:
            host = urlsplit(url).hostname or ""
        except ValueError:
            return False
        return is_loopback(host) or host in self._hosts
