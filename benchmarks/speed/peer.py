"""FastMCP in front of an upstream, run in FastMCP's own environment: peer.py WAY URL DOCUMENT PORT"""

import asyncio
import json
import sys

import httpx2
from fastmcp import Client, FastMCP
from fastmcp.server import create_proxy


async def main(way, url, document, port):
    if way == "proxy":
        server = create_proxy(url)
    elif way == "proxy with one kept session":
        server = create_proxy(await Client(url).__aenter__())
    else:
        server = FastMCP.from_openapi(json.loads(document), httpx2.AsyncClient(base_url=url, trust_env=False))
    await server.run_async("http", port=int(port), show_banner=False, log_level="ERROR")


asyncio.run(main(*sys.argv[1:]))
