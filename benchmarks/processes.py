"""Commands and servers as processes of their own, and a client that adds little to their time."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil

from benchmarks.common import ROOT

FASTMCP = "fastmcp==4.2.*"
_START_SECONDS = 300
_PROTOCOL = "2026-07-28"
_META = {"io.modelcontextprotocol/protocolVersion": _PROTOCOL, "io.modelcontextprotocol/clientCapabilities": {}}


def python(*arguments):
    """What the process printed. An exit with 1 is a command's way to say no, and then it prints its answer too."""
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0 or (done.stdout and "Traceback" not in done.stderr), done.stderr
    return done.stdout


def toolpath(*arguments):
    return python("-m", "toolpath", *arguments)


def fastmcp_python():
    from prefect_server import python_with

    return python_with("fastmcp", FASTMCP)


@dataclass
class Served:
    url: str
    process: psutil.Popen


@contextlib.contextmanager
def serving(command, ready=None, **variables):
    """A server whose command ends with its port, once it listens and its path `ready` answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"FASTMCP_CHECK_FOR_UPDATES": "off"} | variables
    with (
        tempfile.TemporaryFile("w+") as log,
        psutil.Popen([*command, str(port)], env=environment, cwd=ROOT, stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_up(port, ready):
                assert process.poll() is None and time.monotonic() < deadline, log.seek(0) or log.read()
                time.sleep(0.2)
            yield Served(f"http://127.0.0.1:{port}", process)
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def _is_up(port, ready):
    with (
        contextlib.suppress(ConnectionError),
        contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as probe,
    ):
        probe.request("GET", ready) if ready else probe.connect()
        return not ready or probe.getresponse().status == 200
    return False


class Wire:
    """One connection to a server. Each method returns the answer's text, and raises if it is a failure."""

    def __init__(self, url, token=None):
        self.url = url
        self._connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=300)
        self._headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self._headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._used = 0.0

    def get(self, path):
        return self._send("GET", path, None, {})

    def post(self, path, /, **body):
        return self._send("POST", path, json.dumps(body).encode(), {})

    def rpc(self, method, **params):
        """The result of an MCP request."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": _META}}
        headers = {"MCP-Protocol-Version": _PROTOCOL, "Mcp-Method": method}
        headers |= {"Mcp-Name": params["name"]} if "name" in params else {}
        text = self._send("POST", "/mcp", json.dumps(request).encode(), headers)
        return json.loads(text[text.index("{") :])["result"]

    def attempt(self, tool, /, **arguments):
        """Whether an MCP tool failed, and its text."""
        result = self.rpc("tools/call", name=tool, arguments=arguments)
        return result.get("isError", False), result["content"][0]["text"]

    def tool(self, tool, /, **arguments):
        has_failed, text = self.attempt(tool, **arguments)
        assert not has_failed, text
        return text

    def _send(self, method, path, body, headers):
        if time.monotonic() - self._used > 3:  # the server closes an idle connection
            self._connection.close()
        self._connection.request(method, path, body, self._headers | headers)
        response = self._connection.getresponse()
        text, self._used = response.read().decode(), time.monotonic()
        assert response.status == 200, (response.status, text)
        return text
