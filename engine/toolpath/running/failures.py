"""Failures that read the same whatever made the call."""

from toolpath_cypher.errors import RunError
from toolpath_ingest.model import ToolSchema

IN_DOUBT = "The write may have happened."

_CODES = {401: "unauthorized", 403: "forbidden", 404: "not_found", 409: "conflict", 429: "rate_limited"}


def in_doubt(message: str, tool: ToolSchema) -> str:
    """The message for a call that was sent, and whose outcome is unknown."""
    return message if tool.effect == "read" else f"{message.rstrip('.')}. {IN_DOUBT}"


def refusal(status: int, message: str) -> RunError:
    """The error for an HTTP status other than success."""
    if status in (401, 403):
        return RunError("auth", _CODES[status], message, status)
    if status in (400, 405, 413, 415, 422):
        return RunError("request", "rejected", message, status)
    if status >= 500:
        return RunError("api", "server_error", message, status)
    return RunError("api", "redirected" if status < 400 else _CODES.get(status, "rejected"), message, status)
