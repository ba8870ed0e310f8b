import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from mcp.server import MCPServer

from helpers import FIXTURES, free_port, serving, wait_for
from toolpath import McpExecutor, McpServer, RunError, SourceError, ToolSchema
from toolpath.running.mcp.relay import relaying
from toolpath.running.media import split_media
from toolpath_ingest.documents.parsing import parse
from toolpath_ingest.readers.mcp.client import list_tools
from toolpath_ingest.readers.mcp.config import servers_in

SCRIPT = str(FIXTURES / "plain_mcp_server.py")
PLAIN = McpServer(sys.executable, [SCRIPT], env={"HIVE_TOKEN": "hunter2"})
IMAGE = {"type": "image", "data": "iVBORw==", "mimeType": "image/png"}


def tool(name, effect="write"):
    parameters = {"type": "object", "properties": {"count": {"type": "integer"}}}
    return ToolSchema(name=name, operation=name, effect=effect, parameters=parameters)


def text(words):
    return {"type": "text", "text": words}


def failure(executor, name, effect="write", **arguments):
    with pytest.raises(RunError) as raised:
        executor.execute(tool(name, effect), arguments)
    return raised.value


def state(executor, **arguments):
    return executor.execute(tool("state"), arguments)


@pytest.fixture(scope="module")
def executor():
    with McpExecutor(PLAIN) as shared:
        yield shared


def test_a_timeout_cancels_that_call_alone():
    with McpExecutor(PLAIN, timeout=1.5) as executor, ThreadPoolExecutor(1) as pool:
        pid = state(executor)["pid"]
        # It outlasts the timeout, and lives on by its progress.
        healthy = pool.submit(executor.execute, tool("reply"), {"ticks": 20, "seconds": 0.1})
        stuck = failure(executor, "reply", seconds=60)
        assert (stuck.code, "may have happened" in str(stuck), healthy.result()) == ("timeout", True, "done")
        assert (state(executor)["pid"], len(state(executor)["cancelled"])) == (pid, 1)
    assert not psutil.pid_exists(pid)


def test_progress_cannot_keep_a_call_alive_for_ever():
    with McpExecutor(PLAIN, timeout=0.3, max_timeout=0.4) as executor:
        error = failure(executor, "reply", "read", ticks=1000, seconds=0.02)
    assert (error.code, "may have happened" in str(error)) == ("timeout", False)


def test_progress_comes_in_the_thread_of_the_caller(executor):
    heard = []
    with relaying(lambda *report: heard.append((*report, threading.current_thread()))):
        executor.execute(tool("reply"), {"ticks": 3, "seconds": 0})
    assert heard == [(tick, None, "going", threading.current_thread()) for tick in range(3)]


@pytest.mark.parametrize(
    ("result", "value", "beside"),
    [
        ({"content": [text('{"frames": null}')], "structuredContent": {"frames": None}}, {"frames": None}, []),
        ({"content": [text('{"frames": 2}')]}, {"frames": 2}, []),
        ({"content": [text("a"), text("1")], "structuredContent": {"result": ["a", 1]}}, {"result": ["a", 1]}, []),
        ({"content": [text("A hive"), IMAGE]}, ["A hive", IMAGE], []),
        ({"content": [text("Stale"), IMAGE], "structuredContent": {"a": 1}}, {"a": 1}, [text("Stale"), IMAGE]),
    ],
)
def test_nothing_of_a_result_is_lost_even_if_it_breaks_its_schema(executor, result, value, beside):
    with relaying() as relay:
        assert (executor.execute(tool("reply"), {"reply": {"result": result}}), relay.content) == (value, beside)


def test_media_is_told_from_data():
    assert split_media(["A hive", IMAGE]) == ("A hive", [IMAGE])
    assert split_media([{"type": "image", "url": "a.png"}]) == ([{"type": "image", "url": "a.png"}], [])


def test_an_error_keeps_all_that_the_server_said_and_the_session(executor):
    pid, long = state(executor)["pid"], "word " * 500 + "end"
    result = {"isError": True, "content": [text(long), text("hunter2"), IMAGE], "structuredContent": {"retry": 7}}
    with relaying() as relay:
        error = failure(executor, "reply", reply={"result": result})
    assert (str(error), relay.content) == (f'reply failed: {long}\n$HIVE_TOKEN\n{{"retry": 7}}', [IMAGE])
    error = failure(executor, "reply", reply={"error": {"code": -32000, "message": "Issue 7 is closed", "data": [7]}})
    assert (error.code, "Issue 7 is closed [7]" in str(error)) == ("tool_error", True)
    assert failure(executor, "reply", reply={"result": {"content": 3}}).code == "invalid_response"
    assert state(executor)["pid"] == pid


def test_arguments_keep_their_null_and_their_integers(executor):
    assert state(executor, count=1.7e18, note=None)["arguments"] == '{"count": 1700000000000000000, "note": null}'


def test_a_lost_session_reopens(executor):
    error = failure(executor, "crash")
    assert (error.code, "may have happened" in str(error), "out of wax" in str(error)) == ("connection", True, True)
    pid = state(executor)["pid"]
    psutil.Process(pid).kill()  # between two calls, so neither fails
    wait_for(lambda: not psutil.pid_exists(pid))
    assert state(executor)["pid"] != pid


def test_closing_ends_a_call_under_way_and_the_child():
    executor, started = McpExecutor(PLAIN), threading.Event()
    pid = state(executor)["pid"]

    def slow_write():
        with relaying(lambda *_: started.set()):
            return failure(executor, "reply", ticks=1, seconds=60)

    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(slow_write)
        assert started.wait(30)
        executor.close()
        error = pending.result(30)
    assert (error.code, "may have happened" in str(error), psutil.pid_exists(pid)) == ("connection", True, False)


def test_a_server_that_fails_to_start_says_why_without_its_secrets():
    script = "import os, sys; print(sys.argv, os.environ['DB'], file=sys.stderr); import pantry_shelf_driver"
    arguments = ["-c", script, "--api-key", "open sesame", "--token=swordfish", "redis://me:letmein@localhost"]
    server = McpServer(sys.executable, arguments, env={"DB": "hunter2"})
    with pytest.raises(SourceError) as raised:
        list_tools(server)
    for message in (str(raised.value), str(failure(McpExecutor(server), "any"))):
        assert "No module named 'pantry_shelf_driver'" in message
        assert [secret for secret in ("sesame", "swordfish", "letmein", "hunter2") if secret in message] == []


def test_a_missing_command_or_folder_is_named(tmp_path):
    for server in (McpServer(str(tmp_path / "nowhere")), McpServer(sys.executable, cwd=tmp_path / "nowhere")):
        with pytest.raises(SourceError, match=r"No such file.*nowhere"):
            list_tools(server)


def test_a_legacy_sse_address_is_named():
    with serving(MCPServer("old", log_level="CRITICAL").sse_app()) as url, pytest.raises(SourceError, match="legacy"):
        list_tools(McpServer(url=f"{url}/sse"))


def test_a_401_and_an_absent_server_are_named(api):
    api.replies["/mcp"] = (401, "", {})
    with pytest.raises(SourceError, match="401 Unauthorized"):
        list_tools(McpServer(url=f"{api.url}/mcp"))
    error = failure(McpExecutor(f"{api.url}/mcp"), "any")
    assert (error.stage, error.code, error.status) == ("auth", "unauthorized", 401)
    error = failure(McpExecutor(f"http://127.0.0.1:{free_port()}/mcp"), "any")
    assert (error.code, "may have happened" in str(error)) == ("connection", False)


def test_failures_over_http(api, caplog):
    """Each call gets the next of `replies`, in a session that the server may forget."""
    sessions, replies = [], []

    def serve(request):
        message = json.loads(request.body or "{}")
        if "id" not in message:
            return (202 if request.method == "POST" else 405, "", {})
        headers, result = {"Content-Type": "application/json"}, {"content": [text("done")]}
        if message["method"] == "initialize":
            sessions.append(str(len(sessions)))
            headers["Mcp-Session-Id"] = sessions[-1]
            result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "a", "version": "1"}}
        elif message["method"] != "tools/call":
            return (400, "", {})
        elif replies:
            return replies.pop()
        return (200, {"jsonrpc": "2.0", "id": message["id"], "result": result}, headers)

    api.replies["/mcp"] = serve
    with caplog.at_level("DEBUG"), McpExecutor(f"{api.url}/mcp?key=hunter2") as executor:
        outcomes = []
        for reply in (None, (401, "", {}), (504, "", {})):
            replies.append(reply)
            error = failure(executor, "any")
            outcomes.append((error.code, "may have happened" in str(error)))
        assert (outcomes, sessions) == ([("connection", True), ("unauthorized", False), ("server_error", True)], ["0"])
        unknown = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": "No valid session ID provided"}}
        for reply in ((404, "", {}), (400, unknown, {"Content-Type": "application/json"})):
            replies.append(reply)
            assert executor.execute(tool("any"), {}) == "done"
        assert sessions == ["0", "1", "2"]
    assert ("/mcp" in caplog.text, "hunter2" in caplog.text) == (True, False)


def test_a_configuration_works_as_in_the_clients(tmp_path, monkeypatch):
    monkeypatch.setenv("HIVE", "orchard")
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.setenv("PLAIN_SERVER", SCRIPT)
    (tmp_path / "data").mkdir()
    env = {"A": "${HIVE}", "B": "${env:HIVE}/x", "C": "${EMPTY:-a b}", "D": "$HIVE pa$word", "E": True}
    entry = {
        "command": f"${{PYTHON_OF_HIVE:-{sys.executable}}}",
        "args": ["${PLAIN_SERVER}"],
        "env": env,
        "cwd": "data",
    }
    servers = servers_in({"mcpServers": {"hive": entry, "off": {"disabled": True}}}, tmp_path)
    with McpExecutor(servers.pop("hive")) as executor:
        seen = state(executor)
    assert [seen["env"][name] for name in env] == ["orchard", "orchard/x", "a b", "orchard pa$word", "true"]
    assert (seen["cwd"], servers) == (str((tmp_path / "data").resolve()), {})


def test_an_editors_configuration(tmp_path):
    (tmp_path / ".env").write_bytes(b'\xef\xbb\xbfA="one"\r\n# note\r\nB=two\r\n')
    written = b"""{"mcp": {"servers": {
        // the whole line as the command
        "hive": {"command": "npx -y hive", "envFile": "${workspaceFolder}/.env", "env": {"B": "own"},},
    }}}"""
    server = servers_in(parse(written, "settings.json"), tmp_path / ".vscode")["hive"]
    assert (server.command, server.args, server.env) == ("npx", ["-y", "hive"], {"A": "one", "B": "own"})


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"url": "${NO_SUCH_HIVE}/mcp"}, "NO_SUCH_HIVE is not set"),
        ({"command": "a", "env": {"KEY": "${input:key}"}}, "prompt of an editor"),
        ({"command": "a", "args": "--all"}, "`args` must be a list"),
        ({}, "either a command or a URL"),
    ],
)
def test_a_wrong_configuration_names_the_server_and_the_cause(entry, cause):
    with pytest.raises(SourceError, match=f"'hive'.*{cause}"):
        servers_in({"servers": {"hive": entry}})
