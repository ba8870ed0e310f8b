"""The two promises: a program written against a release keeps working, and what a release stored opens whole.

Release 1's fixtures hold the example shop after a plan, a paused run, an evaluation, promoted lessons, a link, an
unlink and an override. Release 2's hold a plan and a paused run with finds, a saved plan, an observation and a
corrected field. Each release wrote its own, and they are never regenerated.
"""

import base64
import gzip
import json
import re
import runpy
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import toolpath
from helpers import FIXTURES, ROOT, cypher, graph_of, mcp_tool
from toolpath import LabReport, Plan, RunState, evaluate
from toolpath_cypher.local.server import LocalServer

FIRST, SECOND = FIXTURES / "release-1", FIXTURES / "release-2"
RESULTS = {
    "searchCustomers": {"results": [{"id": 1, "name": "Adam"}, {"id": 2, "name": "Ada"}]},
    "listOrders": [{"id": 12, "status": "paid", "total": 42.0}, {"id": 11, "status": "paid", "total": 30.0}],
    "list_hives": {"hives": [{"id": "h-17", "name": "Meadow"}, {"id": "h-22", "name": "Orchard"}]},
}
APIARY = [
    mcp_tool(name, name.replace("_", " "), **dict.fromkeys(keys, "")) | {"annotations": {"readOnlyHint": True}}
    for name, keys in {"list_hives": [], "inspect_hive": ["hive_id"], "weigh_colony": ["box"]}.items()
]
LARGEST = {"find": "order", "of": {"find": "customer", "name": "Ada"}, "sort": "-total", "take": 1}
REFUNDED = {"called": "refundOrder", "order_id": 12}
RESTORE = """
UNWIND $nodes AS row
CREATE (node:$(row.labels)) SET node = row.properties
WITH node, row
CALL (node) {
  WITH * WHERE node.embedding IS NOT NULL
  CALL db.create.setNodeVectorProperty(node, 'embedding', node.embedding)
}
WITH collect(node) AS nodes
UNWIND $edges AS row
WITH row, nodes[row.from] AS a, nodes[row.to] AS b
CREATE (a)-[edge:$(row.type)]->(b) SET edge = row.properties
"""


def shop_api(tool, arguments):
    return RESULTS.get(tool.name, {"called": tool.name, **arguments})


def check_first(catalog):
    def steps(goal, target=None):
        return [step.name for step in catalog.plan(goal, target).steps]

    assert len(catalog.tools()) == 12
    assert catalog.search("refund an order")[0].tool.name == "refundOrder"
    assert catalog.tool("getOrder").effect == "write", "the override is lost"
    assert "getCurrentCustomer" in steps("order product 3 for customer 2", "createOrder"), "the link is lost"
    assert "listProducts" not in steps("reviews of the products on sale", "listReviews"), "the unlink is lost"
    assert any(lesson.status == "promoted" for lesson in catalog.learning.lessons()), "the lessons are lost"
    assert steps("What is the buzz about our hottest item?")[-1] == "listReviews", "the lessons have no effect"
    assert catalog.sessions.model_name() == "sentence-transformers/all-MiniLM-L6-v2", "the model changed"


def check_second(catalog):
    def result(name, **arguments):
        return catalog.run([{"name": name, "arguments": arguments}], shop_api, approve=True).finish().result

    orchard = {"find": "hive", "name": "Orchard"}
    assert result("inspect_hive", hive_id=orchard)["hive_id"] == "h-22", "the observation is lost"
    assert result("weigh_colony", box=orchard)["box"] == "h-22", "the correction is lost"
    assert result("refund_largest", customer="Ada") == REFUNDED, "the saved plan is lost"
    assert result("refundOrder", order_id=LARGEST) == REFUNDED, "finds need a re-ingest"


CHECKS = {FIRST: check_first, SECOND: check_second}


@pytest.fixture(scope="module", params=CHECKS, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def loaded(new_catalog, release):
    catalog = new_catalog()
    catalog.load(release / "shop.toolpath")
    return catalog


@pytest.fixture
def old_graph(catalog, shop, release):
    """A release's nodes, edges and indexes, put back with plain Cypher. `shop` has made the shared constraints."""
    text = gzip.decompress((release / "graph.json.gz").read_bytes()).decode()
    recorded = json.loads(text)
    text = text.replace(recorded["identifier"], catalog.sessions.store.identifier)
    text = text.replace(json.dumps(recorded["name"]), json.dumps(catalog.name))
    graph = json.loads(text, object_hook=lambda value: bytes.fromhex(value["bytes"]) if "bytes" in value else value)
    place = {node["id"]: at for at, node in enumerate(graph["nodes"])}
    edges = [edge | {"from": place[edge["from"]], "to": place[edge["to"]]} for edge in graph["edges"]]
    catalog.drop()  # with any indexes of today's
    for statement in graph["indexes"]:
        cypher(f"CYPHER 5 {statement}")
        cypher("CALL db.awaitIndex($index, 300)", index=statement.split("`")[1])
    cypher(RESTORE, nodes=graph["nodes"], edges=edges)
    yield catalog
    catalog.drop()


def test_an_upgrade_that_fails_half_way_changes_nothing_and_racing_ones_embed_nothing(old_graph, release, monkeypatch):
    def vectors():
        query = (
            "MATCH (t:ToolSchema) WHERE t.toolpath_key STARTS WITH $catalog RETURN t.name, t.embedding ORDER BY t.name"
        )
        return cypher(query, old_graph)

    def count_tools(_):
        with toolpath.Catalog(old_graph.name) as catalog:
            return len(catalog.tools())

    before = graph_of(old_graph), vectors()
    with monkeypatch.context() as patch:
        patch.setattr("toolpath_cypher.queries.catalog.set_format", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            count_tools(0)
    assert (graph_of(old_graph), vectors()) == before
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(count_tools, range(3))) == {len(before[1])}
    assert vectors() == before[1]
    CHECKS[release](old_graph)


def test_an_upgrade_carries_corrections_and_drawn_edges_onto_todays_entities(catalog, tmp_path):
    """The dump is made to have called an order a deal, and to have a rule and a mapping that name it so."""
    records = [json.loads(line) for line in gzip.decompress((SECOND / "shop.toolpath").read_bytes()).splitlines()]
    nodes = {each["properties"].get("toolpath_key"): each for each in records if "node" in each}
    for node in nodes.values():
        own = node["properties"]
        if "definition" in own:
            text = zlib.decompress(base64.b64decode(own["definition"]["bytes"])).replace(b'"order.id"', b'"deal.id"')
            own["definition"]["bytes"] = base64.b64encode(zlib.compress(text)).decode()
    nodes["shop/order.id"]["properties"] |= {"name": "deal.id", "toolpath_key": "shop/deal.id"}
    rules = {"inputs": [{"parameter": "product_id", "field": "deal.id", "within": "deleteProduct"}]}
    nodes["shop"]["properties"]["overlay"] = json.dumps(rules | {"merges": {"review": "product"}})
    ends = {"from": nodes["shop/product.id"]["node"], "to": nodes["shop/order.id"]["node"]}
    records.insert(-1, {"edge": "MAPS_TO", "properties": {"evidence": "mapping", "score": 0.9}, **ends})
    (file := tmp_path / "old.toolpath").write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    catalog.load(file)
    stated = catalog.map("shop", stated=True)["shop"]
    assert stated["tools"]["DELETE /products/{product_id}"]["parameters"] == {"product_id": {"is": "order.id"}}
    assert (stated["mappings"], stated["entities"]["product"]["also"][-1]) == (
        {"order.id": {"product.id": 0.9}},
        "review",
    )
    assert not [edge for edge in graph_of(catalog) if "deal.id" in edge]


def unexplained(lost, changelog):
    """The lost facts whose last name, such as a method, parameter or flag, the changelog does not have in code marks.

    A name that is gone takes its members, parameters and flags with it.
    """
    named = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", changelog))))
    last = {fact: re.findall(r"[\w-]+", re.sub(r" at \d+$", "", fact))[-1] for fact in lost}
    explained = [fact for fact in lost if last[fact] in named]
    return {fact for fact in lost if not any(re.match(rf"{re.escape(each)}($|[ .])", fact) for each in explained)}


def test_a_public_name_goes_only_with_its_step_in_the_changelog():
    """Release 2's surface includes all of release 1's."""
    surface = runpy.run_path(str(Path(__file__).with_name("surface.py")))
    lost = set((SECOND / "surface.txt").read_text().splitlines()) - surface["facts"]()
    assert unexplained(lost, (ROOT / "CHANGELOG.md").read_text()) == set()


def test_the_changelog_excuses_only_what_it_names():
    gone = {"toolpath.Plan.cost", "toolpath.Plan.cost takes unit at 0", "$ toolpath run --fast"}
    others = {"toolpath.Plan.costs", "toolpath.Plan.save takes path", "$ toolpath run"}
    assert unexplained(gone | others, "`Plan.cost` and `--fast` are gone: save the path, and run it.") == others


def test_every_public_name_imports_and_every_error_is_a_toolpath_error():
    namespace = {}
    exec("from toolpath import *", namespace)
    errors = [each for each in namespace.values() if isinstance(each, type) and issubclass(each, Exception)]
    assert {"Catalog", "RunError"} <= set(toolpath.__all__) == set(namespace) - {"__builtins__"}
    assert all(issubclass(error, toolpath.ToolpathError) for error in errors)
    assert not hasattr(toolpath, "nothing")


def test_a_dump_loads_whole(loaded, release):
    CHECKS[release](loaded)


def test_a_saved_plan_runs(loaded, release):
    assert loaded.run(Plan.load(release / "plan.json"), shop_api, approve=True).finish().result == REFUNDED


def test_a_paused_run_goes_on(loaded, release):
    state = RunState.model_validate_json((release / "paused.json").read_text())
    answers = {(release / "question.txt").read_text(): True}
    assert loaded.run(state, shop_api, answers=answers).finish().result == REFUNDED


@pytest.mark.parametrize("release", [FIRST], indirect=True)
def test_a_saved_evaluation_is_a_baseline(loaded):
    baseline = LabReport.load(FIRST / "evaluation.json")
    assert evaluate(loaded, FIRST / "cases.jsonl").compare(baseline).changes.keys() == baseline.metrics.keys()


def test_a_graph_opens_whole_and_stays_so_through_an_ingest(old_graph, release):
    CHECKS[release](old_graph)
    assert old_graph.refract("refundOrder(orderId=12)").calls[0].arguments == {"order_id": 12}
    old_graph.ingest(FIRST / "shop.yaml", name="shop")
    if release == SECOND:
        old_graph.ingest(APIARY, name="apiary")
    CHECKS[release](old_graph)


def test_the_local_servers_state_file_is_read(tmp_path):
    state = {"password": "p", "version": "5.26.30", "bolt_port": 1, "http_port": 2, "pid": None, "ready": True}
    (tmp_path / "server.json").write_text(json.dumps(state | {"format": 1}))
    assert LocalServer(tmp_path).saved_state().password == "p"
