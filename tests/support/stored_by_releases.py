"""The graphs that the releases stored, and what each must still do."""

import gzip
import json

from helpers import FIXTURES, cypher

FIRST, SECOND = FIXTURES / "release-1", FIXTURES / "release-2"
RESULTS = {
    "searchCustomers": {"results": [{"id": 1, "name": "Adam"}, {"id": 2, "name": "Ada"}]},
    "listOrders": [{"id": 12, "status": "paid", "total": 42.0}, {"id": 11, "status": "paid", "total": 30.0}],
    "list_hives": {"hives": [{"id": "h-17", "name": "Meadow"}, {"id": "h-22", "name": "Orchard"}]},
}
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


def restore(catalog, release):
    """A release's nodes, edges and indexes, put back with plain Cypher."""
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
