import itertools

import pytest

from helpers import Loopback, json_rpc, operation, spec
from toolpath import AuthProfile, HttpExecutor, McpExecutor, ToolSchema
from toolpath.gateway.calling import Gateway
from toolpath.gateway.results.selection import Select
from toolpath.gateway.runs import RunOptions
from toolpath.running.events import RunState
from toolpath.running.executor import Dispatcher

OPEN, LIST, LEND = ({"name": name, "arguments": {}} for name in ("getSession", "listLoans", "createLoan"))


@pytest.fixture(scope="module")
def lending(new_catalog):
    page = {"name": "page", "in": "query", "schema": {"type": "integer"}}
    loans = {"get": operation("listLoans", parameters=[page]), "post": operation("createLoan")}
    return new_catalog(spec({"/session": {"get": operation("getSession")}, "/loans": loans}))


@pytest.fixture
def executor(api):
    visits = itertools.count(1)
    api.replies["/session"] = lambda _: (200, {}, {"Set-Cookie": f"visit=long-session-{next(visits)}; Path=/"})
    with HttpExecutor(api.url) as made:
        yield made


def cookies(api):
    return [request.headers.get("cookie") for request in api.received if request.target.startswith("/loans")]


def test_a_cookie_lasts_for_its_run_and_reaches_no_other(lending, executor, api):
    for calls in ([OPEN, LIST], [LIST], [OPEN, LIST]):
        assert lending.run(calls, executor).finish().type == "plan_completed"
    executor.execute(lending.tool("getSession"), {})
    executor.execute(lending.tool("listLoans"), {})
    assert cookies(api) == ["visit=long-session-1", None, "visit=long-session-2", None]


def test_a_cookie_outlasts_a_pause_and_stays_out_of_its_state(lending, executor, api):
    pause = lending.run([OPEN, LEND], executor).finish()
    saved = pause.state.model_dump_json()
    assert "long-session" not in saved
    lending.run(RunState.model_validate_json(saved), executor, answers={pause.question: True}).finish()
    assert cookies(api) == ["visit=long-session-1"]
    elsewhere = lending.run([OPEN, LEND], executor).finish().state.model_copy(update={"cookies": "unknown"})
    assert "cookies" in lending.run(elsewhere, executor, approve=True).finish().notes[0]


def test_the_pages_that_a_gateway_reads_are_part_of_the_run(lending, executor, api):
    first = {"Set-Cookie": "scroll=7", "Link": f'<{api.url}/loans?page=2>; rel="next"'}
    api.replies["/loans"] = lambda request: [{"id": 2}] if "page=2" in request.target else (200, [{"id": 1}], first)
    gateway = Gateway(lending, executor)
    for _ in range(2):
        gateway.call_tool("listLoans", {}, Select.of({"take": "all"}), RunOptions())
    assert cookies(api) == [None, "scroll=7"] * 2


def test_a_cookie_stays_with_its_login_and_yields_to_a_given_one(lending, executor, api):
    logins = [AuthProfile(token="ada"), AuthProfile(token="bob"), AuthProfile(cookies={"visit": "mine"})]
    order = iter(logins[at] for at in (0, 1, 2, 2))
    lending.run([OPEN, LIST, OPEN, LIST], lambda *call: executor.with_auth(next(order)).execute(*call)).finish()
    assert cookies(api) == [None, "visit=mine"]


def test_a_cookie_is_masked_and_follows_no_redirect_to_another_port(lending, executor, api):
    api.replies["/loans"] = lambda request: (400, f"bad {request.headers['cookie']}", {})
    assert "visit=***" in lending.run([OPEN, LIST], executor).finish().message
    with Loopback() as other:
        api.replies["/loans"] = (302, "", {"Location": f"{other.url}/loans"})
        lending.run([OPEN, LIST], executor).finish()
        assert cookies(other) == [None]


def test_a_shared_mcp_session_keeps_only_the_cookies_of_its_handshake(api):
    def call(request):
        return {"content": [{"type": "text", "text": request.headers["cookie"]}]}, {"Set-Cookie": "visit=1"}

    api.replies["/mcp"] = json_rpc({"tools/call": call}, {"Set-Cookie": "replica=a"})
    with McpExecutor(f"{api.url}/mcp") as executor:
        ada, bob = Dispatcher(executor), Dispatcher(executor)
        sent = [run.execute(ToolSchema(name="a", operation="a"), {}) for run in (ada, ada, bob)]
    assert sent == ["replica=a", "replica=a; visit=1", "replica=a"]
