import json

from helpers import FIXTURES, cypher
from toolpath import AuthProfile, HttpExecutor


def test_a_collection_is_linked_and_called_with_the_executors_credentials(catalog, api):
    catalog.ingest(FIXTURES / "apiary" / "apiary.postman_collection.json", environment={"baseUrl": f"{api.url}/api"})
    api.replies["/api/v1/hives"] = {"hives": [{"id": 3, "name": "Clover"}]}
    plan = catalog.plan("Inspect the hive named Clover", "inspect_a_hive", {"frames": 4})
    catalog.run(plan, HttpExecutor(auth=AuthProfile(token="mine")), approve=True).finish()
    listing, inspection = api.received[0], api.received[-1]
    assert (listing.target, listing.headers["x-api-version"]) == ("/api/v1/hives?format=json", "2031-04-01")
    assert (inspection.target, json.loads(inspection.body)) == ("/api/v1/hives/3/inspections", {"frames": 4})
    assert inspection.headers["authorization"] == "Bearer mine"
    stored = cypher("MATCH (node) WHERE node.toolpath_key STARTS WITH $catalog RETURN properties(node)", catalog)
    assert "quietmeadow" not in repr(stored)
