"""Run by the token benchmark in FastMCP's own environment: plain_gateway.py TOOLS.json RELAY_URL json|markdown

The tools have the names and input schemas that Toolpath read, and the relay makes their calls. So the two gateways
differ only in what they do themselves.
"""

import json
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from fastmcp import FastMCP
from fastmcp.server.transforms.search import BM25SearchTransform
from fastmcp.server.transforms.search.base import serialize_tools_for_output_markdown
from fastmcp.tools.base import Tool, ToolResult

tools, relay, form = sys.argv[1:]


class Relayed(Tool):
    async def run(self, arguments):
        request = Request(relay, json.dumps({"name": self.name, "arguments": arguments}).encode())
        with build_opener(ProxyHandler({})).open(request) as reply:
            return ToolResult(content=reply.read().decode())


server = FastMCP("plain")
for definition in json.loads(Path(tools).read_text(encoding="utf-8")):
    server.add_tool(Relayed(**definition))
serializer = serialize_tools_for_output_markdown if form == "markdown" else None
server.add_transform(BM25SearchTransform(search_result_serializer=serializer))
server.run(show_banner=False, log_level="ERROR")
