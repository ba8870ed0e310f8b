import json

import pytest
import yaml

from helpers import FIXTURES, SHOP, array, cypher, graph_of, operation, parameter, record, spec, toolpath


def shop_without(*paths):
    document = yaml.safe_load(SHOP.read_text())
    for path in paths:
        del document["paths"][path]
    return document


def stranded(impact):
    return {(each.tool, each.parameter): each.producers for each in impact.stranded}


@pytest.fixture(scope="module")
def curated(new_catalog):
    catalog = new_catalog(SHOP)
    ship = operation("ship", parameters=[parameter("order_id", kind="integer", required=True)])
    catalog.ingest(spec({"/parcels": {"post": ship}}), name="post")
    catalog.set_field("order_id", "shop/order.id", source="post")
    catalog.link("listBestsellers", "listReviews", "items[].id", "product_id")
    catalog.unlink("listProducts", "deleteProduct")
    calls = [{"name": "listBestsellers", "arguments": {}, "label": "best"}]
    calls.append({"name": "listReviews", "arguments": {"product_id": "$best.items[0].id$"}})
    catalog.save_plan(calls, "buzz")
    return catalog


def farm(things="hives", scale="box", visited="ref"):
    def get(name, *keys, returns=None):
        return {"get": operation(name, None, returns, [parameter(key, "path") for key in keys])}

    paths = {
        f"/{things}": get("listAll", returns=array(record(id="string", name="string"))),
        f"/{things}/{{id}}": get("getOne", "id"),
        f"/scales/{{{scale}}}/weight": get("weigh", scale),
        "/visits": get("listVisits", returns=array(record(id="string", **{visited: "string"}))),
        "/crates/{crate_id}": get("getCrate", "crate_id"),
    }
    return spec(paths, "Farm")


def test_a_correction_that_names_what_is_renamed_breaks(new_catalog):
    catalog = new_catalog(farm())
    catalog.set_field("box", "hive.id")
    catalog.set_output("listVisits", "[].ref", "hive.id")

    def broken(**renamed):
        return [each.name.split(" > ")[1] for each in catalog.impact(farm(**renamed), name="farm").broken_links]

    assert broken(things="colonies") == ["parameters", "tools"]
    assert (broken(scale="unit"), broken(visited="target"), broken()) == (["parameters"], ["tools"], [])
    catalog.ingest(farm(visited="target"), name="farm")
    assert broken(visited="other") == []
    catalog.ingest(farm(), name="farm")
    assert ("listVisits", "PRODUCES", "hive.id", "[].ref") in graph_of(catalog)


def test_an_ingest_warns_of_the_curation_that_it_makes_stale(new_catalog):
    catalog = new_catalog(farm())
    catalog.set_field("box", "hive.id")
    catalog.link("listVisits", "getCrate", "[].ref", "crate_id")

    def stale(**renamed):
        warnings = catalog.ingest(farm(**renamed), name="farm").warnings
        return [(each.code, each.where) for each in warnings if each.code.startswith("stale")]

    assert {*stale(scale="unit", visited="target")} >= {
        ("stale_link", "listVisits -> getCrate"),
        ("stale_correction", "farm > parameters > box > is"),
    }
    assert stale() == []


def test_an_operation_that_moves_keeps_its_name_its_links_and_its_plans(new_catalog):
    catalog = new_catalog(farm())
    catalog.link("listAll", "getCrate", "[].id", "crate_id")
    catalog.save_plan([{"name": "listAll"}], "census")
    impact = catalog.impact(farm("v2/hives"), name="farm")
    assert {(each.tool, each.code) for each in impact.breaking} == {("listAll", "tool_moved"), ("getOne", "tool_moved")}
    assert impact.broken_plans == impact.broken_links == []
    report = catalog.ingest(farm("v2/hives"), name="farm")
    assert (report.added, report.removed, report.broken_plans) == ([], [], [])
    assert catalog.run([{"name": "census"}], lambda tool, _: tool.operation).finish().result == "GET /v2/hives"
    assert catalog.resolve([{"name": "getCrate"}]).steps[0].name == "listAll"


def test_a_tool_that_was_said_to_read_loses_that_with_its_method(catalog):
    def effect_at(method, path):
        catalog.ingest(spec({path: {method: operation("sweep")}}), name="farm")
        return catalog.tool("sweep").effect

    assert effect_at("post", "/sweeps") == "write"
    catalog.set_effect("sweep", "read")
    assert (effect_at("post", "/v2/sweeps"), effect_at("delete", "/v2/sweeps")) == ("read", "write")


@pytest.mark.parametrize(
    ("changed", "problem"),
    [
        ({"note": {"type": "string", "maxLength": 3}}, "does not take 'Fragile' for `note`"),
        ({"days": {"type": "integer", "maximum": 5}}, "does not take '7' for `days`"),
        ({"tags": array(record(name="string"))}, "takes an object for `tags[]`"),
        ({"note": {"type": "string", "maxLength": 30}}, None),
    ],
)
def test_a_plan_breaks_when_one_of_its_values_no_longer_fits(changed, problem, new_catalog):
    def post(**members):
        body = record(**{"note": "string", "days": "integer", "tags": array("string")} | members)
        return spec({"/parcels": {"post": operation("ship", body=body)}}, "Post")

    catalog = new_catalog(post())
    catalog.save_plan([{"name": "ship", "arguments": {"note": "Fragile", "days": 7, "tags": ["glass"]}}], "careful")
    problems = [each for plan in catalog.impact(post(**changed), name="post").broken_plans for each in plan.problems]
    assert problems == ([f"Step var1: POST /parcels {problem}."] if problem else [])


def test_the_same_document_changes_nothing(shop):
    impact = shop.impact(SHOP)
    assert (impact.sources, impact.unchanged, impact.breaks, impact.facts) == (["shop"], 12, False, [])


def test_a_dry_run_writes_nothing_and_lists_what_the_ingest_then_does(own_shop):
    newer = shop_without("/me")
    newer["paths"]["/coupons"] = {"get": operation("listCoupons")}
    newer["paths"]["/products"]["get"]["parameters"].append(parameter("shelf", required=True))
    newer["paths"]["/customers"]["get"]["parameters"].append(parameter("city"))
    before = graph_of(own_shop), own_shop.sessions.store.state()
    impact = own_shop.impact(newer, name="shop")
    assert (graph_of(own_shop), own_shop.sessions.store.state()) == before
    lists = ["listCoupons"], ["searchCustomers", "listProducts"], ["getCurrentCustomer"]
    assert (impact.added, impact.changed, impact.removed) == lists
    assert {(each.tool, each.code) for each in impact.breaking} == {
        ("listProducts", "input_required"),
        ("getCurrentCustomer", "tool_removed"),
    }
    assert [each.tool for each in impact.compatible] == ["searchCustomers"]
    assert stranded(impact)["deleteProduct", "product_id"] == ["listProducts"], "a find has no value for `shelf`"
    report = own_shop.ingest(newer, name="shop")
    assert (report.added, [each for each in report.changed if each not in report.relinked], report.removed) == lists


def test_a_dry_run_makes_no_catalog(catalog):
    impact = catalog.impact(SHOP)
    assert (len(impact.added), impact.breaks, catalog.sessions.store.state()) == (12, False, None)


def test_tools_that_lose_their_only_lookup_in_any_source(curated):
    impact = curated.impact(shop_without("/customers/{customer_id}/orders"), name="shop")
    assert stranded(impact) == {(tool, "order_id"): ["listOrders"] for tool in ("getOrder", "refundOrder", "ship")}
    assert impact.stranded[0].remaining == ["createOrder"]


def test_a_list_that_moves_strands_tools_only_if_it_no_longer_covers_all(curated):
    def moved_to(path):
        newer = shop_without()
        newer["paths"][path] = newer["paths"].pop("/customers/{customer_id}/orders")
        return curated.impact(newer, name="shop")

    assert moved_to("/v2/customers/{customer_id}/orders").stranded == []
    impact = moved_to("/customers/{customer_id}/orders/recent")
    assert stranded(impact)["refundOrder", "order_id"] == ["listOrders"]
    (fact,) = [each for each in impact.facts if each.path == ["tools", "listOrders", "returns"]]
    assert (fact.before[0].get("as"), fact.after[0].get("as")) == (None, "recent")


def test_tools_lose_their_route_with_the_list_of_a_parent(curated):
    impact = curated.impact(shop_without("/customers"), name="shop")
    assert stranded(impact)["refundOrder", "order_id"] == ["listOrders"]


def test_a_removed_tool_breaks_links_and_saved_plans_and_an_unlinked_producer_does_not_stand_in(curated):
    impact = curated.impact(shop_without("/products/bestselling"), name="shop")
    assert stranded(impact) == {("deleteProduct", "product_id"): ["listBestsellers"]}
    assert [each.name for each in impact.broken_plans] == ["buzz"]
    assert [each.name for each in impact.broken_links] == ["listBestsellers -> listReviews"]


def test_a_field_that_leaves_a_result_breaks_what_read_it(curated):
    newer = shop_without()
    del newer["components"]["schemas"]["Product"]["properties"]["id"]
    impact = curated.impact(newer, name="shop")
    assert {tool for tool, _ in stranded(impact)} == {"createOrder", "deleteProduct", "listReviews"}
    assert impact.broken_links[0].problems == ["The result of listBestsellers no longer has items[].id."]
    assert [each.name for each in impact.broken_plans] == ["buzz"]


def test_a_declared_link_that_is_dropped_strands_its_consumer(catalog):
    first = operation("first", returns=record(ref="string"))
    paths = {"/a": {"get": first}, "/b": {"get": operation("second", parameters=[parameter("x", required=True)])}}
    first["responses"]["200"]["links"] = {"next": {"operationId": "second", "parameters": {"x": "$response.body#/ref"}}}
    catalog.ingest(spec(paths), name="s")
    first["summary"] = "Other words"
    assert not catalog.impact(spec(paths), name="s").breaks
    del first["responses"]["200"]["links"]
    assert stranded(catalog.impact(spec(paths), name="s")) == {("second", "x"): ["first"]}


def test_lessons_that_break(catalog):
    catalog.load(FIXTURES / "release-1" / "shop.toolpath")
    expected = {lesson.id for lesson in catalog.learning.lessons() if "listReviews" in lesson.tools}
    impact = catalog.impact(shop_without("/products/{product_id}/reviews"), name="shop")
    assert {each.name for each in impact.broken_lessons} == expected != set()


@pytest.mark.parametrize("name", [None, "shop"])
def test_a_file_and_its_url_are_the_same_source(catalog, api, tmp_path, name):
    document = shop_without()
    del document["servers"]
    api.replies["/openapi.json"] = document
    (file := tmp_path / "openapi.json").write_text(json.dumps(document))
    catalog.ingest(file, name)
    for origin in (f"{api.url}/openapi.json", file):
        impact, report = catalog.impact(origin, name), catalog.ingest(origin, name)
        assert (impact.unchanged, report.unchanged, report.relinked, report.embedded) == (12, 12, [], 0)
        assert catalog.tool("getOrder").metadata.openapi.servers[0].url == f"{api.url}/"
    assert len(cypher("MATCH (s:Source) WHERE s.toolpath_key STARTS WITH $catalog RETURN s", catalog)) == 1


def test_the_exit_status_gates(curated, tmp_path):
    def dry_run(document, *options):
        (tmp_path / "next.json").write_text(json.dumps(document))
        return toolpath("ingest", tmp_path / "next.json", "--name", "shop", "--dry-run", "-c", curated.name, *options)

    newer = shop_without()
    newer["paths"]["/coupons"] = {"get": operation("listCoupons")}
    harmless = dry_run(newer, "--json")
    assert (harmless.returncode, json.loads(harmless.stdout)["added"]) == (0, ["listCoupons"])
    harmful = dry_run(shop_without("/products/bestselling"))
    assert harmful.returncode == 1
    assert all(name in harmful.stdout for name in ("listBestsellers", "deleteProduct", "buzz", "listReviews"))
