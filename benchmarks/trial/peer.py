"""FastMCP's gateways, run in FastMCP's own environment. Each line in is a request, and each line out its reply."""

import asyncio
import json
import os
import sys

import httpx2
from fastmcp import Client, FastMCP
from fastmcp.experimental.transforms.code_mode import CodeMode
from fastmcp.server.transforms.search import BM25SearchTransform

CALLS_OF_A_SCRIPT = 500  # as many as a question to Toolpath may make, where the default is 50


def gateway(kind, sources):
    server = FastMCP("gateway")
    for name, url, document in sources:
        http = httpx2.AsyncClient(base_url=url, timeout=30, trust_env=False)
        server.mount(FastMCP.from_openapi(document, http, name=name, validate_output=False), namespace=name)
    server.add_transform(CodeMode(max_tool_calls=CALLS_OF_A_SCRIPT) if kind == "code" else BM25SearchTransform())
    return server


async def answer(server, request):
    async with Client(server) as client:
        if "tool" not in request:
            tools = [tool.model_dump(mode="json", by_alias=True) for tool in await client.list_tools()]
            return {"instructions": server.instructions, "tools": tools}
        reply = await client.call_tool_mcp(request["tool"], request["arguments"])
        return reply.model_dump(mode="json", by_alias=True)


async def main():
    servers = {}
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a script may print
    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        try:
            if "sources" in request:
                servers[request["seat"]] = gateway(request["kind"], request["sources"])
            reply = await answer(servers[request["seat"]], request)
        except Exception as error:  # noqa: BLE001 - the model is told, as a client would tell it
            reply = {"isError": True, "content": [{"type": "text", "text": f"{type(error).__name__}: {error}"}]}
        print(json.dumps(reply), file=replies, flush=True)


asyncio.run(main())
