"""Questions, through the catalog, the MCP gateway and HTTP."""

import json
import threading

import pytest
from fastapi.testclient import TestClient
from neo4j import GraphDatabase
from typer.testing import CliRunner

from gateways import Agent, audit_lines
from helpers import array, operation, parameter, record, spec
from toolpath import FindError, InputError, RunError
from toolpath.cli import app
from toolpath.gateway import entity_list
from toolpath.gateway.access import Caller
from toolpath.gateway.calling import Gateway
from toolpath.gateway.policy import ArgumentRule, Policy
from toolpath.gateway.runs import RunOptions
from toolpath.integration.providers import tools_for
from toolpath.servers import create_app, create_mcp_server

FARMS = [{"id": n, "name": name} for n, name in enumerate(["North", "South", "East"], 1)]
COWS = {
    1: [{"number": 1, "name": "Bea", "litres": 10}, {"number": 2, "name": "Cleo", "litres": 30}],
    2: [{"number": 1, "name": "Dot", "litres": 5}],
    3: [],
}
SALES = [{"id": n, "state": "open" if n % 3 else "paid", "farm_ref": str(n % 2 + 1)} for n in range(1, 31)]
FARM, COW = parameter("farm_id", "path", "integer"), parameter("number", "path", "integer")
BRIEF = {"number": "integer", "name": "string", "litres": "integer"}
SALE = record("Sale", id="integer", state={"type": "string", "enum": ["open", "paid"]}, farm_ref="string")
SALES_PAGE = record(items=array(SALE), total="integer")
DAIRY = spec(
    {
        "/farms": {"get": operation("listFarms", "List farms", array(record("Farm", id="integer", name="string")))},
        "/farms/{farm_id}/cows": {"get": operation("listCows", "List cows", array(record(**BRIEF)), [FARM])},
        "/farms/{farm_id}/cows/{number}": {
            "get": operation("getCow", "Get a cow", record("Cow", **BRIEF, breed="string"), [FARM, COW]),
            "delete": operation("sellCow", "Sell a cow", None, [FARM, COW]),
        },
        "/sales": {
            "get": operation(
                "listSales", "List sales", SALES_PAGE, [parameter("state"), parameter("page", kind="integer")]
            )
        },
    },
    title="Dairy",
)
SALES_FACTS = {
    "returns": [{"entity": "sale", "at": "items[]", "covers": "all"}],
    "parameters": {"state": {"filters": "state"}},
    "paging": {"by": "page", "parameter": "page", "first": 1, "total": "total"},
}


class Dairy:
    def __init__(self, filters=True):
        self.calls, self._filters = [], filters

    def __call__(self, tool, arguments):
        self.calls.append((tool.name, arguments))
        if tool.name == "listSales":
            rows = [each for each in SALES if not self._filters or arguments.get("state") in (None, each["state"])]
            return {"items": rows[4 * (arguments.get("page", 1) - 1) :][:4], "total": len(rows)}
        if tool.name == "getCow":
            cow = COWS[arguments["farm_id"]][arguments["number"] - 1]
            return cow | {"breed": "Jersey" if cow["litres"] < 20 else "Angus"}
        return {"listFarms": FARMS, "listCows": COWS.get(arguments.get("farm_id"))}.get(tool.name)

    def made(self, name):
        return [arguments for called, arguments in self.calls if called == name]


@pytest.fixture(scope="module")
def catalog(new_catalog):
    made = new_catalog(DAIRY)
    made.apply_map({"dairy": {"tools": {"listSales": SALES_FACTS}}})
    return made


@pytest.fixture
def dairy():
    return Dairy()


@pytest.fixture
def agent(catalog, dairy):
    return Agent(create_mcp_server(catalog, executor=dairy, allow_writes=True))


def test_rows_carry_their_parents_keys_and_only_a_named_field_costs_a_read(catalog, dairy):
    rows = catalog.query({"find": "cow", "where": {"number": 1}}, dairy)
    assert rows == [COWS[1][0] | {"farm_id": 1}, COWS[2][0] | {"farm_id": 2}]
    tables = {"cows": {"find": "cow"}, "farms": {"find": "farm"}}
    sql = "SELECT f.name, sum(litres) AS litres FROM cows JOIN farms f ON f.id = farm_id GROUP BY 1"
    assert catalog.query(tables, dairy, sql=sql) == [{"name": "North", "litres": 40}, {"name": "South", "litres": 5}]
    assert (len(dairy.made("listFarms")), dairy.made("getCow")) == (2, [])
    sql = "SELECT name, farm_id FROM cow WHERE breed = 'Jersey'"
    assert catalog.query({"find": "cow"}, dairy, sql=sql) == [
        {"name": "Bea", "farm_id": 1},
        {"name": "Dot", "farm_id": 2},
    ]
    assert catalog.query({"find": "cow", "name": "Cleo", "get": "breed"}, dairy) == [{"breed": "Angus"}]
    assert catalog.query({"find": "cow", "of": {"find": "farm", "name": "East"}}, dairy) == []


def test_the_signed_in_user_stands_alone(shop):
    for me in ("me", "shop/me"):
        assert shop.query({"find": me}, lambda tool, arguments: {"id": 2, "by": tool.name}) == [
            {"id": 2, "by": "getCurrentCustomer"}
        ]


def test_wrong_sql_and_wrong_names_cost_no_request(catalog, dairy):
    with pytest.raises(InputError, match=r"no such column: litre\b.*litres.*farm_id"):
        catalog.query({"find": "cow"}, dairy, sql="SELECT litre FROM cow")
    with pytest.raises(FindError, match="The card: cow: ") as caught:
        catalog.query({"find": "cow", "where": {"liters": 5}}, dairy)
    assert (caught.value.suggestion, dairy.calls) == ({"find": "cow", "where": {"litres": 5}}, [])


@pytest.mark.parametrize(
    ("where", "filters", "count", "requests"),
    [({"state": "paid"}, True, 10, 1), ({"state": "paid"}, False, 10, 8), ({"id": {"lt": 7}}, True, 6, 8)],
)
def test_a_total_is_a_count_only_where_the_server_applies_every_condition(catalog, where, filters, count, requests):
    dairy = Dairy(filters)
    assert catalog.query({"find": "sale", "where": where}, dairy, sql="SELECT count(*) AS n FROM sale") == [
        {"n": count}
    ]
    assert len(dairy.calls) == requests


@pytest.mark.parametrize(("entity", "advice"), [("sale", "`where` state"), ("cow", "`of` one farm")])
def test_a_question_past_the_limit_says_so_first(catalog, dairy, entity, advice):
    with pytest.raises(RunError, match=f"`max_requests` is 3. Narrow {entity} with {advice}"):
        catalog.query({"find": entity}, dairy, max_requests=3)
    assert len(dairy.calls) == 1


def test_the_command_line_gives_the_suggestion_and_the_passes(catalog):
    def said(*words):
        return CliRunner().invoke(app, [*words, "--catalog", catalog.name]).output

    assert 'Suggestion: {"find":"cow","sort":"litres"}' in said("query", '{"find": "cow", "sort": "liters"}')
    calls = [{"name": "sellCow", "arguments": {"number": {"find": "cow", "name": "Dot"}}}]
    assert "\n".join(["", *catalog.resolve(calls).passes, ""]) in said("resolve", json.dumps(calls), "--explain")


def test_the_gateway_shows_the_names_that_a_find_needs(agent, catalog, dairy, monkeypatch):
    listed = agent.tools()["query"].description
    assert ("cow(number name litres breed farm_id>farm)" in listed, "state:open|paid" in listed) == (True, True)
    (hit,) = agent.json("search_tools", query="sell a cow")
    assert ("farm_id: integer (farm)" in hit["inputs"], "cards" in hit) == (True, False)
    monkeypatch.setattr(entity_list, "CARDS_LISTED", 2)  # as in a large catalog, whose list has only names
    agent = Agent(create_mcp_server(catalog, executor=dairy, allow_writes=True))
    assert "cow(" not in agent.tools()["query"].description
    hit = agent.json("search_tools", query="sell a cow")[0]
    assert sorted(card.partition(":")[0] for card in hit["cards"]) == ["cow", "farm"]
    assert "breed" in " ".join(agent.json("describe_tool", name="sellCow")["cards"])
    assert "Card of cow: " in tools_for([catalog.tool("sellCow")], "anthropic", finds=catalog)[0]["description"]
    error = agent.error("call_tool", name="sellCow", arguments={"number": {"find": "cow", "where": {"liters": 5}}})
    assert json.loads(error.partition("Suggestion: ")[2])[0]["arguments"]["number"]["where"] == {"litres": 5}
    assert "inside the find" in agent.error("query", find={"find": "cow"}, where={"litres": 5})


def test_a_questions_rows_are_a_table_and_go_to_a_write(agent, dairy):
    reply = agent.json("query", find={"find": "cow"})
    assert (reply["count"], reply["rows"][2], reply["fetched_if_named"]) == (3, [1, "Dot", 5, 2], ["breed"])
    assert reply["writes"] == "sellCow(farm_id, number)"
    poor = agent.json("query", sql=f"SELECT farm_id, number FROM {reply['handle']} WHERE litres < 20")["handle"]
    arguments = {"farm_id": f"${poor}[*].farm_id$", "number": f"${poor}[*].number$"}
    assert len(agent.json("call_tool", name="sellCow", arguments=arguments)["done"]) == 2
    assert dairy.made("sellCow") == [{"farm_id": 1, "number": 1}, {"farm_id": 2, "number": 1}]
    done = agent.json("call_tool", name="sellCow", arguments={"number": {"find": "cow", "name": "Cleo"}})
    assert done == {"done": ["cow Cleo (2) of farm_id 1"]}


def test_a_bulk_write_shows_each_rows_parent_before_and_after(agent, catalog, dairy, monkeypatch):
    monkeypatch.setitem(COWS, 2, [COWS[1][0]])  # the same number and name on two farms
    arguments = {"number": {"find": "cow", "name": "Bea", "take": "all"}}
    question = catalog.run([{"name": "sellCow", "arguments": arguments}], dairy).finish().message
    assert ('farm_id: 1 (farm "North")' in question, 'farm_id: 2 (farm "South")' in question) == (True, True)
    done = agent.json("call_tool", name="sellCow", arguments=arguments)
    assert done == {"done": ["cow Bea (1) of farm_id 1", "cow Bea (1) of farm_id 2"], "calls": 2}


def test_a_value_that_every_row_has_is_said_once(agent):
    reply = agent.json("query", find={"find": "sale", "where": {"state": "paid", "id": {"lt": 7}}})
    assert reply["in_every_row"] == {"state": "paid"}
    assert (reply["columns"], reply["rows"]) == (["id", "farm_ref"], [[3, "2"], [6, "1"]])


def test_select_takes_the_conditions_of_a_find(agent):
    select = {
        "where": {"farm_ref": {"find": "farm", "name": "South"}},
        "any": [{"id": {"lt": 6}}, {"id": 29}],
        "not": {"state": "paid"},
        "fields": ["id"],
    }
    assert agent.json("call_tool", name="listSales", select=select)["rows"] == [{"id": 1}, {"id": 5}, {"id": 29}]


def test_views_pins_forbids_and_the_audit_hold_for_every_lookup(catalog, dairy):
    rule = ArgumentRule(pin={"farm_id": 2}, forbid=["state"])
    gateway = Gateway(catalog, dairy, caller=Caller(policy=Policy((rule,))))
    with audit_lines() as lines:
        assert json.loads(gateway.query({"find": "cow", "get": "name"}, None, RunOptions()).text) == {"name": "Dot"}
        paid = gateway.query({"find": "sale", "where": {"state": "paid"}}, "SELECT count(*) n FROM sale", RunOptions())
    assert json.loads(paid.text) == {"n": 10}
    assert not any("state" in each for each in dairy.made("listSales"))
    assert [line["tool"] for line in lines] == [name for name, _ in dairy.calls]
    with pytest.raises(RunError, match="set by the gateway"):
        gateway.query({"find": "cow", "of": {"find": "farm", "name": "North"}}, None, RunOptions())
    client = TestClient(create_app(catalog, executor=dairy), base_url="http://localhost")
    assert client.post("/query", json={"find": {"find": "farm"}}).json() == FARMS
    assert client.post("/query", json={"find": {"find": "farm"}, "allow": ["listSales"]}).status_code == 400
    problem = client.post("/query", json={"find": {"find": "cow", "sort": "liters"}}).json()
    assert (problem["nearest"][0], problem["suggestion"]) == ("litres", {"find": "cow", "sort": "litres"})


def test_the_gateways_lookups_run_side_by_side(catalog, dairy):
    together = threading.Barrier(len(FARMS), timeout=30)

    class Wide:
        def concurrency(self, tool):
            return len(FARMS)

        def execute(self, tool, arguments):
            if tool.name == "listCows":
                together.wait()
            return dairy(tool, arguments)

    assert json.loads(Gateway(catalog, Wide()).query({"find": "cow"}, None, RunOptions()).text)["count"] == 3


def test_a_parents_empty_key_is_a_null_cell_and_loses_no_row(new_catalog):
    board = record("Board", id="integer", slug="string", name="string")
    charts = operation("listCharts", None, array(record("Chart", id="integer")), [parameter("board_id", "path")])
    paths = {
        "/boards": {"get": operation("listBoards", None, array(board))},
        "/boards/{board_id}/charts": {"get": charts},
    }
    catalog = new_catalog(spec(paths))
    catalog.apply_map({"test": {"entities": {"board": {"key": ["slug", "id"]}}}})
    boards = [{"id": 1, "slug": None, "name": "Sales"}, {"id": 2, "slug": "ops", "name": "Ops"}]

    def execute(tool, given):
        return boards if tool.name == "listBoards" else [{"id": 10 * int(given["board_id"])}]

    assert [(row["id"], row["board_slug"]) for row in catalog.query({"find": "chart"}, execute)] == [
        (10, None),
        (20, "ops"),
    ]
    assert catalog.query({"find": "chart", "of": {"find": "board", "name": "Sales"}}, execute)[0]["board_slug"] is None


def test_a_wide_tables_error_keeps_the_columns_like_the_missing_one(catalog):
    rows = [{**{f"field{number}": 1 for number in range(80)}, "labels": {"name": "bug"}}]
    with pytest.raises(InputError, match=r"labels\.name"):
        catalog.query({"t": rows}, sql="SELECT labels FROM t")


def test_a_card_follows_an_edge_that_is_deleted_in_neo4j_browser(new_catalog, dairy, monkeypatch):
    monkeypatch.setattr(entity_list, "CARDS_LISTED", 2)
    catalog = new_catalog(DAIRY)
    agent, store = Agent(create_mcp_server(catalog, executor=dairy, allow_writes=True)), catalog.sessions.store

    def cards():
        return " ".join(agent.json("search_tools", query="sell a cow")[0]["cards"])

    assert "no list" not in cards()
    address = store.database.address()
    with GraphDatabase.driver(address.uri, auth=address.auth) as browser:
        query = "MATCH (:ToolSchema {toolpath_key: $key})-[rows:RETURNS]->() DELETE rows"
        browser.execute_query(query, key=f"{store.scope['catalog']}listCows")
    assert "no list" in cards()
