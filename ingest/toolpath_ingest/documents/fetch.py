"""Fetches documents over HTTP. Headers may hold credentials, so only the given origin receives them."""

import ipaddress
import re
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urljoin, urlsplit

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.limits import FETCH_SECONDS, MAX_BYTES, within_size
from toolpath_ingest.documents.logs import private_urls
from toolpath_ingest.documents.parsing import decode, is_html, parse

if TYPE_CHECKING:
    import httpx

_MAX_REDIRECTS = 10
_DOCUMENT_URL = re.compile(r"""(?:\burl["']?\s*:|spec-url\s*=|data-source\s*=)\s*["']([^"']+)["']""")
_CONFIG_URL = re.compile(r"""configUrl["']?\s*:\s*["']([^"']+)["']""")
_INITIALIZER = re.compile(r"""src\s*=\s*["']([^"']*(?:initializer|-init)\.js)["']""")


class NotADocumentError(SourceError):
    """The URL answers a GET as an MCP or GraphQL endpoint would."""


class UnreachableError(SourceError):
    """The request got no answer."""


class Fetched(NamedTuple):
    url: str
    data: bytes


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def public_url(url: str) -> str:
    """Returns a URL without the parts that can hold a credential."""
    return re.sub(r"(?<=//)[^/]*@", "", re.split(r"[?#]", url, maxsplit=1)[0], count=1)


def same_origin(first: str, second: str) -> bool:
    return urlsplit(public_url(first).lower())[:2] == urlsplit(public_url(second).lower())[:2]


def fetch(url: str, headers: Mapping[str, str], *, stay_on_host: bool = False) -> Fetched:
    """Returns the reply to a GET. It follows redirects itself, since httpx would forward custom headers."""
    import httpx

    start, shown, deadline = url, public_url(url), time.monotonic() + FETCH_SECONDS
    try:
        with private_urls(), httpx.Client(timeout=30) as client:
            for _ in range(_MAX_REDIRECTS):
                with client.stream("GET", url, headers=headers if same_origin(start, url) else {}) as response:
                    if response.has_redirect_location:
                        url = urljoin(url, response.headers["location"])
                        if stay_on_host and not same_origin(start, url):
                            raise SourceError(f"{shown} redirects to another host.")
                        continue
                    status = f"{shown} answered {response.status_code} {response.reason_phrase}."
                    is_stream = "event-stream" in response.headers.get("content-type", "")
                    if is_stream or response.status_code in (400, 405, 406):
                        raise NotADocumentError(status)
                    if not response.is_success:
                        raise SourceError(status)
                    return Fetched(url, read_body(response, shown, deadline))
    except SourceError:
        raise
    except (httpx.LocalProtocolError, httpx.InvalidURL, ValueError):  # their messages quote the value
        raise UnreachableError(f"Cannot fetch {shown}: the URL or a header is not valid.") from None
    except httpx.HTTPError as error:
        raise UnreachableError(f"Cannot fetch {shown}: {error or type(error).__name__}") from None
    raise SourceError(f"{shown} redirects too often.")


def read_body(response: "httpx.Response", where: str, deadline: float) -> bytes:
    """Returns a streamed reply's body, within the size limit and a `time.monotonic` deadline."""
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > MAX_BYTES:
            break
        if time.monotonic() > deadline:
            raise SourceError(f"{where} took more than {FETCH_SECONDS:.0f} s.")
    return within_size(bytes(data), where)


def fetch_document(url: str, headers: Mapping[str, str]) -> Fetched:
    """Returns the document at a URL, or the one that a Swagger UI or Redoc page there shows."""
    page = fetch(url, headers)
    text = decode(page.data, public_url(url))
    if not is_html(text):
        return page

    def follow(reference: str) -> Fetched:
        target = urljoin(page.url, reference)
        if not same_origin(page.url, target):
            raise SourceError(f"{public_url(url)} shows a document on another host: {public_url(target)}")
        return fetch(target, headers if same_origin(url, target) else {}, stay_on_host=True)

    if not _DOCUMENT_URL.search(text) and (script := _INITIALIZER.search(text)):
        text = decode(follow(script[1]).data, script[1])
    if config := _CONFIG_URL.search(text):
        text = repr(parse(follow(config[1]).data, config[1]))
    return follow(found[1]) if (found := _DOCUMENT_URL.search(text)) else page
