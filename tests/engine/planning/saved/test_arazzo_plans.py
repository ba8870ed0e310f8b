import shutil

import pytest
import yaml

from helpers import SHOP, cypher, lines, mcp_tool, operation, parameter, record, spec
from toolpath import Call, HttpExecutor, InputError, Plan
from toolpath.query.references import whole_reference

WORKFLOWS = SHOP.with_name("shop.arazzo.yaml")
CALL = [{"name": "order-the-bestseller", "arguments": {"email": "ada@example.com"}}]


@pytest.fixture(scope="module")
def flows(new_catalog):
    return new_catalog(WORKFLOWS)


def declared(catalog):
    query = (
        "MATCH (a)-[e:FEEDS {evidence: 'declared'}]->(b) WHERE a.toolpath_key STARTS WITH $catalog "
        "RETURN a.name, e.path, b.name, e.parameter"
    )
    return {tuple(row.values()) for row in cypher(query, catalog)}


def plan_of(catalog, *steps):
    return catalog.resolve(
        [Call(name=name, arguments=given, label=f"var{at}") for at, (name, given) in enumerate(steps, 1)]
    )


def test_a_workflow_brings_its_api_and_runs(flows, shop_url):
    assert {each.name: each.kind for each in flows.sources()}.items() >= {
        "shop": "openapi",
        "shop-workflows": "arazzo",
    }.items()
    assert flows.run(CALL, HttpExecutor(shop_url), approve=True).finish().result == {"order": 13, "total": 15.0}


def test_a_criterion_stops_the_run_and_a_missing_output_does_not(flows):
    def end_with(order):
        results = {"searchCustomers": {"results": [{"id": 2}]}, "listBestsellers": {"items": [{"id": 3}]}}
        return flows.run(CALL, lambda tool, _: results.get(tool.name, order), approve=True).finish()

    assert (
        end_with({"id": 1, "status": "refunded"}).message == 'The result of createOrder does not have status=="paid".'
    )
    end = end_with({"id": 1, "status": "paid"})
    assert (end.result, end.notes) == (
        {"order": 1, "total": None},
        ["The output total is null: order has no field 'total'."],
    )


def test_its_edges_outlive_a_re_ingest_of_the_api_and_leave_with_it(catalog, tmp_path):
    for path in (SHOP, WORKFLOWS):
        shutil.copy(path, tmp_path)
    assert catalog.ingest(tmp_path, "store").sources == ["store", "store-shop-workflows"]
    edges = {
        ("searchCustomers", "results[].id", "createOrder", "customer_id"),
        ("listBestsellers", "items[].id", "createOrder", "product_id"),
    }
    assert declared(catalog) == edges
    (tmp_path / "shop.yaml").write_text(SHOP.read_text().replace("Search customers", "Find customers"))
    report = catalog.ingest(tmp_path, "store")
    assert (report.changed, report.added, report.warnings, declared(catalog)) == (["searchCustomers"], [], [], edges)
    catalog.remove("store-shop-workflows")
    assert declared(catalog) == set()


def test_an_api_out_of_reach_is_known_by_its_operations_or_named_as_missing(flows):
    document = yaml.safe_load(WORKFLOWS.read_text(encoding="utf-8"))
    document["sourceDescriptions"] = [{"name": "theirs", "url": "/elsewhere/api.yaml"}]
    document["workflows"][0]["workflowId"] = "again"
    assert flows.ingest(document, "again").warnings == []
    document["workflows"][0]["steps"][0]["operationId"] = "unheardOf"
    assert "outside the source's folder" in flows.ingest(document, "again").warnings[0].message


def test_a_plan_is_written_as_plain_arazzo(flows, tmp_path):
    flows.plan("Show the reviews of the top bestselling product", "listReviews").save(tmp_path / "plan.json")
    assert Plan.load(tmp_path / "plan.json").to_arazzo()["workflows"][0]["steps"][-1]["operationId"] == "listReviews"
    order = {"customer_id": "$who$", "product_id": "$var1.items[0].id$", "shipping": "express"}
    success = [{"condition": "$statusCode >= 200 && $statusCode < 300"}]
    assert plan_of(flows, ("listProducts", {"page": 2}), ("createOrder", order)).to_arazzo("buy") == {
        "arazzo": "1.0.1",
        "info": {"title": "buy", "version": "1.0.0"},
        "sourceDescriptions": [{"name": "shop", "url": "./shop.yaml", "type": "openapi"}],
        "workflows": [
            {
                "workflowId": "buy",
                "inputs": {"type": "object", "properties": {"who": {}}, "required": ["who"]},
                "steps": [
                    {
                        "stepId": "var1",
                        "operationId": "listProducts",
                        "parameters": [{"name": "page", "in": "query", "value": 2}],
                        "successCriteria": success,
                        "outputs": {"id": "$response.body#/items/0/id"},
                    },
                    {
                        "stepId": "var2",
                        "operationId": "createOrder",
                        "requestBody": {
                            "contentType": "application/json",
                            "payload": {
                                "customer_id": "$inputs.who",
                                "product_id": "$steps.var1.outputs.id",
                                "shipping": "express",
                            },
                        },
                        "successCriteria": success,
                    },
                ],
            }
        ],
    }


def test_a_plan_comes_back_as_it_was_and_a_selection_stops_other_runners(flows, shop_url):
    plan = plan_of(
        flows,
        ("getCurrentCustomer", {}),
        ("searchCustomers", {"query": "$var1.name$", "email": r"$var1.email$ or \$x\$ for $who$"}),
        ("listOrders", {"customer_id": '$var2.results[?where name==@"var1.name" | take one].id$'}),
        ("getOrder", {"order_id": "$var3[-1].id$"}),
        ("refundOrder", {"order_id": '$var3[?status=="paid" | where total in [30, 42] | sort -total | take all].id$'}),
    )
    document = plan.to_arazzo("back")
    steps = document["workflows"][0]["steps"]
    assert ["x-toolpath-select" in step for step in steps] == [False, True, True, False, False]
    assert [step["successCriteria"][-1]["condition"] == "$statusCode == 0" for step in steps] == [
        False,
        True,
        True,
        False,
        False,
    ]
    assert flows.ingest(document).warnings == []
    back = flows.tool("back").metadata.workflow.steps
    assert [(s.label, s.name, s.arguments) for s in back] == [(s.label, s.name, s.arguments) for s in plan.steps]


def test_what_arazzo_cannot_express_is_an_error(flows):
    flows.ingest([mcp_tool("ping", "Ping.")], "local")
    for step, message in [
        (("ping", {}), "cannot express ping"),
        (("searchCustomers", {"query": "$inputs.secret"}), "would read as an expression"),
        (("getOrder", {"order_id": "$memory[*].id$"}), "selects from an input"),
    ]:
        with pytest.raises(InputError, match=message):
            plan_of(flows, step).to_arazzo()


def test_a_plan_with_finds_comes_back_and_does_the_same(flows, shop_url):
    order = {"find": "order", "of": {"find": "customer", "name": "Ada"}, "sort": "total", "take": 1}
    plan = flows.resolve([{"name": "getOrder", "arguments": {"order_id": order}}])
    flows.ingest(plan.to_arazzo("cheapest"))
    back = flows.resolve([{"name": "cheapest"}])
    assert lines(back.steps) == lines(plan.steps)
    assert flows.run(back, HttpExecutor(shop_url)).finish().result["id"] == 11


def test_a_workflow_is_written_back_with_its_criteria_and_outputs(flows):
    plan = flows.resolve([{"name": "order-the-bestseller", "arguments": {"email": "$email$"}}])
    (workflow,) = plan.to_arazzo()["workflows"]
    assert list(workflow["inputs"]["properties"]) == ["email"]
    assert workflow["steps"][-1]["successCriteria"][-1] == {"condition": "$response.body#/status == 'paid'"}
    assert workflow["outputs"] == {"order": "$steps.order.outputs.id", "total": "$steps.order.outputs.total"}


def test_a_criterion_on_an_item_of_a_list_is_checked_and_written_back(flows):
    criterion = {"condition": "$response.body#/items/1/name == 'Mug'"}
    document = plan_of(flows, ("listBestsellers", {})).to_arazzo("second")
    document["workflows"][0]["steps"][0]["successCriteria"].append(criterion)
    assert flows.ingest(document).warnings == []

    def end_with(*names):
        return flows.run([{"name": "second"}], lambda *_: {"items": [{"name": name} for name in names]}).finish()

    assert end_with("Pot", "Mug").result == {"items": [{"name": "Pot"}, {"name": "Mug"}]}
    assert 'does not have name=="Mug"' in end_with("Mug", "Pot").message
    assert "has only 1 items" in end_with("Mug").message
    (workflow,) = flows.resolve([{"name": "second"}]).to_arazzo()["workflows"]
    assert workflow["steps"][0]["successCriteria"][-1] == criterion


def test_a_declared_flow_joins_tools_that_nothing_else_would(catalog):
    paths = {
        "/desk": {"get": operation("askDesk", returns=record(slip=record(mark="string")))},
        "/parcels": {"get": operation("showParcel", parameters=[parameter("chit", required=True)])},
    }
    steps = [
        {"stepId": "a", "operationId": "askDesk", "outputs": {"it": "$response.body#/slip/mark"}},
        {
            "stepId": "b",
            "operationId": "showParcel",
            "parameters": [{"name": "chit", "in": "query", "value": "$steps.a.outputs.it"}],
        },
    ]
    catalog.ingest(spec(paths), "post")
    assert [slot.parameter for slot in catalog.resolve([{"name": "showParcel"}]).slots] == ["chit"]
    described = [{"name": "post", "url": "post.json"}]
    catalog.ingest(
        {"arazzo": "1.0.0", "sourceDescriptions": described, "workflows": [{"workflowId": "w", "steps": steps}]}
    )
    desk, parcel = catalog.resolve([{"name": "showParcel"}]).steps
    assert (desk.name, parcel.bindings[0].evidence) == ("askDesk", "declared")
    assert whole_reference(parcel.arguments["chit"]).contract_path == "slip.mark"


def test_a_workflow_breaks_with_a_field_that_only_its_criterion_tests(catalog):
    def desk(**members):
        return spec({"/desk": {"get": operation("askDesk", returns=record(id="string", **members))}})

    catalog.ingest(desk(state="string"), name="desk")
    document = catalog.resolve([{"name": "askDesk"}]).to_arazzo("ask")
    document["workflows"][0]["steps"][0]["successCriteria"].append({"condition": "$response.body#/state == 'open'"})
    catalog.ingest(document)
    catalog.save_plan([{"name": "ask"}], "ask_again")
    broken = catalog.impact(desk(status="string"), name="desk").broken_plans
    assert [plan.name for plan in broken if "no longer returns `state`" in plan.problems[0]] == ["ask", "ask_again"]


def test_inputs_fill_a_whole_body_and_a_text_and_stay_text(catalog):
    catalog.ingest(
        spec({"/notes": {"post": operation("addNote", body=record(title="string", text="string"))}}), "notes"
    )
    payloads = ["$inputs.note", {"title": "For {$inputs.who}: {$inputs.note#/title}", "text": "$inputs.absent"}]
    steps = [
        {"stepId": f"add{at}", "operationId": "addNote", "requestBody": {"payload": payload}}
        for at, payload in enumerate(payloads)
    ]
    inputs = record(note={"type": "object"}, who="string", absent="string")
    workflow = {"workflowId": "note-twice", "inputs": inputs, "steps": steps}
    catalog.ingest(
        {"arazzo": "1.0.1", "sourceDescriptions": [{"name": "notes", "url": "n.json"}], "workflows": [workflow]}
    )
    sent = []
    call = Call(name="note-twice", arguments={"note": {"title": "b$ 5"}, "who": "$a."})
    catalog.run([call], lambda _, arguments: sent.append(arguments) or {}, approve=True).finish()
    assert sent == [{"title": "b$ 5"}, {"title": "For $a.: b$ 5"}]
    with pytest.raises(InputError, match="as an object"):
        catalog.run([Call(name="note-twice", arguments={"note": "text", "who": "Ada"})])
