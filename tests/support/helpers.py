import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import neo4j
import pytest
import uvicorn

from toolpath import cli
from toolpath_cypher.local.server import LocalServer

ROOT = Path(__file__).parents[2]
SHOP = ROOT / "examples" / "shop.yaml"
FIXTURES = ROOT / "tests" / "fixtures"
TOOLPATH = [sys.executable, "-m", "toolpath"]


def cypher(query, catalog=None, **parameters):
    """Plain Cypher, as a user would send it. `$catalog` is the prefix of the catalog's keys."""
    state = LocalServer().start()
    with neo4j.GraphDatabase.driver(
        state.uri, auth=("neo4j", state.password), notifications_min_severity="OFF"
    ) as driver:
        prefix = catalog and catalog.sessions.store.scope["catalog"]
        return [dict(row) for row in driver.execute_query(query, catalog=prefix, **parameters).records]


def graph_of(catalog):
    rows = cypher(
        "MATCH (a)-[e]->(b) WHERE a.toolpath_key STARTS WITH $catalog AND NOT a:Catalog "
        "RETURN a.name AS a, type(e) AS type, b.name AS b, e.path AS path",
        catalog,
    )
    return {tuple(row.values()) for row in rows}


def names(hits):
    return [hit.tool.name for hit in hits]


def lines(calls):
    return [str(call) for call in calls]


def toolpath(*arguments, env=None, input="", **options):
    """Runs the CLI in this process, which is far quicker, unless `options` need a process of its own."""
    if options:
        return toolpath_process(*arguments, env=env, input=input or None, **options)
    with contextlib.ExitStack() as stack:
        stdin, stdout, stderr = (stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3))
        stdin.write(input)
        stdin.seek(0)
        stack.enter_context(patch.multiple(sys, stdin=stdin, stdout=stdout, stderr=stderr))
        stack.enter_context(patch.dict(os.environ, dict(env or os.environ), clear=True))
        with pytest.raises(SystemExit) as ended:
            cli.app([*map(str, arguments)], prog_name="toolpath")
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(arguments, int(ended.value.code or 0), stdout.read(), stderr.read())


def toolpath_process(*arguments, **options):
    return subprocess.run([*TOOLPATH, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def spec(paths, title="Test", **rest):
    return {"openapi": "3.0.3", "info": {"title": title, "version": "1"}, "paths": paths, **rest}


def operation(name, summary=None, returns=None, parameters=(), body=None, **rest):
    content = {"content": {"application/json": {"schema": returns}}} if returns else {}
    request = {"requestBody": {"content": {"application/json": {"schema": body}}}} if body else {}
    responses = {"200": {"description": "ok", **content}}
    return {
        "operationId": name,
        "summary": summary or name,
        "parameters": [*parameters],
        "responses": responses,
        **request,
        **rest,
    }


def parameter(name, location="query", kind="string", required=False, **schema):
    return {
        "name": name,
        "in": location,
        "required": required or location == "path",
        "schema": {"type": kind, **schema},
    }


def record(title=None, /, **fields):
    properties = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in fields.items()}
    return {"type": "object", "properties": properties, **({"title": title} if title else {})}


def array(items):
    return {"type": "array", "items": {"type": items} if isinstance(items, str) else items}


def mcp_tool(name, description, **inputs):
    properties = {key: {"type": "string", "description": text} for key, text in inputs.items()}
    schema = {"type": "object", "properties": properties, "required": [*inputs]}
    return {"name": name, "description": description, "inputSchema": schema}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def serving(app, port=None):
    port = port or free_port()
    server = uvicorn.Server(uvicorn.Config(app, host="127.0.0.1", port=port, log_level="error"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_for(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join(10)


@dataclass
class Received:
    method: str
    target: str
    headers: dict
    body: bytes


class Loopback:
    """Records requests. `replies` maps a path to a body, a (status, body, headers), or a function of the request."""

    def __init__(self, tls=None):
        self.received, self.replies = [], {}
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def __getattr__(self, name):
                if not name.startswith("do_"):
                    raise AttributeError(name)
                return lambda: outer._answer(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, handler):
        body = handler.rfile.read(int(handler.headers.get("content-length", 0)))
        request = Received(handler.command, handler.path, {k.lower(): v for k, v in handler.headers.items()}, body)
        self.received.append(request)
        reply = self.replies.get(handler.path.partition("?")[0], {})
        reply = reply(request) if callable(reply) else reply
        if reply is None:  # hang up
            return
        status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        data = text.encode() if isinstance(text, str) else text
        with contextlib.suppress(ConnectionError):
            handler.send_response(status)
            for name, value in {"Content-Length": len(data), **headers}.items():
                handler.send_header(name, str(value))
            handler.end_headers()
            handler.wfile.write(data)


def json_rpc(methods, hello_headers=None):
    """A `Loopback` reply that is an MCP server. Each method is a function from the request to (result, headers)."""
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "a", "version": "1"},
    }
    methods = {"initialize": lambda _: (hello, hello_headers or {}), **methods}

    def reply(request):
        message = json.loads(request.body or "{}")
        if "id" not in message:
            return 202 if message else 405, "", {}
        result, headers = methods.get(message["method"], lambda _: (None, {}))(request)
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        return 200, {"jsonrpc": "2.0", "id": message["id"], **outcome}, {"Content-Type": "application/json", **headers}

    return reply


def paths_of(operations, texts=()):
    """Turns `{"GET /a/{b}": operation}` into OpenAPI paths. A path's parameters are integers, unless in `texts`."""
    paths = {}
    for address, each in operations.items():
        method, path = address.split()
        names = [part[1:-1] for part in path.split("/") if "{" in part]
        keys = [parameter(name, "path", "string" if name in texts else "integer") for name in names]
        paths.setdefault(path, {})[method.lower()] = each | {"parameters": [*keys, *each.get("parameters", ())]}
    return paths
