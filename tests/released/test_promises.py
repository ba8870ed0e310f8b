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
from helpers import ROOT, cypher, graph_of, mcp_tool
from stored_by_releases import (
    CHECKS,
    FIRST,
    REFUNDED,
    SECOND,
    restore,
    shop_api,
)
from toolpath import LabReport, Plan, RunState, evaluate
from toolpath_cypher.local.server import LocalServer
from toolpath_ingest.graph.upgrade import upgrade_catalog

APIARY = [
    mcp_tool(name, name.replace("_", " "), **dict.fromkeys(keys, "")) | {"annotations": {"readOnlyHint": True}}
    for name, keys in {"list_hives": [], "inspect_hive": ["hive_id"], "weigh_colony": ["box"]}.items()
]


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
    """`shop` has made the shared constraints."""
    restore(catalog, release)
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
        patch.setattr("toolpath_ingest.graph.upgrade.upgrade_catalog", lambda writer: upgrade_catalog(writer) or 1 / 0)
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
