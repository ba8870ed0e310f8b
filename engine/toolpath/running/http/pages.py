"""Paging over HTTP: the headers that a scan reads, and the request for a next address."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any
from urllib.parse import quote, quote_plus, unquote_plus, urljoin, urlsplit

from toolpath.running.executor import Page
from toolpath.running.http.auth import Credentials
from toolpath.running.http.bodies import Body
from toolpath.running.http.request import HttpRequest
from toolpath.running.http.sending import HttpReply
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.documents.fetch import public_url, same_origin
from toolpath_ingest.inference.paging.envelopes import HEADER, header_marks
from toolpath_ingest.model import ToolSchema

_MASK = "***"
_PARAMETER = r'\s*;\s*([^\s;,=]*)\s*(?:=\s*("(?:[^"\\]|\\.)*"|[^;,]*))?'
_LINK = re.compile(rf"<([^<>]*)>((?:{_PARAMETER})*)")


def as_page(value: Any, reply: HttpReply, tool: ToolSchema, secrets: Collection[str]) -> Any:
    """The value, as a `Page` if the reply or the tool's paging has headers that a scan needs."""
    headers, paging = reply.response.headers, tool.metadata.facts.paging
    stated = [str(place) for _, place in paging or () if str(place).startswith(HEADER)]
    places = [*stated, *(mark.place for mark in header_marks(headers))]
    names = {place.removeprefix(HEADER).lower() for place in places} - {"link"}
    kept = {name: headers[name] for name in names if name in headers}
    links = links_in(headers.get("link", ""))
    if links.keys() & {"next", "prev", "previous", "last"}:
        kept["link"] = links.get("next", "")
        if kept["link"] and not kept["link"].startswith(("/", "http://", "https://")):
            kept["link"] = urljoin(public_url(str(reply.response.url)), kept["link"])
    if tool.effect == "write" or not (kept or stated):
        return value
    return Page(value, headers={name: _masked(text, secrets) for name, text in kept.items()})


def links_in(header: str) -> dict[str, str]:
    """The first target of each relation in a `Link` header (RFC 8288). One with an `anchor` is another resource's."""
    links: dict[str, str] = {}
    for link in _LINK.finditer(header):
        parameters = {name.lower(): text.strip(" \"'") for name, text in reversed(re.findall(_PARAMETER, link[2]))}
        if not parameters.get("anchor"):
            for relation in parameters.get("rel", "").lower().split():
                links.setdefault(relation.removeprefix("http://www.iana.org/assignments/relation/"), link[1].strip())
    return links


def without_secrets(reply: HttpReply, secrets: Collection[str]) -> HttpReply:
    """The reply with a mask for each credential that an address in it repeats, since a paused run keeps it."""
    return replace(reply, data=_masked(reply.data.decode("latin-1"), secrets).encode("latin-1"))


def at_address(request: HttpRequest, address: str, credentials: Credentials) -> HttpRequest:
    """The request for a next address. Its query stays as written, but for credentials and the request's own values."""
    try:
        url = urlsplit(urljoin(request.url, address))
    except ValueError:
        raise RunError("api", "incomplete_list", "The next page's address is not a valid URL.") from None
    target = url._replace(query="", fragment="").geturl()
    if url.username or not same_origin(request.url, target):
        message = (
            f"The next page is at {public_url(target)}, which is not the origin of {public_url(request.url)}. "
            + map_advice("Use that origin as the base URL, or state `paging` by a parameter, with `next: none`.")
        )
        raise RunError("api", "incomplete_list", message)
    own = {_name(piece) for part in request.query for piece in part.split("&")} | credentials.query.keys()
    kept = [piece for piece in url.query.split("&") if _name(piece) not in own and not piece.endswith(f"={_MASK}")]
    following = replace(request, url=target, query=[*kept, *request.query])
    # A search by POST goes on with its body at its own address. Any other address is a resource to get.
    return following if target == request.url else replace(following, method="GET", body=Body())


def _name(piece: str) -> str:
    return unquote_plus(piece.partition("=")[0])


def _masked(text: str, secrets: Collection[str]) -> str:
    for secret in secrets:
        for written in {secret, quote(secret, safe=""), quote_plus(secret)}:
            if f"={written}" in text:
                text = re.sub(
                    rf"((?:[?&]|\\u0026)[\w.%-]{{1,64}}=){re.escape(written)}(?![\w%.-])", rf"\1{_MASK}", text
                )
    return text
