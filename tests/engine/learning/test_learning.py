import json

import pytest

from helpers import ROOT, cypher, graph_of
from toolpath import HttpExecutor, InputError, LabReport, SourceError, evaluate
from toolpath.lab.scores import ranking_scores

CASES = [json.loads(line) for line in (ROOT / "examples" / "cases.jsonl").read_text().splitlines()]


def planned(catalog, goal):
    return [step.name for step in catalog.plan(goal).steps]


def correct(catalog, url, goals, calls):
    for goal in goals:
        assert catalog.run(calls, HttpExecutor(url), goal=goal).finish().type == "plan_completed"


def test_corrected_runs_teach_the_right_plan_for_a_paraphrase(own_shop, shop_url):
    right, paraphrase = ["listBestsellers", "listReviews"], "What is the buzz about our hottest item?"
    wrong, graph = planned(own_shop, paraphrase), graph_of(own_shop)
    assert wrong != right
    goals = ["What is the buzz about our hottest product?", "what's the buzz on the hottest product"]
    correct(own_shop, shop_url, goals, ["a = listBestsellers()", 'listReviews(product_id="$a.items[0].id$")'])

    lessons = own_shop.learning.lessons()
    assert {(each.kind, each.status) for each in lessons} == {
        (kind, "suggested") for kind in ("target", "path", "flow")
    }
    assert planned(own_shop, paraphrase) == wrong
    with pytest.raises(InputError, match="not validated"):
        own_shop.learning.promote([lessons[0].id])

    before = evaluate(own_shop, CASES)
    shadow = own_shop.learning.shadow([*CASES, {"id": "buzz", "query": paraphrase, "tools": right}])
    assert (shadow.comparison.improved, shadow.comparison.regressed) == (["buzz"], [])
    assert planned(own_shop, paraphrase) == wrong

    assert own_shop.learning.promote()
    assert planned(own_shop, paraphrase) == right
    assert evaluate(own_shop, CASES).compare(before).regressed == []

    own_shop.learning.revert()
    assert planned(own_shop, paraphrase) == wrong
    assert {edge for edge in graph_of(own_shop) if edge[1] != "MAY_FEED"} == graph


def test_a_harmful_lesson_is_rejected(own_shop, shop_url):
    correct(own_shop, shop_url, ["List my orders"] * 2, "listProducts()")
    assert len(own_shop.learning.shadow(CASES).rejected) == 1
    assert own_shop.learning.promote() == []


def test_a_trace_keeps_no_value(own_shop, shop_url):
    goal = "orders of the customer Ada, ada@example.com, friend of grace, token sk-live-123"
    correct(own_shop, shop_url, [goal], own_shop.plan("Show the orders of the customer Ada"))
    (row,) = cypher(
        "MATCH (:Catalog {toolpath_key: $catalog})-->(t:Trace) RETURN t {.*, embedding: 0, id: 0, at: 0} AS t", own_shop
    )
    assert row["t"]["tools"] == ["searchCustomers", "listOrders"]
    assert not any(word in json.dumps(row).lower() for word in ("ada", "grace", "example", "123"))


def test_ranking_metrics():
    scores = ranking_scores(["x", "a", "y", "b"], {"a", "b", "c"}, 4)
    assert scores == pytest.approx({"recall": 2 / 3, "ndcg": 0.4982, "map": 1 / 3, "complete": 0}, abs=1e-4)


def test_the_lab_names_the_stage_and_compares_runs(shop, tmp_path):
    good = evaluate(shop, ROOT / "examples" / "cases.jsonl")
    assert [case.failed_at for case in good.cases] == [None] * 5
    good.save(tmp_path / "run.json")
    mislabelled = [
        CASES[0] | {"tools": ["getCurrentCustomer", "listOrders"]},
        CASES[3] | {"tools": ["getOrder"], "proposed": None},
    ]
    worse = evaluate(shop, mislabelled)
    assert [case.failed_at for case in worse.cases] == ["plan", "select"]
    assert worse.compare(LabReport.load(tmp_path / "run.json")).regressed == ["orders", "refund"]
    with pytest.raises(SourceError, match="Case 1 is not valid: tools"):
        evaluate(shop, [{"query": "x"}])


@pytest.mark.parametrize(
    ("status", "cleanup", "detail"),
    [
        ("refunded", 1, ""),
        ("paid", 1, "assertion: $order.status$ is 'refunded', not 'paid'"),
        ("refunded", 99, "cleanup/not_found"),
    ],
)
def test_run_cases(shop, shop_url, status, cleanup, detail):
    run = {
        "checks": [{"name": "getOrder", "arguments": {"order_id": "$result.id$"}, "label": "order"}],
        "expect": {"$order.status$": status},
        "cleanup": [{"name": "deleteProduct", "arguments": {"product_id": cleanup}}],
    }
    (case,) = evaluate(shop, [CASES[3] | {"run": run}], executor=HttpExecutor(shop_url)).cases
    assert (case.detail.startswith(detail), case.scores["run"]) == (True, float(not detail))
