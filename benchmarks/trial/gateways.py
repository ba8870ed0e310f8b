"""The gateways of the trial. Each is opened afresh for one goal, on that goal's own server."""

import asyncio
import json
import os
import subprocess
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from mcp import Client

from toolpath import AuthProfile, Catalog, HttpExecutor
from toolpath.servers import create_mcp_server


class Opened(NamedTuple):
    """`listing` and what `call` returns are as MCP writes them."""

    listing: dict
    call: Callable[[str, dict], dict]


def executor_for(urls: dict[str, str], stack: ExitStack) -> HttpExecutor:
    """Gitea's document asks for a login. The relay before it sends the real one."""
    return stack.enter_context(HttpExecutor(urls, {"gitea": AuthProfile(username="player", password="unused")}))


def open_toolpath(catalog: Catalog, urls: dict[str, str], stack: ExitStack) -> Opened:
    gateway = create_mcp_server(catalog, executor=executor_for(urls, stack), allow_writes=True)

    def talk(work: Callable) -> dict:
        async def session() -> dict:
            async with Client(gateway) as client:
                return (await work(client)).model_dump(mode="json", by_alias=True)

        return asyncio.run(session())

    listing = talk(lambda client: client.list_tools()) | {"instructions": gateway.instructions}
    return Opened(listing, lambda tool, arguments: talk(lambda client: client.call_tool(tool, arguments)))


class Peer:
    """One process for all of FastMCP's gateways. Its log goes to `log`."""

    def __init__(self, python: Path, log: Path, stack: ExitStack) -> None:
        command = [python, "-P", Path(__file__).with_name("peer.py")]
        environment = os.environ | {"FASTMCP_CHECK_FOR_UPDATES": "off"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stack.enter_context(log.open("a"))}
        self._process = stack.enter_context(subprocess.Popen(command, env=environment, text=True, **pipes))
        self._lock = threading.Lock()

    def open(self, kind: str, seat: str, urls: dict[str, str], documents: dict[str, dict]) -> Opened:
        sources = [(name, urls[name], openapi_3(document)) for name, document in documents.items()]
        listing = self._ask(seat=seat, kind=kind, sources=sources)
        if "tools" not in listing:
            raise RuntimeError(f"FastMCP did not start: {listing}")
        return Opened(listing, lambda tool, arguments: self._ask(seat=seat, tool=tool, arguments=arguments))

    def _ask(self, **request: object) -> dict:
        with self._lock:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            return json.loads(self._process.stdout.readline())


def openapi_3(document: dict) -> dict:
    """FastMCP reads no Swagger 2. This converts what Gitea's document uses, but for its file uploads."""
    if "swagger" not in document:
        return document
    old = json.loads(
        json.dumps(document).replace("#/definitions/", "#/components/schemas/").replace('"file"', '"string"')
    )

    def content(holder: dict) -> dict:
        return {"content": {"application/json": {"schema": holder["schema"]}}} if "schema" in holder else {}

    for operation in (each for path in old["paths"].values() for each in path.values()):
        given, operation["parameters"] = operation.get("parameters", []), []
        for each in given:
            about = {key: each.pop(key) for key in ("name", "in", "description", "required") if key in each}
            if about["in"] == "body":
                operation["requestBody"] = content(each)
            elif about["in"] != "formData":
                operation["parameters"].append(about | {"schema": each})
        for status, reply in operation["responses"].items():
            if "$ref" in reply:  # a few name a schema where a response is due
                reply = old["responses"].get(reply["$ref"].rpartition("/")[2], {"schema": reply})
            operation["responses"][status] = {"description": reply.get("description", "")} | content(reply)
    return {
        "openapi": "3.0.3",
        "info": old["info"],
        "paths": old["paths"],
        "components": {"schemas": old["definitions"]},
    }
