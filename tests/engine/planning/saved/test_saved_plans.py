import json

import pytest
import yaml

from helpers import SHOP, cypher, names, toolpath
from toolpath import BindingError, Call, HttpExecutor, InputError, NotFoundError, Paused
from toolpath.planning.saved.saving import tool_of_plan
from toolpath_ingest.graph.saved_plans import plans_broken_by
from toolpath_ingest.model.map import ParameterFacts
from toolpath_ingest.readers.contract import function_tool

ORDER = [
    {"name": "searchCustomers", "arguments": {"query": "Ada"}, "label": "who"},
    {"name": "listProducts", "arguments": {"page": 1}, "label": "what"},
    {
        "name": "createOrder",
        "arguments": {
            "customer_id": '$who.results[?name=="Ada"].id$',
            "product_id": '$what.items[?name=="Mug"].id$',
            "shipping": "$shipping$",
            "quantity": 1,
        },
    },
]
PARAMETERS = {"customer": "Ada", "product": "Mug", "quantity": 1}
GIVEN = {"customer": "adam", "product": "Tray", "quantity": 3, "shipping": "express"}
ABOUT = "Buy a product on behalf of a customer, both by name"


@pytest.fixture(scope="module")
def saved(new_catalog):
    catalog = new_catalog(SHOP)
    catalog.save_plan(ORDER, "buy_for", PARAMETERS, description=ABOUT)
    catalog.save_plan([Call(name="listOrders", arguments={"customer_id": 2})], "orders_of", ["customer_id"])
    return catalog


def call(name="buy_for", **arguments):
    return [{"name": name, "arguments": arguments}]


def test_a_saved_plan_is_found_described_and_exported(saved):
    tool = saved.tool("buy_for")
    assert (tool.effect, saved.tool("orders_of").effect) == ("write", "read")
    assert names(saved.search("buy a product on behalf of a customer"))[0] == "buy_for"
    schema = tool.export("anthropic")["input_schema"]
    assert schema["required"] == ["shipping", "customer", "product", "quantity"]
    assert schema["properties"]["shipping"]["enum"] == ["standard", "express"]
    assert schema["properties"]["quantity"] == {"type": "integer", "minimum": 1, "maximum": 99}
    assert "Ada" not in tool.model_dump_json()


def test_it_runs_with_other_values_and_its_write_waits_for_approval(saved, shop_url):
    run = saved.run(call(**GIVEN), HttpExecutor(shop_url))
    pause = run.finish()
    assert isinstance(pause, Paused)
    assert pause.options[0]["arguments"] == {"customer_id": 1, "product_id": 4, "shipping": "express", "quantity": 3}
    assert run.resume(True).finish().result == {"id": 13, "customer": 1, "status": "paid", "total": 60.0}


def test_it_takes_and_gives_references(saved, shop_url):
    calls = [
        {"name": "getCurrentCustomer", "label": "who"},
        {"name": "buy_for", "arguments": GIVEN | {"customer": "$who.name$"}, "label": "bought"},
        {"name": "getOrder", "arguments": {"order_id": "$bought.id$"}},
    ]
    assert saved.run(calls, HttpExecutor(shop_url), approve=True).finish().result["customer"] == 2


def test_finds_are_saved_and_can_be_passed(saved, shop_url):
    order = {"find": "order", "of": {"find": "customer", "name": "Ada"}, "where": {"total": {"gt": 40}}}
    saved.save_plan(call("getOrder", order_id=order), "large_order", {"customer": "Ada", "least": 40})
    calls = call("large_order", customer="Adam", least=5)
    assert saved.run(calls, HttpExecutor(shop_url)).finish().result["id"] == 10
    saved.remove_plan("large_order")
    calls = call("orders_of", customer_id={"find": "customer", "name": "Adam"})
    assert [each["id"] for each in saved.run(calls, HttpExecutor(shop_url)).finish().result] == [10]


@pytest.mark.parametrize("name", ['a"] | take all', r"\$what.items\$", "a$b"])
def test_a_value_stays_text(saved, shop_url, name):
    end = saved.run(call(**GIVEN | {"product": name}), HttpExecutor(shop_url), approve=True).finish()
    assert end.code == "no_match"
    assert repr(name.replace("\\", "")) in end.message


def test_bad_calls_are_refused_before_any_step(saved):
    with pytest.raises(BindingError, match="needs shipping, product, quantity"):
        saved.run(call(customer="Ada"))
    with pytest.raises(BindingError, match="no parameter 'colour'"):
        saved.run(call(**GIVEN, colour="red"))


def test_a_plan_is_hidden_with_any_of_its_steps(saved):
    steps = [step.name for step in saved.tool("orders_of").metadata.workflow.steps]

    def shown(view):
        found = [hit.tool for hit in view.search("orders of a customer", 20)]
        return ["orders_of" in [tool.name for tool in tools] for tools in (view.tools(), found)]

    assert shown(saved.restrict(allow=["orders_of", *steps])) == [True, True]
    assert shown(saved.restrict(allow=["orders_of", *steps[1:]])) == [False, False]
    assert shown(saved.restrict(sources=["saved-plans"])) == [False, False]


def test_a_plan_is_no_way_round_a_restriction(saved):
    with pytest.raises(NotFoundError, match="calls a tool that is not in this view"):
        saved.restrict(allow=["buy_for", "searchCustomers"]).run(call(**GIVEN))
    assert [tool.name for tool in saved.restrict(read_only=True).tools("saved-plans")] == ["orders_of"]
    with pytest.raises(InputError, match="does what its steps do"):
        saved.set_effect("buy_for", "read")


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("getOrder", (), "has a tool 'getOrder'"),
        ("two words", (), "A plan's name"),
        ("plan", {"who": "Grace"}, "does not hold the value"),
        ("plan", {"count": 1}, "stands for page and quantity"),
        ("plan", ["name"], "several values for 'name'"),
        ("plan", ["colour"], "no argument or field 'colour'"),
    ],
)
def test_what_cannot_be_saved_says_why(saved, name, parameters, message):
    with pytest.raises(InputError, match=message):
        saved.save_plan(ORDER, name, parameters)


def test_a_value_is_taken_out_of_a_search_text_and_a_credential_is_never_kept(saved):
    tool = saved.tool("searchCustomers")
    tool.parameters["properties"]["api_secret"] = {"type": "string"}
    calls = [Call(name="t", arguments={"query": 'name:"Ada" Adam', "api_secret": "LEAK"})]
    plan = tool_of_plan(calls, {"t": tool}, "plan", {"who": "Ada"}, "")
    assert plan.metadata.workflow.steps[0].arguments == {"query": 'name:"$who$" Adam', "api_secret": "$api_secret$"}
    assert "LEAK" not in plan.model_dump_json()


def test_a_re_ingest_marks_the_plans_that_it_breaks_and_mends_them(catalog, tmp_path):
    text = SHOP.read_text()
    catalog.ingest(yaml.safe_load(text), "shop")
    catalog.save_plan(ORDER, "buy_for", PARAMETERS)
    without_search = yaml.safe_load(text)
    del without_search["paths"]["/customers"]
    changes = {
        "shop has no GET /customers any more": without_search,
        "no longer returns `items[].name`": yaml.safe_load(text.replace("name: {type: string}, price", "price")),
        "needs `coupon`": yaml.safe_load(
            text.replace("shipping]", "shipping, coupon]").replace(
                "quantity: {", "coupon: {}\n                quantity: {"
            )
        ),
    }
    foreseen = catalog.sessions.store.read(
        lambda graph: plans_broken_by(graph, {"searchCustomers": None, "getOrder": None})
    )
    assert [each.name for each in foreseen] == ["buy_for"]
    for problem, document in changes.items():
        (broken,) = catalog.ingest(document, "shop").broken_plans
        assert problem in broken.problems[0]
        assert catalog.tool("buy_for").metadata.workflow.problems == broken.problems
    with pytest.raises(BindingError, match=r"buy_for is broken.*needs `coupon`"):
        catalog.run(call(**GIVEN))
    catalog.remove("shop")
    assert len(catalog.tool("buy_for").metadata.workflow.problems) == 3
    catalog.ingest(yaml.safe_load(text), "shop")
    catalog.dump(tmp_path / "dump")
    catalog.load(tmp_path / "dump", replace=True)
    assert catalog.tool("buy_for").metadata.workflow.problems == []
    called = cypher("MATCH ({toolpath_key: $catalog + 'buy_for'})-[:CALLS]->(tool) RETURN tool.name AS name", catalog)
    assert {row["name"] for row in called} == {"searchCustomers", "listProducts", "createOrder"}


def test_the_commands(saved, tmp_path):
    (tmp_path / "calls.json").write_text(json.dumps(ORDER[:2]))

    def listed():
        return {row["name"]: row["effect"] for row in json.loads(toolpath("plans", "--json", "-c", saved.name).stdout)}

    done = toolpath("save-plan", "look", tmp_path / "calls.json", "-p", "who=Ada", "-p", "page", "-c", saved.name)
    assert done.stdout == "Saved look(who, page).\n"
    saved.set_effect("listProducts", "write")
    assert listed()["look"] == "write"
    saved.set_effect("listProducts", None)
    assert toolpath("remove-plan", "look", "-c", saved.name).returncode == 0
    assert listed() == {"buy_for": "write", "orders_of": "read"}
    assert cypher("MATCH (node {toolpath_key: $catalog + 'look'}) RETURN node", saved) == []


def saved_arguments(parameters, *calls, facts=None):
    tool = function_tool("t", "", {"additionalProperties": True}, None)
    tool.metadata.facts.parameters = {name: ParameterFacts(**each) for name, each in (facts or {}).items()}
    steps = [Call(name="t", arguments=each, label=f"s{at}") for at, each in enumerate(calls)]
    return [step.arguments for step in tool_of_plan(steps, {"t": tool}, "p", parameters, "").metadata.workflow.steps]


@pytest.mark.parametrize("value", [7, "7", "main"])
def test_a_parameter_leaves_another_argument_that_is_equal_by_chance(value):
    assert saved_arguments(["base"], {"base": value, "head": value}) == [{"base": "$base$", "head": value}]
    assert saved_arguments(["base", "head"], {"base": value, "head": value}) == [{"base": "$base$", "head": "$head$"}]


def test_ids_in_text_that_are_equal_by_chance_stay_apart_across_calls():
    assert saved_arguments(["order"], {"order": "7"}, {"product": "7"}) == [{"order": "$order$"}, {"product": "7"}]


@pytest.mark.parametrize("parameters", [["total"], ["min_total"], {"least": 40}])
def test_a_number_is_replaced_in_its_condition_and_in_its_pushdown(parameters):
    (name,) = parameters
    calls = {"min_total": 40, "limit": 50}, {"id": "$s0[?where total>=40].id$"}
    lookup, target = saved_arguments(parameters, *calls, facts={"min_total": {"filters": "total", "op": "gte"}})
    assert (lookup, "40" in target["id"]) == ({"min_total": f"${name}$", "limit": 50}, False)


def test_a_number_is_replaced_in_a_filter_expression():
    calls = {"filter": "total gt 40", "note": "top 40"}, {"id": "$s0[?where total>40].id$"}
    lookup, _ = saved_arguments(["total"], *calls, facts={"filter": {"speaks": "odata"}})
    assert lookup == {"filter": "total gt $total$", "note": "top 40"}


def test_no_secret_is_stored_even_if_it_is_a_number():
    payment = {"cvv": 123, "pwd": "hunter2", "card_token": "tok_1", "amount": 40, "pin": True}
    assert saved_arguments((), payment) == [payment | {name: f"${name}$" for name in ("cvv", "pwd", "card_token")}]


def test_a_password_does_not_take_over_an_equal_user_name():
    login = {"user": "admin", "password": "admin", "password_again": "admin"}
    with pytest.raises(InputError, match="user has the value of password"):
        saved_arguments((), login)
    assert saved_arguments(["user"], login) == [
        {"user": "$user$", "password": "$password$", "password_again": "$password$"}
    ]


@pytest.mark.parametrize(("value", "key"), [(7, ["order.id"]), ("7", ["order.id"]), ("1204598372", None)])
def test_one_id_is_replaced_under_each_of_its_names(value, key):
    facts = {"id": {"is": key}, "order": {"is": key}, "parent": {"is": key}}
    calls = {"id": value, "parent": value}, {"order": value}
    assert saved_arguments(["id"], *calls, facts=facts) == [{"id": "$id$", "parent": value}, {"order": "$id$"}]
