import asyncio
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest
from mcp import Client
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Elicit, Resolve
from mcp.types import ElicitResult
from pydantic import BaseModel
from starlette.responses import Response

from helpers import FIXTURES, json_rpc, serving, wait_for
from toolpath import McpExecutor, McpServer, RunError, ToolSchema
from toolpath.running.mcp.relay import relaying
from toolpath.servers import create_mcp_app, create_mcp_server
from toolpath_ingest.readers.definitions import read_definitions
from toolpath_ingest.readers.sources import ReadOptions, read_sources

PLAIN = McpServer(sys.executable, [str(FIXTURES / "plain_mcp_server.py")])
RESERVE = {"name": "reserve_seat", "arguments": {"show": "Tempest"}}


class Seat(BaseModel):
    row: str


def ask_row() -> Elicit[Seat]:
    return Elicit("Which row?", Seat)


def tool(name):
    return ToolSchema(name=name, operation=name, source="hives")


@pytest.fixture(scope="module")
def theatre(new_catalog):
    """The catalog, an executor, and the seats that were reserved."""
    server, reserved = MCPServer("theatre", log_level="CRITICAL"), []

    @server.tool()
    def reserve_seat(show: str, seat: Annotated[Seat, Resolve(ask_row)]) -> str:
        """Reserve a seat for a show."""
        reserved.append(seat.row)
        return f"{show}: row {seat.row}"

    with serving(server.streamable_http_app()) as url, McpExecutor(f"{url}/mcp") as executor:
        yield new_catalog(f"{url}/mcp"), executor, reserved


@pytest.fixture(scope="module")
def gateway(theatre):
    with serving(create_mcp_app(theatre[0], executor=theatre[1], allow_writes=True, sessions=True)) as url:
        yield f"{url}/mcp"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_each_client_gets_its_own_question_and_each_write_is_made_once(theatre, gateway, mode):
    theatre[2].clear()

    async def reserve(row, both):
        async def reply(_, params):
            assert params.message == "theatre asks: Which row?"
            await both.wait()
            return ElicitResult(action="accept", content={"row": row})

        async with Client(gateway, elicitation_callback=reply, mode=mode) as client:
            return (await client.call_tool("call_tool", RESERVE)).content[0].text

    async def together():
        both = asyncio.Barrier(2)
        return await asyncio.gather(reserve("F", both), reserve("G", both))

    first, second = asyncio.run(together())
    assert ("row F" in first, "row G" in second, sorted(theatre[2])) == (True, True, ["F", "G"])


def test_a_client_that_cannot_be_asked_is_told_the_question(gateway):
    async def call():
        async with Client(gateway) as client:
            return await client.call_tool("call_tool", RESERVE)

    result = asyncio.run(call())
    assert result.is_error
    assert "cannot be asked: Which row?" in result.content[0].text


def test_an_answer_that_is_sent_twice_makes_one_write(theatre):
    catalog, executor, reserved = theatre
    reserved.clear()

    async def call():
        server = create_mcp_server(catalog, executor=executor, allow_writes=True)
        async with Client(server, elicitation_callback=lambda *_: None) as client:
            asked = await client.session.call_tool("call_tool", RESERVE, allow_input_required=True)
            answers = dict.fromkeys(asked.input_requests, ElicitResult(action="accept", content={"row": "F"}))
            again = {"input_responses": answers, "request_state": asked.request_state}
            return [(await client.call_tool("call_tool", RESERVE, **again)).is_error for _ in range(2)]

    assert (asyncio.run(call()), reserved) == ([False, True], ["F"])


def test_an_older_server_over_http_asks_the_caller_whose_call_it_is():
    server, both = MCPServer("theatre", log_level="CRITICAL"), threading.Barrier(2, timeout=30)

    @server.tool()
    async def ask(who: str, context: Context) -> str:
        return (await context.elicit(who, Seat)).data.row

    async def older(scope, receive, send):
        is_new = (b"mcp-method", b"server/discover") in scope.get("headers", ())
        await (Response(status_code=400) if is_new else app)(scope, receive, send)

    def call(who):
        def answer(params):
            both.wait()
            return {"action": "accept", "content": {"row": f"{who} saw {params['message']}"}}

        with relaying(on_question=answer, caller=who):
            return executor.execute(tool("ask"), {"who": who})["result"]

    app = server.streamable_http_app()
    with serving(older) as url, McpExecutor(f"{url}/mcp") as executor, ThreadPoolExecutor(2) as pool:
        assert list(pool.map(call, ["ada", "bob"])) == ["ada saw hives asks: ada", "bob saw hives asks: bob"]


def test_a_question_that_may_be_another_callers_is_shown_to_nobody():
    asked, is_working, may_stop = [], threading.Event(), threading.Event()

    def answer(params):
        asked.append(params["message"])
        return {"action": "decline"}

    def progress(*_):
        is_working.set()
        if may_stop.is_set():
            raise RunError("request", "abandoned", "Gone.")

    def call(caller, name, **arguments):
        with relaying(progress, answer, caller):
            return executor.execute(tool(name), arguments)

    with McpExecutor(PLAIN) as executor, ThreadPoolExecutor(1) as pool:
        assert call("ada", "ask")["result"] == {"action": "decline"}
        busy = pool.submit(call, "ada", "reply", ticks=3000, seconds=0.02)
        is_working.wait(30)
        assert "another caller's" in call("bob", "ask")["error"]["message"]
        may_stop.set()
        assert busy.exception().code == "abandoned"
        assert "error" in call("bob", "ask")  # the server may not have stopped
        assert "result" in call("ada", "ask")
    assert asked == ["hives asks: Which hive?"] * 2


def test_a_tool_that_must_run_as_a_task_runs_and_is_cancelled():
    (brew,) = read_definitions([{"name": "brew", "inputSchema": {}, "execution": {"taskSupport": "required"}}], [])
    assert set(brew.export("mcp")) <= {"name", "description", "inputSchema", "annotations"}
    with McpExecutor(PLAIN, timeout=0.3, max_timeout=1.5) as executor:
        assert executor.execute(brew, {"seconds": 0.4}) == "done"
        with pytest.raises(RunError, match="may have happened"):
            executor.execute(brew, {"seconds": 60})
        wait_for(lambda: "task 1" in executor.execute(tool("state"), {})["cancelled"])


def test_a_tool_list_whose_cursor_repeats_keeps_its_tools(api):
    page = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("a", "b")], "nextCursor": "2"}
    api.replies["/mcp"] = json_rpc({"tools/list": lambda _: (page, {})})
    (source,) = read_sources(McpServer(url=f"{api.url}/mcp"), ReadOptions())
    assert [each.name for each in source.tools] == ["a", "b"]
    assert [warning.code for warning in source.warnings] == ["repeated_cursor"]
    assert sum(b"tools/list" in request.body for request in api.received) == 2


@pytest.mark.parametrize(("second", "listed"), [("b", ["a", "b"]), ("a", ["a"])])
def test_an_empty_cursor_goes_on_unless_the_list_starts_over(api, second, listed):
    def page(name, **more):
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}}], **more}

    pages = iter([page("a", nextCursor=""), page(second, **({"nextCursor": ""} if second == "a" else {}))])
    api.replies["/mcp"] = json_rpc({"tools/list": lambda _: (next(pages), {})})
    (source,) = read_sources(McpServer(url=f"{api.url}/mcp"), ReadOptions())
    assert ([each.name for each in source.tools], source.warnings) == (listed, [])
