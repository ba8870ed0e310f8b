"""Calls OpenAPI operations over HTTP."""

import contextlib
import email.utils
import json
import os
import ssl
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, Self
from urllib.parse import quote, urljoin

import httpx

from toolpath.running.executor import Executor, Page
from toolpath.running.http.auth import AuthProfile, Credentials, basic, credentials_for, variable_prefix
from toolpath.running.http.request import Request, build_request
from toolpath.running.paging import arguments_in
from toolpath_cypher.errors import RunError, Stage
from toolpath_ingest.documents.fetch import is_url, public_url, same_origin
from toolpath_ingest.model import AuthScheme, Json, OpenApiOperation, ToolSchema

_MAX_REDIRECTS = 5
_LONGEST_WAIT = 60.0
_CODES = {401: "unauthorized", 403: "forbidden", 404: "not_found", 409: "conflict", 429: "rate_limited"}


@dataclass(frozen=True)
class _Reply:
    response: httpx.Response
    data: bytes


class HttpExecutor(Executor):
    """`base_url` and `auth` are each one value, or a mapping from a source's name to its own.

    What is not given comes from `TOOLPATH_<SOURCE>_*` variables, and the base URL last from the document.
    """

    def __init__(
        self,
        base_url: str | Mapping[str, str] | None = None,
        auth: AuthProfile | Mapping[str, AuthProfile] | None = None,
        *,
        server_variables: Mapping[str, str] | None = None,
        timeout: float = 30.0,
        max_bytes: int = 10 * 1024 * 1024,
        retries: int = 2,
    ) -> None:
        self._base_url = base_url
        self._auth = auth
        self._variables = dict(server_variables or {})
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._retries = retries
        self._clients: dict[str | None, httpx.Client] = {}
        self._tokens: dict[tuple[str, ...], tuple[str, float]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def preflight(self, tools: list[ToolSchema]) -> None:
        sources = sorted({tool.source for tool in tools if tool.metadata.openapi})
        if len(sources) > 1 and (isinstance(self._base_url, str) or isinstance(self._auth, AuthProfile)):
            what = "base URL" if isinstance(self._base_url, str) else "auth profile"
            raise RunError(
                "request", "several_sources", f"The plan spans {', '.join(sources)}: give each source its own {what}."
            )
        missing = []
        for tool in tools:
            self._base(tool)
            try:
                credentials_for(tool, self._profile(tool))
            except RunError as error:
                missing.append(str(error))
        if missing:
            raise RunError("auth", "missing_credentials", " ".join(dict.fromkeys(missing)))

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        request = self._request(tool, arguments)
        body = (
            request.content.decode(errors="replace") if request.content else [name for name, _ in request.parts or ()]
        )
        return {"method": request.method, "url": request.full_url({}), "headers": request.headers, "body": body or None}

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        request, profile = self._request(tool, arguments), self._profile(tool)
        credentials = credentials_for(tool, profile)
        try:
            if credentials.oauth:
                credentials.headers["Authorization"] = f"Bearer {self._token(tool, credentials.oauth, profile)}"
            return self._result(tool, self._send(request, credentials, profile, is_read=tool.effect == "read"))
        except RunError as error:
            if error.status == 401:
                self._tokens.clear()
            message = str(error)
            for secret in filter(None, [*credentials.secrets(), profile.password, profile.client_secret]):
                message = message.replace(secret, "***").replace(quote(secret, safe=""), "***")
            raise RunError(error.stage, error.code, message[:600], error.status) from None

    def _request(self, tool: ToolSchema, arguments: Json) -> Request:
        return build_request(tool, _operation(tool), self._base(tool), arguments)

    def _profile(self, tool: ToolSchema) -> AuthProfile:
        given = self._auth.get(tool.source) if isinstance(self._auth, Mapping) else self._auth
        return given or AuthProfile.from_environment(tool.source)

    def _base(self, tool: ToolSchema) -> str:
        servers = _operation(tool).servers
        url = self._base_url.get(tool.source) if isinstance(self._base_url, Mapping) else self._base_url
        url = url or os.environ.get(variable_prefix(tool.source) + "BASE_URL")
        if not url and servers:
            url = servers[0].url
            for name, default in servers[0].variables.items():
                url = url.replace(f"{{{name}}}", self._variables.get(name, default))
        if not url or not is_url(url) or "{" in url or url != public_url(url):
            raise RunError(
                "request", "no_base_url", f"Give the source {tool.source!r} a base URL, with no login or query in it."
            )
        return url

    def _client(self, profile: AuthProfile) -> httpx.Client:
        with self._lock:
            if profile.ca_bundle not in self._clients:
                try:
                    verify = ssl.create_default_context(cafile=profile.ca_bundle) if profile.ca_bundle else True
                except OSError as error:
                    raise RunError("auth", "bad_ca_bundle", f"Cannot read {profile.ca_bundle}: {error}") from None
                # One caller's cookies must not reach the next one's requests.
                jar = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
                self._clients[profile.ca_bundle] = httpx.Client(verify=verify, timeout=self._timeout, cookies=jar)
            return self._clients[profile.ca_bundle]

    def _token(self, tool: ToolSchema, scheme: AuthScheme, profile: AuthProfile) -> str:
        url = urljoin(self._base(tool) + "/", profile.token_url or scheme.token_url)
        key = url, profile.client_id or "", *scheme.scopes
        if self._tokens.get(key, ("", 0.0))[1] < time.monotonic():
            form = "grant_type=client_credentials" + f"&scope={quote(' '.join(scheme.scopes))}" * bool(scheme.scopes)
            request = Request(
                "POST", url, headers={"Content-Type": "application/x-www-form-urlencoded"}, content=form.encode()
            )
            login = Credentials({"Authorization": basic(profile.client_id or "", profile.client_secret or "")}, {})
            reply = self._send(request, login, profile, is_read=True)
            try:
                grant = json.loads(reply.data)
                self._tokens[key] = (
                    grant["access_token"],
                    time.monotonic() + float(grant.get("expires_in", 300)) * 0.9,
                )
            except (ValueError, KeyError, TypeError):
                status = reply.response.status_code
                raise RunError(
                    "auth", "token_refused", f"{public_url(url)} gave no token ({status}).", status
                ) from None
        return self._tokens[key][0]

    def _send(self, request: Request, credentials: Credentials, profile: AuthProfile, *, is_read: bool) -> _Reply:
        """A write is tried again only when it surely did not happen: no connection, or a 429."""
        for attempt in range(self._retries + 1):
            wait, is_last = 0.25 * 2.0**attempt, attempt == self._retries
            try:
                reply = self._follow(request, credentials, self._client(profile))
            except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):  # their messages quote the value
                raise RunError("request", "invalid_request", "The URL or a header is not valid.") from None
            except httpx.HTTPError as error:
                was_sent = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                is_timeout = isinstance(error, httpx.TimeoutException)
                if is_last or (was_sent and (is_timeout or not is_read)):
                    doubt = " The write may have happened." * (was_sent and not is_read)
                    message = (
                        f"{request.method} {public_url(request.url)} failed: {error or type(error).__name__}.{doubt}"
                    )
                    raise RunError("request", "timeout" if is_timeout else "connection", message) from None
            else:
                status = reply.response.status_code
                wait = _retry_after(reply.response, wait)
                if is_last or wait > _LONGEST_WAIT or not (status == 429 or (is_read and status in (502, 503, 504))):
                    return reply
            time.sleep(wait)
        raise AssertionError("unreachable")

    def _follow(self, request: Request, credentials: Credentials, client: httpx.Client) -> _Reply:
        cookies = "; ".join(f"{name}={value}" for name, value in (request.cookies | credentials.cookies).items())
        headers = httpx.Headers({"Accept": "application/json, */*;q=0.8"} | request.headers, encoding="utf-8")
        headers.update(credentials.headers | ({"Cookie": cookies} if cookies else {}))
        url, deadline = request.full_url(credentials.query), time.monotonic() + self._timeout
        method, content, parts = request.method, request.content, request.parts
        for _ in range(_MAX_REDIRECTS):
            with client.stream(method, url, headers=headers, content=content, files=parts) as response:
                if not response.has_redirect_location:
                    return _Reply(response, self._read(response, deadline))
            target = urljoin(url, response.headers["location"])
            if response.status_code == 303:
                method, content, parts = "GET", None, None
            is_away = not same_origin(url, target)
            # As a GET, a redirected write would look done when it is not.
            if method not in ("GET", "HEAD") and (is_away or response.status_code not in (307, 308)):
                return _Reply(response, b"")
            if is_away:
                headers = httpx.Headers({"Accept": headers["Accept"]})
                for name in credentials.query:
                    target = str(httpx.URL(target).copy_remove_param(name))
            url = target
        raise RunError("api", "too_many_redirects", f"{public_url(request.url)} redirects too often.")

    def _read(self, response: httpx.Response, deadline: float) -> bytes:
        data = bytearray()
        for chunk in response.iter_bytes():
            data += chunk
            if len(data) > self._max_bytes:
                raise RunError(
                    "api", "response_too_large", f"The response is past the limit of {self._max_bytes:,} bytes."
                )
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the response took too long")
        return bytes(data)

    def _result(self, tool: ToolSchema, reply: _Reply) -> Any:
        response, status = reply.response, reply.response.status_code
        text = reply.data.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
        if not response.is_success:
            stage: Stage = (
                "auth" if status in (401, 403) else "request" if status in (400, 405, 413, 415, 422) else "api"
            )
            code = _CODES.get(status) or (
                "server_error" if status >= 500 else "redirected" if status < 400 else "rejected"
            )
            raise RunError(stage, code, f"{tool.operation} answered {status}: {' '.join(text[:5000].split())}", status)
        value: Any = text or None
        is_json = "json" in response.headers.get("content-type", "")
        if text and (is_json or text.lstrip()[:1] in ("{", "[")):
            try:
                value = json.loads(text)
            except (ValueError, RecursionError):
                if response.headers.get("content-type", "").startswith("application/json"):
                    raise RunError(
                        "api", "invalid_response", f"{tool.operation} answered with broken JSON.", status
                    ) from None
        if isinstance(value, dict) and value.get("ok") is False and "error" in value:  # some APIs fail with a 200
            raise RunError("api", "rejected", f"{tool.operation} answered: {value['error']}", status)
        following = arguments_in(response.links.get("next", {}).get("url", ""), tool)
        return Page(value, following) if following else value


def _operation(tool: ToolSchema) -> OpenApiOperation:
    if tool.metadata.openapi is None:
        raise RunError(
            "request",
            "no_executor",
            f"{tool.name} is not an HTTP operation. Give its source {tool.source!r} an executor.",
        )
    return tool.metadata.openapi


def _retry_after(response: httpx.Response, default: float) -> float:
    header = response.headers.get("retry-after", "").strip()
    with contextlib.suppress(ValueError):
        return (
            float(int(header))
            if header.isdecimal()
            else max(0.0, email.utils.parsedate_to_datetime(header).timestamp() - time.time())
        )
    return default
