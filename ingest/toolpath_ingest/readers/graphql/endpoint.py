"""Asks a server for its schema."""

import time
from collections.abc import Mapping

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.fetch import body_of, public_url
from toolpath_ingest.documents.limits import FETCH_SECONDS
from toolpath_ingest.documents.logs import private_urls
from toolpath_ingest.documents.values import list_of, mapping_of, text_of
from toolpath_ingest.readers.graphql import introspection_in
from toolpath_ingest.readers.protocol import Document


def introspect(url: str, headers: Mapping[str, str]) -> Document | None:
    """The schema of the GraphQL server at a URL, or None if the URL does not answer as one."""
    document = Document(url, _ask(url, headers), is_endpoint=True)
    try:
        answer = mapping_of(document.content)
    except LimitError:
        raise
    except SourceError:
        return None
    if introspection_in(answer):
        return document
    for error in list_of(answer, "errors"):
        message = text_of(error, "message")
        if "introspection" in message.lower() or "__schema" in message or "locations" in mapping_of(error):
            raise SourceError(f"{document.where} does not give its GraphQL schema: {message[:200]} Ingest its SDL.")
    return None


def _ask(url: str, headers: Mapping[str, str]) -> bytes:
    import httpx
    from graphql import get_introspection_query

    body = {"query": get_introspection_query(), "operationName": "IntrospectionQuery"}
    sent = httpx.Headers({"Accept": "application/json"})
    deadline = time.monotonic() + FETCH_SECONDS
    try:
        sent.update(headers)
        with private_urls(), httpx.stream("POST", url, json=body, headers=sent, timeout=30) as response:
            is_stream = "event-stream" in response.headers.get("content-type", "")
            return b"" if is_stream else body_of(response, public_url(url), deadline)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError):
        return b""  # the caller knows why a plain GET failed, and says that
