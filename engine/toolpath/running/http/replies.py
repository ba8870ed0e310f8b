"""An HTTP reply as a result, or as the error that it stands for."""

import json
from typing import Any

from toolpath.running.failures import IN_DOUBT, in_doubt, refusal
from toolpath.running.http.media_types import RECORD_MARK, essence, is_json, is_json_lines, is_xml
from toolpath.running.http.sending import HttpReply
from toolpath.running.media import media_block
from toolpath_cypher.errors import RunError
from toolpath_ingest.documents.fetch import public_url
from toolpath_ingest.model import ToolSchema


def value_of(reply: HttpReply, tool: ToolSchema) -> Any:
    """JSON as data, JSON Lines as a list, text as text, and anything else as an MCP content block."""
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
