"""The MCP gateway for one caller."""

import asyncio
import json
import re
from typing import get_args

import pytest
from mcp import Client
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp.types import ToolListChangedNotification

from gateways import Agent, audit_lines
from helpers import FIXTURES, array, mcp_tool, operation, parameter, record, serving, spec
from toolpath import HttpExecutor, McpExecutor
from toolpath.gateway.results.selection import Select
from toolpath.gateway.service import SharedService
from toolpath.gateway.views import NameFilter, View
from toolpath.query.finds import KEYS
from toolpath.servers import create_mcp_app, create_mcp_server
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.embedding import Embedder

HIVES = [{"id": n, "name": f"hive-{n}", "site": "orchard" if n % 4 else "roof", "notes": "n" * 400} for n in range(90)]
HIVE = record("Hive", id="integer", name="string", site="string", notes="string")
BY_ID = [parameter("hive_id", "path", "integer")]
APIARY = spec(
    {
        "/hives": {
            "get": operation("listHives", "List the hives", array(HIVE), [parameter("page", kind="integer", default=1)])
        },
        "/hives/{hive_id}": {"get": operation("getHive", "Get a hive", HIVE, BY_ID)},
        "/hives/{hive_id}/feed": {"post": operation("feedHive", "Feed a hive", HIVE, BY_ID, record(note="string"))},
    },
    title="Apiary",
)
CHOOSE = [
    {"name": "listHives", "label": "hives"},
    {"name": "feedHive", "arguments": {"hive_id": '$hives[?site=="roof"].id$'}},
]


class Apiary:
    def __init__(self):
        self.calls = []

    def __call__(self, tool, arguments):
        self.calls.append((tool.name, arguments))
        if tool.name == "listHives":
            return HIVES[40 * (arguments.get("page", 1) - 1) :][:40]
        return HIVES[arguments["hive_id"]]

    @property
    def writes(self):
        return [arguments for name, arguments in self.calls if name == "feedHive"]


@pytest.fixture(scope="module")
def hives(new_catalog):
    return new_catalog(APIARY)


@pytest.fixture
def apiary():
    return Apiary()


@pytest.fixture
def agent(hives, apiary):
    return Agent(create_mcp_server(hives, executor=apiary, allow_writes=True))


def handle_in(text, kind):
    return re.search(rf"{kind}_[0-9a-f]{{12}}", text)[0]


def test_a_large_result_is_kept_read_and_passed_on(agent, apiary):
    shown = agent.json("call_tool", name="listHives")
    assert (shown["count"], shown["shape"]["site"], shown["rows"][0]["name"]) == (40, "string", "hive-0")
    select = {"where": {"site": "roof"}, "sort": "-id", "take": 2, "fields": ["id"], "keep": True}
    picked = agent.json("read_result", handle=shown["handle"], select=select)
    assert picked["rows"] == [{"id": 36}, {"id": 32}]
    arguments = {"hive_id": f"${picked['handle']}[*].id$", "note": f"$5 or $a.b$ for ${shown['handle']}[1].name$"}
    agent.json("call_tool", name="feedHive", arguments=arguments)
    assert apiary.writes == [{"hive_id": n, "note": "$5 or $a.b$ for hive-1"} for n in (36, 32)]
    assert "Nothing is kept" in agent.error("read_result", handle="result_000000000000")


def test_a_handle_is_never_taken_for_the_rows_that_were_selected_from_it(agent, apiary):
    select = {"where": {"name": "hive-7"}, "fields": ["id"]}
    whole = agent.json("call_tool", name="listHives", select=select)["handle"]
    for path in ("[0].id", "[*].id"):
        assert '"keep": true' in agent.error("call_tool", name="feedHive", arguments={"hive_id": f"${whole}{path}$"})
    picked = agent.json("read_result", handle=whole, select=select | {"keep": True})["handle"]
    agent.json("call_tool", name="feedHive", arguments={"hive_id": f"${picked}[0].id$"})
    agent.json("read_result", handle=whole, select={"keep": True})
    agent.json("call_tool", name="feedHive", arguments={"hive_id": f"${whole}[0].id$"})
    assert apiary.writes == [{"hive_id": 7}, {"hive_id": 0}]


@pytest.mark.parametrize("path", [None, "items"])
def test_a_list_that_is_read_for_several_things_is_selected_from_as_one(path, new_catalog):
    page = parameter("page", kind="integer", default=1)
    listing = operation("listFrames", "List a hive's frames", record(items=array(record(id="integer"))), [*BY_ID, page])
    catalog = new_catalog(APIARY | {"paths": APIARY["paths"] | {"/hives/{hive_id}/frames": {"get": listing}}})

    def execute(tool, arguments):
        page = arguments.get("page", 1)
        if tool.name == "listHives":
            return HIVES[:3] if page == 1 else []
        return {"items": [{"id": 10 * arguments["hive_id"] + page}] if page <= 2 else []}

    call = {"name": "listFrames", "arguments": {"hive_id": {"find": "hive", "take": "all"}}}
    agent = Agent(create_mcp_server(catalog, executor=execute))
    shown = agent.json("call_tool", **call, select={"path": path, "sort": "-id", "fields": ["id"]})
    assert [row["id"] for row in shown["rows"]] == [22, 21, 12, 11, 2, 1]


@pytest.mark.parametrize(
    ("tool", "given", "unknown"),
    [
        ("call_tool", {"name": "listHives", "args": {"page": 2}}, "args"),
        ("call_tool", {"name": "listHives", "where": {"site": "roof"}}, "where"),
        ("read_result", {"handle": "result_000000000000", "count": True}, "count"),
        ("run_plan", {"steps": [{"name": "feedHive", "arguments": {"hive_id": 1}}], "dry_run": True}, "dry_run"),
        ("run_plan", {"steps": [{"name": "listHives", "select": {"take": 1}}]}, "select"),
    ],
)
def test_a_misplaced_argument_is_refused_and_never_ignored(agent, apiary, tool, given, unknown):
    assert (f"no `{unknown}`" in agent.error(tool, **given), apiary.calls) == (True, [])


def test_a_selection_outlives_a_pause(agent):
    question = agent.error("run_plan", steps=CHOOSE, select={"fields": ["name"]})
    assert agent.json("run_plan", resume=re.search(r"pause_\w+", question)[0], answer=1) == {"name": "hive-4"}


def test_a_graphql_selection_without_the_cursor_is_not_counted(new_catalog):
    catalog = new_catalog(FIXTURES / "apiary" / "apiary.graphql")
    agent = Agent(create_mcp_server(catalog, executor=lambda tool, arguments: {"nodes": [{"id": "1"}]}))
    said = agent.error("call_tool", name="hives", arguments={"selection": "nodes { id }"}, select={"count": True})
    assert "pageInfo" in said


def test_a_count_is_of_the_whole_list_or_fails(catalog):
    state = parameter("state", enum=["open", "closed", "all"], default="open")
    tickets = array(record("Ticket", id="integer", state="string"))
    catalog.ingest(
        spec({"/tickets": {"get": operation("listTickets", returns=record(items=tickets), parameters=[state])}})
    )
    rows, beside = [{"id": 1, "state": "open"}, {"id": 2, "state": "closed"}], {}

    def desk(tool, arguments):
        return {"items": [row for row in rows if arguments.get("state", "open") in ("all", row["state"])], **beside}

    agent = Agent(create_mcp_server(catalog, executor=desk))
    closed = agent.json("call_tool", name="listTickets", select={"where": {"state": "closed"}, "count": True})
    assert closed["value"] == {"count": 1}
    assert 'unless `state` is "all"' in agent.json("call_tool", name="listTickets", select={"count": True})["note"]
    beside["total"] = 45
    assert "counts 45 rows" in agent.error("call_tool", name="listTickets", select={"count": True})


def test_a_note_on_pages_comes_only_where_there_may_be_more(agent, catalog):
    assert "one page" in agent.json("call_tool", name="listHives", select={"fields": ["id"]})["note"]
    catalog.ingest([mcp_tool("list_jars", "List the jars.")])
    unpaged = Agent(create_mcp_server(catalog, executor=lambda tool, arguments: HIVES, allow_writes=True))
    assert "note" not in unpaged.json("call_tool", name="list_jars", select={"take": 1})


def test_a_selection_up_front_reads_the_pages_that_it_needs(agent, apiary):
    assert agent.json("call_tool", name="listHives", select={"where": {"site": "roof"}, "count": True}) == {"count": 23}
    apiary.calls.clear()
    shown = agent.json("call_tool", name="listHives", select={"skip": 41, "take": 1, "fields": ["name"]})
    assert (shown["rows"], len(apiary.calls), "may go on" in shown["note"]) == ([{"name": "hive-41"}], 2, True)


def test_a_wrong_selection_does_not_lose_the_result_of_a_write(agent, apiary):
    said = agent.error("call_tool", name="feedHive", arguments={"hive_id": 3}, select={"fields": ["title"]})
    assert "The call was made" in said
    assert agent.json("read_result", handle=handle_in(said, "result"), select={"path": "name"}) == "hive-3"
    assert "It takes path" in agent.error("call_tool", name="feedHive", arguments={"hive_id": 3}, select={"top": 1})
    assert len(apiary.writes) == 1


def test_a_find_stands_for_an_id_and_one_that_cannot_bind_lists_the_fields(agent, apiary):
    def feeding(**find):
        return {"name": "feedHive", "arguments": {"hive_id": {"find": "hive", **find}}}

    assert agent.json("call_tool", **feeding(name="hive-85"))["id"] == 85
    said = agent.error("call_tool", **feeding(where={"weight": 3}))
    assert ("FindError" in said, "site" in said) == (True, True)
    assert apiary.writes == [{"hive_id": 85}]


def test_a_find_brings_the_scope_that_the_call_leaves_out(catalog):
    frames = array(record("Frame", id="integer", name="string"))
    by_both = [*BY_ID, parameter("frame_id", "path", "integer")]
    paths = {
        "/hives/{hive_id}/frames": {"get": operation("listFrames", "List frames", frames, BY_ID)},
        "/hives/{hive_id}/frames/{frame_id}": {"delete": operation("removeFrame", "Remove a frame", None, by_both)},
    }
    catalog.ingest(APIARY | {"paths": APIARY["paths"] | paths})
    results = {"listHives": HIVES[:3], "listFrames": [{"id": 7, "name": "brood"}]}

    def execute(tool, given):
        return [] if given.get("page", 1) > 1 else results.get(tool.name, given)

    server = create_mcp_server(catalog, executor=execute, allow_writes=True)
    frame = {"find": "frame", "name": "brood", "of": {"find": "hive", "name": "hive-2"}}
    sent = Agent(server).json("call_tool", name="removeFrame", arguments={"frame_id": frame})
    assert sent == {"hive_id": 2, "frame_id": 7}


def test_a_choice_shows_ids_and_names_and_resumes_once(agent, apiary):
    said = agent.error("run_plan", steps=CHOOSE)
    assert ('"2":"hive-8 (8)"' in said, "nnn" in said) == (True, False)
    resume = {"resume": handle_in(said, "pause"), "answer": 2}
    assert agent.json("run_plan", **resume)["id"] == 8
    assert "used up" in agent.error("run_plan", **resume)
    assert apiary.writes == [{"hive_id": 8}]


def test_a_trusted_client_first_sees_what_a_write_touches(hives, apiary):
    agent = Agent(create_mcp_server(SharedService(hives, apiary, "trust_client")))
    steps = [CHOOSE[0], {"name": "feedHive", "arguments": {"hive_id": "$hives[?| where id<2 | take all].id$"}}]
    said = agent.error("run_plan", steps=steps, answers={"approve:1": True})
    assert ('2. hive_id: 1 (hive "hive-1")' in said, apiary.writes) == (True, [])
    with audit_lines() as lines:
        agent.json("run_plan", resume=handle_in(said, "pause"), answer=True)
    assert [(line["tool"], line["approval"]) for line in lines] == [("feedHive", "client")] * 2


def test_a_tool_hidden_as_a_write_is_refused_as_such(hives, apiary):
    agent = Agent(create_mcp_server(hives.restrict(read_only=True), executor=apiary, allow_writes=True))
    for tool in ("call_tool", "describe_tool"):
        assert "read-only" in agent.error(tool, name="feedHive")
    outside = Agent(create_mcp_server(hives.restrict(read_only=True, allow=["getHive"]), executor=apiary))
    assert "no tool 'feedHive'" in outside.error("call_tool", name="feedHive")
    assert apiary.calls == []


def test_the_listing_names_what_the_view_holds_and_teaches_finds(agent, hives):
    tools = agent.tools()
    assert "[apiary] hive(" in tools["query"].description
    assert "save_plan" not in tools
    narrow = Agent(create_mcp_server(hives.restrict(allow=["getHive"]))).tools()
    assert "(1 tool: hive)" in narrow["search_tools"].description


def test_the_listing_teaches_every_key_of_a_find_and_an_error_those_of_a_selection(agent):
    tools = agent.tools()
    assert {*KEYS, *get_args(Operator)} - {"eq"} <= set(re.findall(r"\w+", tools["query"].description))
    said = agent.error("call_tool", name="listHives", select={"top": 1})
    assert {name.rstrip("_") for name in Select.model_fields} <= set(re.findall(r"\w+", said))
    assert len(json.dumps([[tool.description, tool.input_schema] for tool in tools.values()])) < 2400


def test_a_gateway_only_names_the_hits_that_are_unlikely_to_be_called(shop, api):
    def search(server, **options):
        return Agent(server).json("search_tools", query="reviews of a product", **options)

    gateway = create_mcp_server(shop, executor=HttpExecutor(api.url))
    every, lean = [hit["name"] for hit in search(gateway, top_k=8)], search(gateway)
    named = lean[-1]["see_also"].split(", ")
    assert (lean[0]["name"], len(named) > len(lean)) == ("listReviews", True)
    assert sorted([hit["name"] for hit in lean] + named) == sorted(every)
    assert [hit["name"] for hit in search(create_mcp_server(shop))] == every


def test_a_lookup_that_no_find_can_make_keeps_its_signature(catalog, apiary):
    catalog.ingest(
        [
            mcp_tool("resolve_shelf", "Look up which shelf a text means.", text="Any words."),
            mcp_tool("read_manual", "Read a manual.", shelf_id="The id that resolve_shelf gives."),
        ]
    )
    hits = Agent(create_mcp_server(catalog, executor=apiary)).json("search_tools", query="read a manual")
    assert {hit["name"]: hit["inputs"] for hit in hits}["resolve_shelf"] == "text: string"


def test_a_brief_result_has_a_handle_to_the_rest(hives):
    keeper = {"id": 4, "login": "ada", "bio": "Keeps bees."}
    hive = {"id": 1, "name": "Roof", "url": "https://bees.example/1", "fed": False, "notes": None, "keeper": keeper}
    agent = Agent(create_mcp_server(hives, executor=lambda tool, arguments: hive, allow_writes=True))
    answer = agent.json("call_tool", name="feedHive", arguments={"hive_id": 1}, select={"brief": True})
    assert answer["value"] == {"id": 1, "name": "Roof", "fed": False, "keeper": "ada (4)"}
    assert agent.json("read_result", handle=answer["handle"]) == hive
    picked = agent.json("read_result", handle=answer["handle"], select={"brief": True, "fields": ["url", "notes"]})
    assert picked == {"url": hive["url"], "notes": None}


def test_a_search_that_finds_nothing_says_what_there_is(agent):
    note = agent.json("search_tools", query="explain quantum chromodynamics")[-1]["note"]
    assert (note.startswith("No tool is likely to fit."), "hive" in note) == (True, True)
    assert "note" not in agent.json("search_tools", query="list the hives")[-1]


def test_a_guess_never_stands_behind_a_read_only_hint(catalog, hives, apiary):
    def hint(served, **options):
        tools = Agent(create_mcp_server(served, executor=apiary, **options)).tools()
        return tools["call_tool"].annotations.read_only_hint

    catalog.ingest([mcp_tool("list_jars", "List the jars.")])
    assert (hint(hives), hint(hives, allow_writes=True), hint(catalog)) == (True, False, True)
    read_only = SharedService(catalog.restrict(read_only=True), apiary, "allow")
    assert read_only.reads_on_a_guess() == {"This server": ["list_jars"]}
    strict = Agent(create_mcp_server(catalog.restrict(read_only="strict"), executor=apiary))
    assert "only guessed" in strict.error("call_tool", name="list_jars")


@pytest.mark.parametrize("names", [None, NameFilter(["*Hive"], ["list*"])], ids=["whole", "patterns"])
def test_a_valid_call_costs_one_query_and_no_embedding(hives, apiary, names, monkeypatch):
    database, queries = hives.sessions.store.database, []
    read = database.read

    async def calls(client):
        await client.list_tools()
        monkeypatch.setattr(database, "read", lambda *given: queries.append(given[0]) or read(*given))
        monkeypatch.setattr(database, "write", None)
        monkeypatch.setattr(Embedder, "embed", None)
        for name in ("getHive", "feedHive"):
            assert not (await client.call_tool("call_tool", {"name": name, "arguments": {"hive_id": 2}})).is_error

    Agent(create_mcp_server(SharedService(View(hives, names), apiary, "allow"))).talk(calls)
    assert len(queries) == 2


def test_every_call_is_audited_without_its_values(hives, apiary):
    agent = Agent(create_mcp_server(hives, executor=apiary))
    with audit_lines() as lines:
        agent.json("call_tool", name="getHive", arguments={"hive_id": 77})
        agent.error("call_tool", name="getHive", arguments={"hive_id": 7777})
        agent.error("call_tool", name="feedHive", arguments={"hive_id": 77, "note": "a secret"})
    assert [(line["caller"], line["tool"], line["effect"], line["approval"], line["outcome"]) for line in lines] == [
        ("local", "getHive", "read", "not_needed", "ok"),
        ("local", "getHive", "read", "not_needed", "error/IndexError"),
        ("local", "feedHive", "write", "none", "refused/WritesOff"),
    ]
    assert not re.search(r"secret|\b7777\b", json.dumps(lines))


def test_results_are_observed_as_a_setting(catalog):
    catalog.ingest([mcp_tool("list_jars", "List the jars.")])
    agent = Agent(
        create_mcp_server(catalog.observing(), executor=lambda *_: [{"id": 1, "name": "Honey"}], allow_writes=True)
    )
    agent.json("call_tool", name="list_jars")
    assert "[].name" in agent.json("describe_tool", name="list_jars")["returns"]


def test_media_and_progress_pass_through(catalog):
    upstream = MCPServer("kiln", log_level="CRITICAL")

    @upstream.tool()
    async def photograph_kiln(ctx: Context) -> list:
        """Take a picture of the kiln."""
        for stage in (1, 2):
            await ctx.report_progress(stage, 2)
        return ["Glowing.", Image(data=b"\x89PNG" * 9000, format="png")]

    seen = []

    async def note(progress, total, message):
        seen.append((progress, total))

    with serving(upstream.streamable_http_app()) as url, McpExecutor(f"{url}/mcp") as executor:
        catalog.ingest(f"{url}/mcp")
        agent = Agent(create_mcp_server(catalog, executor=executor, allow_writes=True))
        result = agent.talk(lambda it: it.call_tool("call_tool", {"name": "photograph_kiln"}, progress_callback=note))
    text, image = result.content
    assert (text.text, image.type, image.mime_type, len(image.data)) == ("Glowing.", "image", "image/png", 48_000)
    assert seen == [(1, 2), (2, 2)]


def test_clients_of_both_eras_hear_of_a_change(catalog):
    catalog.ingest([mcp_tool("list_jars", "List the jars.")], "jars")

    async def listen(url):
        heard = asyncio.Event()

        async def on_message(message):
            if isinstance(message, ToolListChangedNotification):
                heard.set()

        async with Client(url, mode="legacy", message_handler=on_message) as older, Client(url) as newer:
            assert older.server_capabilities.tools.list_changed
            async with newer.listen(tools_list_changed=True) as changes, asyncio.timeout(60):
                await asyncio.to_thread(catalog.ingest, [mcp_tool("list_lids", "List the lids.")], "lids")
                await anext(changes)
                await heard.wait()
            return (await older.list_tools()).tools[0].description

    with serving(create_mcp_app(catalog, sessions=True)) as url:
        assert "lids (1 tool" in asyncio.run(listen(f"{url}/mcp"))
