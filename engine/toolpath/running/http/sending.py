"""Sends a request: connections, redirects, limits, and a second try only where that is safe."""

import email.utils
import ssl
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import UTC
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit
from weakref import WeakValueDictionary

import httpx

from toolpath.running.executor import IN_DOUBT
from toolpath.running.http.auth import AuthProfile, Credentials
from toolpath.running.http.bodies import Body
from toolpath.running.http.request import HttpRequest
from toolpath_cypher.errors import RunError
from toolpath_ingest.documents.fetch import public_url, same_origin
from toolpath_ingest.documents.logs import private_urls

_MAX_REDIRECTS = 5
_FIRST_WAIT = 0.25
_LONGEST_WAIT = 60.0
_USUAL_HEADERS = {
    "Accept": "application/json, */*;q=0.8",
    "Accept-Encoding": "gzip, deflate",
    "User-Agent": f"python-httpx/{httpx.__version__}",
}
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class HttpReply(NamedTuple):
    response: httpx.Response
    data: bytes
    follows_write: bool = False  # a write was answered with "303 See Other", and this is the other

    @property
    def status(self) -> int:
        return self.response.status_code


class Tls(NamedTuple):
    ca_bundle: str | None
    client_cert: str | None = None
    client_key: str | None = None

    @classmethod
    def of(cls, profile: AuthProfile) -> "Tls":
        return cls(profile.ca_bundle, profile.client_cert, profile.client_key)

    def async_client(self) -> Any:
        """Returns a new client of the kind that the MCP SDK takes."""
        import httpx2

        return httpx2.AsyncClient(verify=self.context())

    def context(self) -> ssl.SSLContext:
        try:
            own = ssl.create_default_context(cafile=self.ca_bundle) if self.ca_bundle else httpx.create_ssl_context()
        except OSError as error:
            raise RunError("auth", "bad_ca_bundle", f"Cannot read {self.ca_bundle}: {error}") from None
        try:
            if self.client_cert:
                own.load_cert_chain(self.client_cert, self.client_key, password="")  # None would prompt for one
        except OSError as error:
            message = f"Cannot read the client certificate {self.client_cert} with its unencrypted key: {error}"
            raise RunError("auth", "bad_client_cert", message) from None
        return own


@dataclass(frozen=True)
class _Hop:
    """One request in a chain of redirects. Each is retried by itself, so a redirected write is never sent again."""

    method: str
    url: str
    headers: httpx.Headers
    body: Body
    tls: Tls
    is_read: bool
    jar: CookieJar
    follows_write: bool = False


class HttpSender:
    """Thread-safe. Its clients keep no cookies, since one caller's must not reach the next one's requests."""

    def __init__(self, timeout: float, max_bytes: int, retries: int) -> None:
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._retries = retries
        self._clients: dict[Tls, httpx.Client] = {}
        self._gates: WeakValueDictionary[tuple[str, str], threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def send(self, request: HttpRequest, credentials: Credentials, tls: Tls, *, is_read: bool) -> HttpReply:
        try:
            url, headers = request.full_url(credentials), _headers(request, credentials)
            hop = _Hop(request.method, url, headers, request.body, tls, is_read, credentials.jar)
            for _ in range(_MAX_REDIRECTS):
                reply = self._with_retries(hop, self._gate(hop.url, credentials))
                if (following := _redirected(hop, reply, credentials)) is None:
                    return reply
                hop = following
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):  # their messages quote the value
            raise RunError("request", "invalid_request", "The URL or a header is not valid.") from None
        message = f"{public_url(request.url)} redirects too often."
        raise RunError("api", "too_many_redirects", _with_doubt(message, hop, was_sent=False))

    def _with_retries(self, hop: _Hop, gate: threading.Lock) -> HttpReply:
        """Returns the reply after any retries. A write is retried only after a failure to connect, or a 429.

        After a 429 a request holds the gate until it is through, so the others wait too, and then retry one at a time.
        """
        with gate:
            pass  # it only waits for whoever is backing off
        attempt, is_holding = 0, False
        with ExitStack() as held:
            while True:
                wait, is_last, is_limited = _FIRST_WAIT * 2.0**attempt, attempt >= self._retries, False
                try:
                    with private_urls():
                        reply = self._exchange(hop)
                except httpx.LocalProtocolError:
                    raise
                except httpx.HTTPError as error:
                    is_transient = hop.is_read and not isinstance(error, httpx.TimeoutException)
                    if is_last or not (is_transient or isinstance(error, _NEVER_SENT)):
                        raise _failure(error, hop) from None
                else:
                    wait, is_limited = _retry_after(reply.response, wait), reply.status == 429
                    is_transient = is_limited or (hop.is_read and reply.status in (502, 503, 504))
                    if is_last or not is_transient or wait > _LONGEST_WAIT:
                        return reply
                due = time.monotonic() + wait
                if is_limited and not is_holding:
                    is_holding = held.enter_context(gate)
                time.sleep(max(0, due - time.monotonic()))
                attempt += 1

    def _gate(self, url: str, credentials: Credentials) -> threading.Lock:
        """Returns the lock for a host and login, which is the scope of a rate limit."""
        key = urlsplit(url).netloc, repr([credentials.headers, credentials.query, credentials.cookies])
        with self._lock:
            return self._gates.setdefault(key, threading.Lock())

    def _exchange(self, hop: _Hop) -> HttpReply:
        client, data = self._client(hop.tls), bytearray()
        deadline = time.monotonic() + self._timeout
        content, parts, headers = hop.body.content, hop.body.parts, _with_cookies(hop)
        timeout = {"timeout": client.timeout.as_dict()}  # `client.stream` would merge and parse everything again
        request = httpx.Request(hop.method, hop.url, headers=headers, content=content, files=parts, extensions=timeout)
        with closing(client.send(request, stream=True)) as response:
            if "set-cookie" in response.headers:
                httpx.Cookies(hop.jar).extract_cookies(response)
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > self._max_bytes:
                    message = f"The response is past the limit of {self._max_bytes:,} bytes."
                    raise RunError("api", "response_too_large", _with_doubt(message, hop, was_sent=True))
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the response took too long")
        return HttpReply(response, bytes(data), hop.follows_write)

    def _client(self, tls: Tls) -> httpx.Client:
        with self._lock:
            if tls not in self._clients:
                self._clients[tls] = httpx.Client(
                    verify=tls.context(),
                    timeout=self._timeout,
                    cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
                    # How many calls run at once is the caller's to limit. Past 100, httpx reuses no connection.
                    limits=httpx.Limits(max_connections=None, max_keepalive_connections=100),
                )
            return self._clients[tls]


def _headers(request: HttpRequest, credentials: Credentials) -> httpx.Headers:
    given = [*_USUAL_HEADERS.items(), *request.own_headers().items(), *credentials.headers.items()]
    headers = httpx.Headers([*{name.lower(): (name, value) for name, value in given}.values()], encoding="utf-8")
    cookies = [f"{name}={value}" for name, value in (request.cookies | credentials.cookies).items()]
    if cookies:
        headers["Cookie"] = "; ".join([*headers.get_list("Cookie"), *cookies])
    return headers


def _with_cookies(hop: _Hop) -> httpx.Headers:
    """Returns the hop's headers, with the jar's cookies for its URL. The caller's own cookies take precedence."""
    if not hop.jar:
        return hop.headers
    probe, headers = httpx.Request(hop.method, hop.url), hop.headers.copy()
    httpx.Cookies(hop.jar).set_cookie_header(probe)
    given = [pair.strip() for pair in headers.get("Cookie", "").split(";") if pair]
    names = {"", *(pair.partition("=")[0] for pair in given)}
    if kept := [pair for pair in probe.headers.get("Cookie", "").split("; ") if pair.partition("=")[0] not in names]:
        headers["Cookie"] = "; ".join([*given, *kept])
    return headers


def _redirected(hop: _Hop, reply: HttpReply, credentials: Credentials) -> _Hop | None:
    """Returns the request that a reply redirects to, or None if it may not be followed. Credentials stay behind."""
    if not reply.response.has_redirect_location:
        return None
    target = urljoin(hop.url, reply.response.headers["location"])
    is_away = not same_origin(hop.url, target)
    if reply.status == 303:
        headers = httpx.Headers([(name, value) for name, value in hop.headers.raw if name.lower() != b"content-type"])
        follows_write = hop.follows_write or not hop.is_read
        hop = replace(hop, method="GET", headers=headers, body=Body(), is_read=True, follows_write=follows_write)
    elif hop.method not in ("GET", "HEAD") and (is_away or reply.status not in (307, 308)):
        return None  # as a GET, a redirected write would look done when it is not
    if not is_away:
        return replace(hop, url=target)
    for name in credentials.query:
        target = str(httpx.URL(target).copy_remove_param(name))
    headers = httpx.Headers(_USUAL_HEADERS | {"Accept": hop.headers["Accept"]})
    return replace(hop, url=target, headers=headers, body=Body(), tls=Tls(hop.tls.ca_bundle), jar=CookieJar())


def _failure(error: httpx.HTTPError, hop: _Hop) -> RunError:
    message = f"{hop.method} {public_url(hop.url)} failed: {str(error).rstrip('.') or type(error).__name__}."
    code = "timeout" if isinstance(error, httpx.TimeoutException) else "connection"
    return RunError("request", code, _with_doubt(message, hop, was_sent=not isinstance(error, _NEVER_SENT)))


def _with_doubt(message: str, hop: _Hop, *, was_sent: bool) -> str:
    return f"{message} {IN_DOUBT}" if hop.follows_write or (was_sent and not hop.is_read) else message


def _retry_after(response: httpx.Response, default: float) -> float:
    header = response.headers.get("retry-after", "").strip()
    if header.isdecimal():
        return float(header)
    try:
        when = email.utils.parsedate_to_datetime(header)
    except ValueError:
        return default
    return max(0.0, when.replace(tzinfo=when.tzinfo or UTC).timestamp() - time.time())  # HTTP's dates are in GMT
