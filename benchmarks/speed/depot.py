"""A made-up API, and its server: python -m benchmarks.speed.depot http|mcp PORT

The first part of a path is the milliseconds that the server waits before it answers.
"""

import asyncio
import json
import sys
from functools import cache
from urllib.parse import parse_qsl

import uvicorn

WAREHOUSES, CRATES_EACH, SCANS, PAGE = 40, 5, 100_000, 1000
FIELDS = {"id": "integer", "name": "string", "weight": "number"}
GOODS = [
    f"{stuff}{thing}"
    for stuff in ("oak", "tin", "clay", "wool", "glass", "paper")
    for thing in ("barrel", "drum", "pallet", "reel", "sack", "tank", "tray", "tube", "jar", "bale")
]


def document(further_kinds=()):
    paths = {
        "/warehouses": _listing("listWarehouses", "Warehouse", _parameter("name", "query", "string")),
        "/warehouses/{warehouse_id}": _one("getWarehouse", "Warehouse"),
        "/warehouses/{warehouse_id}/crates": _listing("listCrates", "Crate", _parameter("warehouse_id")),
        "/crates/{crate_id}": _one("getCrate", "Crate"),
        "/crates/{crate_id}/seal": {"post": _one("sealCrate", "Crate")["get"] | {"summary": "Seal a crate"}},
        "/scans": _listing("listScans", "Scan", _parameter("page", "query"), _parameter("per_page", "query")),
    }
    paths["/scans"]["get"]["parameters"][1]["schema"]["maximum"] = PAGE
    for kind in further_kinds:
        paths[f"/{kind}s"] = _listing(f"list{kind.title()}s", kind.title())
        paths[f"/{kind}s/{{{kind}_id}}"] = _one(f"get{kind.title()}", kind.title())
    return {"openapi": "3.0.3", "info": {"title": "Depot", "version": "1"}, "paths": paths}


def _parameter(name, place="path", kind="integer"):
    return {"name": name, "in": place, "required": place == "path", "schema": {"type": kind}}


def _row(title):
    return {"type": "object", "title": title, "properties": {name: {"type": kind} for name, kind in FIELDS.items()}}


def _get(name, summary, schema, parameters):
    responses = {"200": {"description": "", "content": {"application/json": {"schema": schema}}}}
    return {"get": {"operationId": name, "summary": summary, "parameters": parameters, "responses": responses}}


def _one(name, title):
    return _get(name, f"Get a {title.lower()}", _row(title), [_parameter(f"{title.lower()}_id")])


def _listing(name, title, *parameters):
    return _get(name, f"List {title.lower()}s", {"type": "array", "items": _row(title)}, [*parameters])


def thing(kind, number):
    return {"id": number, "name": f"{kind} {number}", "weight": number % 7}


@cache
def _body(path, query):
    asked = dict(parse_qsl(query))
    match path.split("/"):
        case ["warehouses", key, "crates"]:
            answer = [thing("crate", int(key) * 100 + number) for number in range(CRATES_EACH)]
        case ["scans"]:
            size = min(int(asked.get("per_page", 100)), PAGE)
            start = (int(asked.get("page", 1)) - 1) * size
            answer = [thing("scan", number + 1) for number in range(start, min(start + size, SCANS))]
        case [kind]:
            rows = [thing(kind[:-1], number + 1) for number in range(WAREHOUSES)]
            answer = [row for row in rows if asked.get("name", row["name"]) == row["name"]]
        case [kind, key, *_]:
            answer = thing(kind[:-1], int(key))
    return json.dumps(answer).encode()


async def app(scope, _receive, send):
    _, delay, path = scope["path"].split("/", 2)
    await asyncio.sleep(int(delay) / 1000)
    body = _body(path, scope["query_string"].decode())
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def mcp_app():
    from mcp.server import MCPServer

    server = MCPServer("scales", log_level="ERROR")

    @server.tool(annotations={"readOnlyHint": True})
    async def weigh_crate(crate_id: int) -> str:
        return json.dumps(thing("crate", crate_id))

    return server.streamable_http_app()


if __name__ == "__main__":
    is_mcp = sys.argv[1] == "mcp"
    uvicorn.run(
        mcp_app() if is_mcp else app, port=int(sys.argv[2]), log_level="error", lifespan="auto" if is_mcp else "off"
    )
