"""What a gateway's rules keep from upstream servers, and from callers."""

import json

import httpx
import pytest

from gateways import Agent, bearer, run_events
from helpers import array, mcp_tool, operation, parameter, record, serving, spec, toolpath
from toolpath import SourceError
from toolpath.gateway.policy import ArgumentRule, Policy, Refused
from toolpath.gateway.service import SharedService
from toolpath.gateway.team.config import read_config
from toolpath.running.graphql import body_of
from toolpath.servers import Team, create_app, create_mcp_server
from toolpath_ingest.readers.sources import ReadOptions, read_sources

SCHEMA = """
type Query { orders(tenant: String, include_secrets: Boolean): [Order!]!  me: User }
enum Region { EU US }
input Filter { team: Int  raw: Boolean  text: String }
type User {
  id: ID!
  orders(tenant: String, include_secrets: Boolean): [Order!]!
  notes(region: Region, filter: Filter): [Order!]!
  bills(tenant: String, first: Int, after: String): Bills!
}
type Bills { nodes: [Order!]!  pageInfo: PageInfo! }
type PageInfo { hasNextPage: Boolean!  endCursor: String }
type Order { id: ID!  total: Int }
"""
RULE = ArgumentRule(
    pin={"tenant": "acme", "region": "EU", "filter.team": "7"}, forbid=["include_secrets", "filter.raw"]
)


@pytest.fixture(scope="module")
def me(tmp_path_factory):
    (path := tmp_path_factory.mktemp("graphql") / "shop.graphql").write_text(SCHEMA)
    (source,) = read_sources(str(path), ReadOptions())
    return next(tool for tool in source.tools if tool.name == "me")


def query_of(tool, rule=RULE, **arguments):
    import graphql

    policy = Policy((rule,))
    query = body_of(policy.with_pinned_selections(tool), policy.enforced(tool, arguments))["query"]
    assert graphql.validate(graphql.build_schema(SCHEMA), graphql.parse(query)) == []
    return "".join(query.split())


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        ({}, 'orders(tenant:"acme")'),
        ({}, "notes(region:EU,filter:{team:7})"),
        ({}, 'bills(first:10,tenant:"acme")'),
        ({"connection": "bills"}, 'bills(first:$first,tenant:"acme")'),
        ({"selection": "... on User { mine: orders { id } }"}, 'mine:orders(tenant:"acme")'),
        ({"selection": '{ notes(filter: {text: "a"}) { id } }'}, 'filter:{text:"a",team:7}'),
    ],
)
def test_a_pin_goes_into_each_field_of_a_selection_that_takes_it(me, arguments, part):
    assert part in query_of(me, **arguments)


@pytest.mark.parametrize(
    "field",
    [
        'orders(tenant: "rival")',
        "orders(tenant: null)",
        "orders(tenant: $after)",
        'orders(tenant: "rival", tenant: "acme")',
        "orders(include_secrets: true)",
        "notes(filter: {team: 8})",
        "notes(filter: {raw: true})",
        "notes(filter: $filter)",
    ],
)
def test_a_selection_that_breaks_a_rule_is_refused(me, field):
    with pytest.raises(Refused):
        query_of(me, selection=f"id ... on User {{ x: {field} {{ id }} }}")


def test_a_rule_for_a_tool_holds_for_a_field_of_its_name(me):
    assert 'orders(tenant:"acme")' in query_of(me, ArgumentRule(tools=["orders"], pin={"tenant": "acme"}))


def test_a_pin_is_not_skipped_where_the_fields_are_not_known(me):
    older = me.model_copy(deep=True)
    del older.metadata.graphql["inner"]
    with pytest.raises(Refused, match="Ingest"):
        query_of(older)


def test_the_rules_reach_the_server(catalog, api, tmp_path):
    api.replies["/graphql"] = {"data": {"me": {"orders": []}}}
    (tmp_path / "shop.graphql").write_text(SCHEMA)
    (path := tmp_path / "team.yaml").write_text(f"""
sources: {{shop: {{from: shop.graphql, base_url: "{api.url}/graphql"}}}}
arguments: [{{pin: {{tenant: 007, region: EU}}}}]
""")
    team = Team(path, catalog)
    team.sync()
    team.check()
    agent = Agent(create_mcp_server(team))
    assert "set by the gateway" in agent.error(
        "call_tool", name="me", arguments={"selection": 'orders(tenant: "rival") { id }'}
    )
    for arguments in ({}, {"selection": "orders { id }"}):
        agent.json("call_tool", name="me", arguments=arguments)
    assert ['orders(tenant: "007")' in json.loads(each.body)["query"] for each in api.received] == [True, True]


@pytest.mark.parametrize(
    ("written", "kind", "sent"),
    [
        *((text, "string", text) for text in ("007", "1.10", "1e3", "0x1F", "True", "false", "2031-04-01", "12")),
        ("1.10", "number", 1.1),
        ("True", "boolean", True),
        ("12", "integer", 12),
        ("[007, '${TENANT}']", "array", ["007", "acme"]),
    ],
)
def test_a_pin_goes_out_as_it_was_written(me, tmp_path, monkeypatch, written, kind, sent):
    monkeypatch.setenv("TENANT", "acme")
    (path := tmp_path / "team.yaml").write_text(f"views: {{default: {{arguments: [{{pin: {{tenant: {written}}}}}]}}}}")
    tool = me.model_copy(update={"parameters": record(tenant={"type": kind})})
    assert Policy(tuple(read_config(path).views["default"].arguments)).enforced(tool, {}) == {"tenant": sent}


@pytest.mark.parametrize("written", ["'${TENANT}'", "'eu-${TENANT}'", "['${TENANT}']", "'${TENANT:-}'", ""])
def test_an_empty_pin_is_an_error(tmp_path, monkeypatch, written):
    monkeypatch.setenv("TENANT", "")
    (path := tmp_path / "team.yaml").write_text(f"arguments:\n  - pin:\n      tenant: {written}\n")
    with pytest.raises(SourceError, match="is empty"):
        read_config(path)


def test_only_who_may_save_plans_reads_their_values(catalog, api, tmp_path):
    cases = operation("searchCases", "Search cases", array(record(id="integer")), [parameter("q")])
    case = operation("getCase", "Get a case", record(id="integer"), [parameter("case_id", "path", "integer")])
    catalog.ingest(spec({"/cases": {"get": cases}, "/cases/{case_id}": {"get": case}}), "desk")
    catalog.save_plan([{"name": "searchCases", "arguments": {"q": "Jane Doe"}}], "my_case", description="My case")
    for name in ("ada", "bot"):
        (tmp_path / name).write_text(name)
    (path := tmp_path / "team.yaml").write_text(f"""
sources: {{desk: {{base_url: "{api.url}"}}}}
views: {{doctors: {{save_plans: true}}, default: {{}}}}
callers: {{ada: {{token: {{file: ada}}, view: doctors}}, bot: {{token: {{file: bot}}}}}}
""")
    api.replies["/cases"] = lambda request: (400, {"error": request.target}, {})
    calls, found = [{"name": "my_case"}], {"name": "getCase", "arguments": {"case_id": {"find": "case", "take": 1}}}

    def all_told(name):
        with httpx.Client(base_url=url, headers=bearer(name), timeout=60) as client:
            told = [client.post(route, json={"calls": calls}).text for route in ("/resolve", "/refract", "/run")]
            told += [client.post("/refract", json={"calls": [{"name": "my_cse"}, found]}).text]
            told += [client.post(route, json={"prompt": "my case"}).text for route in ("/search", "/select", "/plan")]
            told += [client.get(route).text for route in ("/tools/my_case", "/runs")]
        return [*told, str(run_events(url, bearer(name), calls=calls, dry_run=True))]

    with serving(create_app(Team(path, catalog))) as url:
        assert [each for each in all_told("bot") if "Jane" in each] == []
        assert sum("Jane" in each for each in all_told("ada")) > 5
    assert [each.target for each in api.received] == ["/cases?q=Jane%20Doe"] * 2


def test_a_guessed_read_waits_until_the_command_confirms_it(catalog):
    catalog.ingest([mcp_tool("list_jars", "List the jars.")], "jars")
    called = []

    def service(writes="allow"):
        return SharedService(catalog, lambda tool, _: called.append(tool.name) or [], writes)

    guarded = [service("refuse"), service("confirm"), service("trust_client")]
    for each in guarded:
        assert each.reads_on_a_guess() == {"This server": ["list_jars"]}
        refusal = Agent(create_mcp_server(each)).error("call_tool", name="list_jars")
    assert (called, service().reads_on_a_guess()) == ([], {})
    assert toolpath(*refusal.split("`")[1].split()[1:]).returncode == 0
    assert Agent(create_mcp_server(guarded[0])).json("call_tool", name="list_jars") == []
