"""Searches as people and agents really word them."""

import pytest

from helpers import mcp_tool, names, operation, spec, toolpath


def test_each_phrase_has_its_share(shop):
    phrases = ["refund an order", "reviews of a product", "delete a customer"]
    assert set(names(shop.search(phrases, 3))) == {"refundOrder", "listReviews", "deleteCustomer"}
    assert shop.search(["explain quantum chromodynamics", phrases[0]])[0].tool.name == "refundOrder"


@pytest.mark.parametrize("typo", ["custmer", "cusotmer", "customerr"])
def test_a_typo_still_finds(shop, typo):
    assert shop.search(f"delete a {typo}") == shop.search("delete a customer")


def test_text_without_spaces_matches_by_keyword(catalog):
    catalog.ingest(
        [mcp_tool("a", "查询火车票的余票信息"), mcp_tool("b", "获取城市的天气预报"), mcp_tool("c", "画像を保存します")]
    )
    assert [names(catalog.search(text, 1)) for text in ("明天北京的天气怎么样", "この画像を保存して")] == [["b"], ["c"]]
    assert [names(catalog.search(word, 1)) for word in ("余票", "预报", "保存")] == [["a"], ["b"], ["c"]]


def test_cancel_does_not_rank_a_delete_first(catalog):
    paths = {
        "/runs/{id}": {"delete": operation("deleteRun", "Delete a flow run")},
        "/runs/{id}/set_state": {"post": operation("setRunState", "Set a flow run's state")},
    }
    catalog.ingest(spec(paths))
    assert names(catalog.search("cancel the flow run"))[0] == "setRunState"


def test_tags_in_a_row_intersect(catalog):
    tags = {"listHives": ["bees", "public"], "listQueens": ["bees"], "listHiveStands": ["public"]}
    catalog.ingest(spec({f"/{name}": {"get": operation(name, tags=own)} for name, own in tags.items()}))
    bees = catalog.restrict(tags=["bees"])
    assert set(names(bees.search("list hives"))) == {"listHives", "listQueens"}
    assert names(bees.restrict(tags=["public"]).search("list hives")) == ["listHives"]


def test_a_doubtful_search_is_no_dead_end(shop):
    (source,) = shop.overview()
    assert {"customer", "order", "product"} <= set(source.entities)
    done = toolpath("search", "explain quantum chromodynamics", "--catalog", shop.name)
    assert "customer" in done.stdout + done.stderr


def test_a_remark_beside_one_request_is_not_searched_for(shop):
    prompt = "Refund order 12. The reviews of that product were all lies."
    assert {hit.evidence.clause for hit in shop.search(prompt)} <= {prompt, None}
    assert "list the reviews" in {hit.evidence.clause for hit in shop.search("Refund order 12 and list the reviews")}


TWINS = """
POST /backfills/dry_run | createBackfillDryRun | Create a backfill for a pipeline, as a dry run
POST /backfills | postBackfills | Launch
DELETE /sessions | deleteSessions | Delete session
DELETE /sessions/{id} | revoke | Revoke
POST /variables/bulk | bulkSetVariables | Set variable
PUT /variables/{key} | putVariable | Store
GET /variables/{key} | getVariable | Get a variable
DELETE /issues/{id}/labels | removeLabels | Remove labels from an issue
"""


@pytest.fixture(scope="module")
def twins(new_catalog):
    paths = {}
    for line in TWINS.strip().splitlines():
        address, name, summary = line.split(" | ")
        method, path = address.split()
        paths.setdefault(path, {})[method.lower()] = operation(name, summary)
    return new_catalog(spec(paths))


@pytest.mark.parametrize(
    ("phrase", "first"),
    [
        ("create a backfill", "postBackfills"),
        ("dry run a backfill", "createBackfillDryRun"),
        ("delete a session", "revoke"),
        ("delete all sessions", "deleteSessions"),
        ("delete the sessions", "deleteSessions"),
        ("set a variable", "putVariable"),
        ("bulk set variables", "bulkSetVariables"),
    ],
)
def test_a_bulk_or_dry_run_twin_leads_only_if_it_is_asked_for(twins, phrase, first):
    assert names(twins.search(phrase, 1)) == [first]


def test_a_tool_with_no_plainer_twin_is_not_held_back(twins):
    (hit,) = twins.search("remove a label from an issue", 1)
    assert (hit.tool.name, hit.evidence.signals["unasked_variant"]) == ("removeLabels", 0)


def test_the_best_hit_names_the_other_visible_tools_of_its_entity(twins):
    (hit,) = twins.search("get a variable", 1)
    assert (hit.tool.name, "putVariable" in hit.related, "revoke" in hit.related) == ("getVariable", True, False)
    assert twins.search("get a variable", 1, read_only=True)[0].related == []
    assert not any(hit.related for hit in twins.search("get a variable", 8))


def test_the_command_shows_sources_and_no_rows_of_zero(shop):
    shown = toolpath("search", "delete a product", "--catalog", shop.name).stdout
    rows = [line.split() for line in shown.splitlines() if line.strip()[:1].isdigit()]
    assert rows[0][1:3] == ["deleteProduct", shop.tool("deleteProduct").source]
    assert ("0.00" in [row[0] for row in rows], "See also: " in shown) == (False, True)
