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


def test_a_requests_scope_accept_header_and_get_body_are_sent(catalog, api):
    settings = {"grant_type": "client_credentials", "accessTokenUrl": f"{api.url}/token", "scope": "logs.read {{more}}"}
    request = {
        "method": "GET",
        "url": f"{api.url}/logs",
        "header": [{"key": "Accept", "value": "application/vnd.yard+json; version=3"}],
        "body": {"mode": "raw", "raw": '{"wood": "oak"}'},
    }
    collection = {
        "info": {"name": "Yard", "schema": "https://schema.getpostman.com/json/collection/v2.1.0/collection.json"},
        "auth": {"type": "oauth2", "oauth2": [{"key": key, "value": value} for key, value in settings.items()]},
        "variable": [{"key": "more", "value": "yard"}],
        "protocolProfileBehavior": {"disableBodyPruning": True},
        "item": [{"name": "Search logs", "request": request}],
    }
    catalog.ingest(collection)
    api.replies["/token"] = {"access_token": "t", "token_type": "Bearer"}
    with HttpExecutor(auth=AuthProfile(client_id="a", client_secret="b")) as executor:
        catalog.run('search_logs(wood="ash")', executor).finish()
    token, search = api.received
    assert b"scope=logs.read+yard" in token.body
    assert (search.headers["accept"], json.loads(search.body)) == (request["header"][0]["value"], {"wood": "ash"})
