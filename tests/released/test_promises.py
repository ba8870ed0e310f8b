"""The two promises: a program written against release 1 keeps working, and what release 1 stored opens whole.

The fixtures hold the example shop after a plan, a paused run, an evaluation, promoted lessons, a link, an unlink and
an override, all made by release 1. They are never regenerated.
"""

import gzip
import json
import runpy
from pathlib import Path

import pytest

import toolpath
from helpers import FIXTURES, cypher
from toolpath import LabReport, Plan, RunState, evaluate
from toolpath_cypher.local.server import LocalServer

RELEASED = FIXTURES / "release-1"
RESULTS = {
    "searchCustomers": {"results": [{"id": 1, "name": "Adam"}, {"id": 2, "name": "Ada"}]},
    "listOrders": [{"id": 12, "status": "paid"}, {"id": 11, "status": "paid"}],
}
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


def check_whole(catalog):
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


@pytest.fixture(scope="module")
def loaded(new_catalog):
    catalog = new_catalog()
    catalog.load(RELEASED / "shop.toolpath")
    return catalog


@pytest.fixture
def old_graph(catalog, shop):
    """Release 1's nodes, edges and indexes, put back with plain Cypher. `shop` has made the shared constraints."""
    text = gzip.decompress((RELEASED / "graph.json.gz").read_bytes()).decode()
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


def test_the_recorded_surface_holds():
    surface = runpy.run_path(str(Path(__file__).with_name("surface.py")))
    assert set((RELEASED / "surface.txt").read_text().splitlines()) - surface["facts"]() == set()


def test_every_public_name_imports_and_every_error_is_a_toolpath_error():
    namespace = {}
    exec("from toolpath import *", namespace)
    errors = [each for each in namespace.values() if isinstance(each, type) and issubclass(each, Exception)]
    assert {"Catalog", "RunError"} <= set(toolpath.__all__) == set(namespace) - {"__builtins__"}
    assert all(issubclass(error, toolpath.ToolpathError) for error in errors)
    assert not hasattr(toolpath, "nothing")


def test_a_dump_loads_whole(loaded):
    check_whole(loaded)


def test_a_saved_plan_runs(loaded):
    assert loaded.run(Plan.load(RELEASED / "plan.json"), shop_api, approve=True).finish().result == REFUNDED


def test_a_paused_run_goes_on(loaded):
    state = RunState.model_validate_json((RELEASED / "paused.json").read_text())
    answers = {(RELEASED / "question.txt").read_text(): True}
    assert loaded.run(state, shop_api, answers=answers).finish().result == REFUNDED


def test_a_saved_evaluation_is_a_baseline(loaded):
    baseline = LabReport.load(RELEASED / "evaluation.json")
    assert evaluate(loaded, RELEASED / "cases.jsonl").compare(baseline).changes.keys() == baseline.metrics.keys()


def test_a_graph_opens_whole_and_stays_so_through_an_ingest(old_graph):
    check_whole(old_graph)
    assert old_graph.refract("refundOrder(orderId=12)").calls[0].arguments == {"order_id": 12}
    old_graph.ingest(RELEASED / "shop.yaml", name="shop")
    check_whole(old_graph)


def test_the_local_servers_state_file_is_read(tmp_path):
    state = {"password": "p", "version": "5.26.30", "bolt_port": 1, "http_port": 2, "pid": None, "ready": True}
    (tmp_path / "server.json").write_text(json.dumps(state | {"format": 1}))
    assert LocalServer(tmp_path).saved_state().password == "p"
