import base64
import json
import os
import time
from unittest.mock import patch

import pytest

from helpers import free_port
from toolpath import HttpExecutor, RunError
from toolpath_ingest.readers.graphql.fields import tools_of
from toolpath_ingest.readers.graphql.schema import schema_from_sdl

BYTES = bytes(range(256))
ENCODED = base64.b64encode(BYTES).decode()
IN_DOUBT = "may have happened"


def failure(executor, tool, arguments=None):
    with pytest.raises(RunError) as raised:
        executor.execute(tool, arguments or {})
    return raised.value


@pytest.mark.parametrize(
    ("media_type", "content", "value"),
    [
        ("image/png", BYTES, {"type": "image", "data": ENCODED, "mimeType": "image/png"}),
        ("application/octet-stream", "é", "é"),
        ("text/plain; charset=iso-8859-1", "é".encode("latin-1"), "é"),
        ("text/plain", "[INFO] up", "[INFO] up"),
        ("application/x-ndjson", '{"a": "\u2028"}\r\n\n{"a": 2}\n', [{"a": "\u2028"}, {"a": 2}]),
        ("application/jsonl", '{"a": 1}\n', [{"a": 1}]),
        ("application/x-ndjson", "", []),
        ("application/json-seq", '\x1e{"a":\n1}\n\x1e2\n', [{"a": 1}, 2]),
        ("application/json", '{"a": 1}\n{"a": 2}\n', [{"a": 1}, {"a": 2}]),
        ("Application/JSON; charset=utf-8", "\ufeff7", 7),
        ("application/json", "", None),
    ],
)
def test_a_reply_is_read_by_its_media_type(executor, api, tool_of, media_type, content, value):
    api.replies["/it"] = (200, content, {"Content-Type": media_type})
    assert executor.execute(tool_of("get"), {}) == value


@pytest.mark.parametrize("media_type", ["application/pdf", "application/octet-stream", "application/zip"])
def test_a_file_arrives_whole(executor, api, tool_of, media_type):
    api.replies["/it"] = (200, BYTES, {"Content-Type": media_type})
    resource = {"uri": f"{api.url}/it", "mimeType": media_type, "blob": ENCODED}
    assert executor.execute(tool_of("get"), {}) == {"type": "resource", "resource": resource}


@pytest.mark.parametrize(
    ("reply", "is_in_doubt"),
    [
        (None, True),
        ((504, "", {}), True),
        ((200, '{"id": ', {"Content-Type": "application/json"}), True),
        ((409, "", {}), False),
    ],
)
def test_a_write_is_sent_once_and_says_if_it_may_have_happened(executor, api, tool_of, reply, is_in_doubt):
    api.replies["/it"] = reply
    assert (IN_DOUBT in str(failure(executor, tool_of())), len(api.received)) == (is_in_doubt, 1)


def test_a_timeout_leaves_a_write_in_doubt_and_a_refused_connection_does_not(api, tool_of):
    api.replies["/it"] = lambda _: time.sleep(0.5)
    slow = HttpExecutor(api.url, timeout=0.1)
    errors = [failure(slow, tool_of()), failure(slow, tool_of("get"))]
    errors.append(failure(HttpExecutor(f"http://127.0.0.1:{free_port()}", retries=0), tool_of()))
    outcomes = [(error.code, IN_DOUBT in str(error)) for error in errors]
    assert outcomes == [("timeout", True), ("timeout", False), ("connection", False)]


def test_a_write_is_not_repeated_when_the_page_after_it_fails(executor, api, tool_of):
    api.replies |= {"/it": (303, "", {"Location": "/done"}), "/done": (429, "", {"Retry-After": "0"})}
    assert IN_DOUBT in str(failure(executor, tool_of()))
    assert [request.method for request in api.received] == ["POST", "GET", "GET", "GET"]


@pytest.mark.parametrize(("basis", "requests"), [("guessed", 1), ("manual", 3)])
def test_a_post_is_repeated_only_if_it_surely_reads(executor, api, tool_of, basis, requests):
    api.replies["/it"] = (503, "", {"Retry-After": "0"})
    failure(executor, tool_of().model_copy(update={"effect": "read", "effect_basis": basis}))
    assert len(api.received) == requests


def test_a_retry_after_date_without_a_zone_is_in_gmt(executor, api, tool_of):
    """Read as local time in New York, this past date would be hours away, and the call would not be tried again."""
    api.replies["/it"] = (429, "", {"Retry-After": time.asctime(time.gmtime())})
    with patch.dict(os.environ, TZ="EST5"):
        time.tzset()
        failure(executor, tool_of("get"))
    time.tzset()
    assert len(api.received) == 3


def test_graphql_travels_like_an_operation(executor, api):
    schema = schema_from_sdl("type Query { stock(id: Int!): Int } type Mutation { empty: Int }", "the schema")
    query, mutation = (tool.model_copy(update={"source": "vault"}) for tool in tools_of(schema, "", "the schema", []))
    api.replies["/"] = {"data": {"stock": 3}}
    assert executor.execute(query, {"id": 7.0}) == 3
    assert json.loads(api.received[0].body)["variables"] == {"id": 7}
    assert api.received[0].headers["accept"].startswith("application/graphql-response+json")
    api.replies["/"] = (400, {"errors": [{"message": "No such shelf"}]}, {})
    assert str(failure(executor, query, {"id": 7})).endswith("answered: No such shelf")
    api.replies["/"] = None
    assert (IN_DOUBT in str(failure(executor, mutation)), len(api.received)) == (True, 3)


def test_a_read_that_is_only_accepted_is_no_empty_result(executor, api, tool_of):
    api.replies["/it"] = (202, "{}", {"Content-Type": "application/json"})
    assert "no result yet" in str(failure(executor, tool_of("get")))
    assert executor.execute(tool_of("post"), {}) == {}
