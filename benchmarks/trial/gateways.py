"""The gateways of the trial. Each is opened afresh for one goal, on that goal's own server."""

import asyncio
import json
import os
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from mcp import Client

from benchmarks.judge.document import document
from benchmarks.judge.server import Server
from toolpath import Catalog, HttpExecutor
from toolpath.servers import create_mcp_server


class Opened(NamedTuple):
    """`listing` and what `call` returns are as MCP writes them."""

    listing: dict
    call: Callable[[str, dict], dict]


def open_toolpath(catalog: Catalog, server: Server, stack: ExitStack) -> Opened:
    gateway = create_mcp_server(catalog, executor=stack.enter_context(HttpExecutor(server.urls)), allow_writes=True)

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

    def open(self, kind: str, seat: str, server: Server) -> Opened:
        sources = [(each.name, server.urls[each.name], document(each)) for each in server.world.services]
        listing = self._ask(seat=seat, kind=kind, sources=sources)
        if "tools" not in listing:
            raise RuntimeError(f"FastMCP did not start: {listing}")
        return Opened(listing, lambda tool, arguments: self._ask(seat=seat, tool=tool, arguments=arguments))

    def _ask(self, **request: object) -> dict:
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())
