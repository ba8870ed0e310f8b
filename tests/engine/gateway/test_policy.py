import pytest

from helpers import array, operation, parameter, record, spec
from toolpath import ReturnableError, ToolSchema
from toolpath.gateway.access import Caller
from toolpath.gateway.calling import Gateway
from toolpath.gateway.policy import ArgumentRule, Policy, Refused
from toolpath.gateway.roster import matches

TOOL = ToolSchema(
    name="read_blocks",
    source="prefect",
    operation="POST /blocks/filter",
    parameters=record(
        include_secrets="boolean",
        tenant="string",
        filter=record(team="integer", name="string"),
        parts=array(record(raw="boolean")),
    )
    | {"required": ["tenant"]},
)
POLICY = Policy((ArgumentRule(pin={"tenant": "acme", "filter.team": 7}, forbid=["include_secrets", "parts.raw"]),))


@pytest.mark.parametrize("given", [{}, {"tenant": "acme"}, {"filter": None}, {"filter": {"team": "7"}}])
def test_pins_are_added(given):
    assert POLICY.enforced(TOOL, given) == {"tenant": "acme", "filter": {"team": 7}}


@pytest.mark.parametrize(
    "given",
    [
        {"include_secrets": True},
        {"Include_Secrets": True},
        {"parts": [{}, {"raw": True}]},
        {"tenant": "other"},
        {"TENANT": "other"},
        {"filter": {"team": 8}},
        {"filter": '{"team": 8}'},
    ],
)
def test_another_value_is_refused_and_never_replaced(given):
    with pytest.raises(Refused):
        POLICY.enforced(TOOL, given)


def test_the_caller_is_not_offered_what_it_cannot_choose():
    offered = POLICY.offered(TOOL).parameters
    assert offered == record(filter=record(name="string"), parts=array(record())) | {"required": []}
    assert "tenant" in TOOL.parameters["properties"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("read_*", True), ("prefect/*", True), ("POST /blocks/*", True), ("read", False), ("READ_*", False)],
)
def test_patterns(pattern, expected):
    assert matches(TOOL, [pattern]) is expected


def test_a_rule_for_graphqls_node_covers_each_of_its_types():
    tool = ToolSchema(name="node_Hive", source="bees", operation="node.Hive", parameters=record(tenant="string"))
    policy = Policy((ArgumentRule(tools=["bees/node"], pin={"tenant": "acme"}, forbid=["selection"]),))
    assert policy.enforced(tool, {}) == {"tenant": "acme"}
    with pytest.raises(Refused):
        policy.enforced(tool, {"selection": "id"})
    assert not matches(tool, ["node"])


def test_a_pin_that_is_text_takes_the_type_of_its_argument():
    tool = ToolSchema(
        name="export", operation="export", parameters=record(secrets="boolean", team="integer", zip="string")
    )
    policy = Policy((ArgumentRule(pin={"secrets": "False", "team": "7", "zip": "8001"}),))
    assert policy.enforced(tool, {"team": "7"}) == {"secrets": False, "team": 7, "zip": "8001"}


def test_a_repair_asks_for_no_pinned_argument_of_a_tool_that_it_comes_to(catalog):
    tenant = parameter("tenant", required=True)
    hives = operation("listHives", None, array(record(id="string")), [tenant])
    hive = operation("getHive", None, None, [tenant, parameter("hive_id", "path")])
    catalog.ingest(spec({"/hives": {"get": hives}, "/hives/{hive_id}": {"get": hive}}))
    gateway = Gateway(catalog, None, caller=Caller(policy=POLICY))

    def advice(name, **arguments):
        with pytest.raises(ReturnableError) as raised:
            gateway.call(name, arguments)
        return str(raised.value)

    assert "Try instead: listHives()" in advice("listHivs")
    assert "listHives()" in advice("getHive")
    assert "tenant" not in advice("listHivs") + advice("getHivee", hive_id="1")
    assert "tenant is set by the gateway" in advice("listHivs", tenant="other")
