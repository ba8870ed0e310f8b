"""A `select` means what the same conditions mean in a find, and never passes one page off as the whole list."""

import json

import pytest

from gateways import Agent
from helpers import array, operation, parameter, record, spec
from toolpath import FindError, ReturnableError, RunError
from toolpath.gateway.access import Caller
from toolpath.gateway.calling import Gateway
from toolpath.gateway.results.selection import Select
from toolpath.gateway.runs import RunOptions
from toolpath.servers import create_mcp_server

STAGES = ["todo", "in_progress", "done"]
TASKS = [
    {"id": 1, "title": "10 ideas", "stage": "done", "kind": "bug", "release": "1.10", "opened_at": "2024-03-01"},
    {"id": 2, "title": "9 lives", "stage": "todo", "kind": "chore", "release": "1.9", "opened_at": "2024-05-01"},
    {"id": 3, "title": "Audit", "stage": "in_progress", "kind": "spike", "release": "1.2", "opened_at": "2024-01-01"},
]
for task, sprint, notes in zip(TASKS, (7, 8, 8), (1, 3, 0), strict=True):
    task["seen"] = 1_700_000_000_000 - task["id"]
    task |= {"sprint": {"id": sprint, "days": 15 - sprint}, "notes": [{"id": n, "text": "x"} for n in range(notes)]}
TASK = record(
    "Task",
    id="integer",
    title="string",
    stage={"type": "string", "enum": STAGES},
    kind={"type": "string", "enum": ["bug", "chore"]},
    release="string",
    seen="integer",
    opened_at={"type": "string", "format": "date"},
    sprint=record(id="integer", days="integer"),
    notes=array(record(id="integer", text="string")),
)
PAGED = [parameter("page", kind="integer", default=1), parameter("per_page", kind="integer", default=2)]
FIELDS = {"stage": {"order": STAGES}, "release": {"type": "version"}, "seen": {"type": "time", "unit": "s"}}


def board(tool, arguments):
    size = arguments.get("per_page", 2)
    return {"items": TASKS[size * (arguments.get("page", 1) - 1) :][:size], "total": len(TASKS)}


@pytest.fixture(scope="module")
def tasks(new_catalog):
    listing = operation("listTasks", "List tasks", record(items=array(TASK), total="integer"), PAGED)
    catalog = new_catalog(spec({"/tasks": {"get": listing}}))
    catalog.apply_map({"test": {"entities": {"task": {"created": "opened_at", "fields": FIELDS}}}})
    return catalog


@pytest.fixture(scope="module")
def agent(tasks):
    return Agent(create_mcp_server(tasks, executor=board))


@pytest.mark.parametrize(
    ("select", "ids"),
    [
        ({"sort": "stage"}, [2, 3, 1]),
        ({"sort": "-release"}, [1, 2, 3]),
        ({"sort": "-created"}, [2, 1, 3]),
        ({"sort": "name"}, [2, 1, 3]),
        ({"sort": "-notes.count"}, [2, 1, 3]),
        ({"where": {"stage": {"gte": "in_progress"}}}, [1, 3]),
        ({"where": {"Stage": "In-Progress"}}, [3]),
        ({"where": {"sprint": 7}}, [1]),
        ({"where": {"notes": {"count": 0}}}, [3]),
    ],
)
def test_a_select_and_a_find_give_the_same_rows(agent, tasks, select, ids):
    assert [row["id"] for row in tasks.query({"find": "task", **select}, board)] == ids
    select = select | {"fields": ["id"]}
    called = agent.json("call_tool", name="listTasks", select=select)
    handles = called["handle"], agent.json("query", find={"find": "task"})["handle"]
    for reply in (called, *(agent.json("read_result", handle=each, select=select) for each in handles)):
        assert [row["id"] for row in reply["rows"]] == ids


@pytest.mark.parametrize(
    ("select", "problem"),
    [
        ({"where": {"stage": "doing"}}, "in_progress"),
        ({"where": {"notes": {"gt": 1}}}, "`count`"),
        ({"where": {"sprint": {"gt": 7}}}, "Name one of its fields"),
        ({"where": {"title": {"count": 1}}}, "no count"),
        ({"where": {"opened_at": "yesterday"}}, "is a time"),
        ({"where": {"notes.txet": "x"}}, "no field 'notes.txet'"),
        ({"sort": "-kind"}, "no known order"),
    ],
)
def test_a_select_refuses_what_a_find_refuses(agent, tasks, select, problem):
    with pytest.raises(FindError):
        tasks.query({"find": "task", **select}, board)
    assert problem in agent.error("call_tool", name="listTasks", select=select)


def test_the_rows_outrank_an_enum_or_a_unit_that_the_map_has_wrong(agent):
    assert agent.json("call_tool", name="listTasks", select={"sort": "seen"})["rows"][0]["id"] == 3
    assert agent.json("call_tool", name="listTasks", select={"where": {"kind": "spike"}, "count": True}) == {"count": 1}


def test_whatever_is_computed_from_one_page_says_so(agent):
    assert '"take": "all"' in agent.raw("call_tool", name="listTasks").content[1].text
    handle = agent.json("call_tool", name="listTasks", select={"keep": True})["handle"]
    assert "one page" in agent.json("read_result", handle=handle, select={"count": True})["note"]
    count, note = agent.raw("query", sql=f"SELECT count(*) AS n FROM {handle}").content
    assert (json.loads(count.text), "one page" in note.text) == ({"n": 2}, True)
    whole = agent.json("call_tool", name="listTasks", select={"take": "all"})["handle"]
    assert agent.json("read_result", handle=whole, select={"count": True}) == {"count": 3}


def test_a_tool_that_may_write_is_called_once_and_its_count_says_so(catalog):
    page, calls = record(items=array(record("Jar", id="integer")), next_cursor="string"), []
    catalog.ingest([{"name": "jar_browser", "inputSchema": record(cursor="string"), "outputSchema": page}])

    def execute(tool, arguments):
        calls.append(arguments)
        return {"items": [{"id": 1}], "next_cursor": "x"}

    agent = Agent(create_mcp_server(catalog, executor=execute, allow_writes=True))
    note = agent.json("call_tool", name="jar_browser", select={"count": True})["note"]
    assert (note, calls) == ('This is one page of jar_browser. For the next, add {"cursor": "x"}.', [{}])


def test_no_caveat_or_failed_page_shows_a_saved_plans_hidden_values(catalog):
    page, wanted = record(items=array(record("Jar", id="integer")), next_cursor="string"), record(q="string")
    wanted["properties"]["cursor"] = {"type": "string"}
    catalog.ingest(spec({"/jars/search": {"post": operation("searchJars", "Search jars", page, [], record(f=wanted))}}))
    facts = {"effect": "read", "paging": {"by": "cursor", "parameter": "f.cursor", "next": "next_cursor"}}
    catalog.apply_map({"test": {"tools": {"searchJars": facts}}})
    catalog.save_plan([{"name": "searchJars", "arguments": {"f": {"q": "hidden"}}}], "jars")

    def execute(tool, arguments):
        if "cursor" in arguments["f"]:
            raise RunError("api", "server_error", f"{arguments} failed.")
        return {"items": [{"id": 1}], "next_cursor": "x"}

    gateway = Gateway(catalog, execute, caller=Caller(sees_plan_values=False))
    note = gateway.call_tool("jars", {}, Select(), RunOptions()).note
    assert ("may lack rows" in note, "hidden" in note) == (True, False)
    with pytest.raises(ReturnableError, match="server_error") as raised:
        gateway.call_tool("jars", {}, Select(count=True), RunOptions())
    assert "hidden" not in str(raised.value)


@pytest.fixture(scope="module")
def kanban(new_catalog):
    """Two sources that both have boards."""
    boards = {"/boards": {"get": operation("listBoards", None, array(record("Board", id="integer", name="string")))}}
    status = parameter("status", enum=["open", "done", "all"], default="open")
    cards = array(record("Card", id="integer", board_id="integer", status="string"))
    catalog = new_catalog()
    catalog.ingest(
        spec(boards | {"/cards": {"get": operation("listCards", None, cards, [status, PAGED[0]])}}), "kanban"
    )
    catalog.ingest(spec(boards), "other")
    rows = [{"id": n, "board_id": n % 2, "status": "done" if n == 2 else "open"} for n in range(1, 6)]

    def execute(tool, arguments):
        if tool.name != "listCards":
            return [{"id": int(tool.source == "kanban"), "name": "Work"}]
        shown = [row for row in rows if arguments.get("status", "open") in ("all", row["status"])]
        return shown[2 * (arguments.get("page", 1) - 1) :][:2]

    return Agent(create_mcp_server(catalog, executor=execute))


@pytest.mark.parametrize(("page", "status", "ids"), [(2, "open", [4, 5]), (1, "done", [2])])
def test_a_default_filter_is_not_lifted_under_a_later_page(kanban, page, status, ids):
    reply = kanban.json("call_tool", name="listCards", arguments={"page": page}, select={"where": {"status": status}})
    assert [row["id"] for row in reply["rows"]] == ids


def test_a_find_in_a_select_means_the_results_own_source(kanban):
    select = {"where": {"board_id": {"find": "board", "name": "Work"}}}
    called = kanban.json("call_tool", name="listCards", select=select)
    for reply in (called, kanban.json("read_result", handle=called["handle"], select=select)):
        assert [row["id"] for row in reply["rows"]] == [1, 3, 5]
