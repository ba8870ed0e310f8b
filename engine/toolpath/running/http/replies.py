"""An HTTP reply as a result or an error, the headers that a scan reads, and the request for a next address."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote_plus, urljoin, urlsplit

from toolpath.running import graphql
from toolpath.running.executor import IN_DOUBT, Page, in_doubt, refusal
from toolpath.running.http.auth import Credentials
from toolpath.running.http.bodies import Body
from toolpath.running.http.request import HttpRequest
from toolpath.running.http.sending import HttpReply
from toolpath.running.http.styles import RECORD_MARK, essence, is_json, is_json_lines, is_xml
from toolpath.running.media import media_block
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.documents.fetch import public_url, same_origin
from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.inference.paging.envelopes import HEADER, header_marks
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.secrets import MASK, masked_in_urls

_PARAMETER = r'\s*;\s*([^\s;,=]*)\s*(?:=\s*("(?:[^"\\]|\\.)*"|[^;,]*))?'
_LINK = re.compile(rf"<([^<>]*)>((?:{_PARAMETER})*)")


def result_of(reply: HttpReply, tool: ToolSchema, secrets: Collection[str]) -> Any:
    """Returns a reply's value, as a `Page` if a scan needs its headers. Secrets in its URLs are masked."""
    if tool.metadata.facts.paging and secrets:
        reply = reply._replace(data=masked_in_urls(reply.data.decode("latin-1"), secrets).encode("latin-1"))
    if not tool.metadata.graphql:
        return _as_page(_value_of(reply, tool), reply, tool, secrets)
    answer = None
    if reply.status in (400, 422):  # a query that is not valid gets GraphQL's own errors under these
        with suppress(ValueError, RecursionError):
            answer = json.loads(reply.data)
    value = graphql.result_of(tool, answer if mapping_of(answer).get("errors") else _value_of(reply, tool))
    return _as_page(value, reply, tool, secrets)


def _value_of(reply: HttpReply, tool: ToolSchema) -> Any:
    """Returns JSON as data, JSON Lines as a list, text as text, and anything else as an MCP content block."""
    if not reply.response.is_success:
        raise _refusal(reply, tool)
    media_type = essence(reply.response.headers.get("content-type", ""))
    if reply.data and _is_binary(reply, media_type):
        return media_block(reply.data, media_type or "application/octet-stream", public_url(str(reply.response.url)))
    text = _text(reply)
    try:
        value = _decoded(text, media_type)
    except (ValueError, RecursionError):
        if media_type != "application/json" and not is_json_lines(media_type):
            return text
        message = in_doubt(f"{tool.operation} answered with broken JSON.", tool)
        raise RunError("api", "invalid_response", message, reply.status) from None
    if isinstance(value, dict) and value.get("ok") is False and "error" in value:  # some APIs fail with a 200
        raise RunError("api", "rejected", f"{tool.operation} answered: {value['error']}", reply.status)
    if reply.status == 202 and tool.effect == "read" and not value:  # it would pass for an empty list
        raise RunError("api", "invalid_response", f"{tool.operation} has no result yet. Try again later.", 202)
    return value


def _refusal(reply: HttpReply, tool: ToolSchema) -> RunError:
    message = f"{tool.operation} answered {reply.status}: {' '.join(_text(reply).split())}".rstrip()
    # A server can fail, or a proxy give up, after the work is done. Form handlers answer success with a 302.
    is_undecided = reply.status >= 500 or reply.status == 302
    if reply.follows_write or (is_undecided and tool.effect != "read"):
        message = f"{IN_DOUBT} {message}"  # first, since a long message is cut
    return refusal(reply.status, message)


def _text(reply: HttpReply) -> str:
    return reply.data.decode(reply.response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")


def _is_binary(reply: HttpReply, media_type: str) -> bool:
    if media_type.startswith("text/") or "json" in media_type or is_xml(media_type):
        return False
    if media_type.startswith(("image/", "audio/", "video/", "font/", "application/pdf")):
        return True
    # Servers send both text and files as application/octet-stream, or under a type of their own.
    return b"\0" in reply.data or "\ufffd" in _text(reply)


def _decoded(text: str, media_type: str) -> Any:
    if is_json_lines(media_type):
        return _records(text, media_type)
    if not text.strip():
        return None
    if not is_json(media_type) and text.lstrip()[0] not in "{[":
        return text
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or not is_json(media_type):
            raise
        return _records(text, media_type)  # streams are often labelled application/json


def _records(text: str, media_type: str) -> list[Any]:
    lines = text.split(RECORD_MARK if media_type.endswith("json-seq") else "\n")
    return [json.loads(line) for line in lines if line.strip()]


def _as_page(value: Any, reply: HttpReply, tool: ToolSchema, secrets: Collection[str]) -> Any:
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
    return Page(value, headers={name: masked_in_urls(text, secrets) for name, text in kept.items()})


def links_in(header: str) -> dict[str, str]:
    """Returns the first target of each relation in a `Link` header (RFC 8288). Links with an `anchor` are skipped."""
    links: dict[str, str] = {}
    for link in _LINK.finditer(header):
        parameters = {name.lower(): text.strip(" \"'") for name, text in reversed(re.findall(_PARAMETER, link[2]))}
        if not parameters.get("anchor") and parameters.get("results") != "false":  # or it leads to no rows
            for relation in parameters.get("rel", "").lower().split():
                links.setdefault(relation.removeprefix("http://www.iana.org/assignments/relation/"), link[1].strip())
    return links


def at_address(request: HttpRequest, address: str, credentials: Credentials) -> HttpRequest:
    """Returns the request for a next page's URL. The original request's query and credentials override its own."""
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
    kept = [piece for piece in url.query.split("&") if _name(piece) not in own and not piece.endswith(f"={MASK}")]
    following = replace(request, url=target, query=[*kept, *request.query])
    # A search by POST goes on with its body at its own address. Any other address is a resource to get.
    return following if target == request.url else replace(following, method="GET", body=Body())


def _name(piece: str) -> str:
    return unquote_plus(piece.partition("=")[0])
