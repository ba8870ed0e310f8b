"""Keeps keys out of the logs of HTTP libraries, which write each request's whole URL."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^/\s]*@|\?\S*")
_IS_OURS = ContextVar("is_our_request", default=False)


@contextmanager
def private_urls() -> Iterator[None]:
    """Strips the login and query from URLs that are logged in this block. Other log records are unchanged."""
    outer = _IS_OURS.set(True)
    try:
        yield
    finally:
        _IS_OURS.reset(outer)


def _redact(record: logging.LogRecord) -> bool:
    if _IS_OURS.get() and "://" in (message := record.getMessage()):
        record.msg, record.args = _LOGIN_OR_QUERY.sub("", message), ()
    return True


for _name in ("httpx", "httpx2", "mcp.client.streamable_http"):
    logging.getLogger(_name).addFilter(_redact)
