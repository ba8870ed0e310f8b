"""Searches as people and agents really word them."""

import pytest

from helpers import mcp_tool, names, operation, spec, toolpath


def test_each_phrase_has_its_share(shop):
    phrases = ["refund an order", "reviews of a product", "delete a customer"]
    assert set(names(shop.search(phrases, 3))) == {"refundOrder", "listReviews", "deleteCustomer"}
    assert shop.search([phrases[0], "explain quantum chromodynamics"]) == shop.search(phrases[0])


@pytest.mark.parametrize("typo", ["custmer", "cusotmer", "customerr"])
def test_a_typo_still_finds(shop, typo):
    assert shop.search(f"delete a {typo}") == shop.search("delete a customer")


def test_text_without_spaces_matches_by_keyword(catalog):
    catalog.ingest(
        [mcp_tool("a", "查询火车票的余票信息"), mcp_tool("b", "获取城市的天气预报"), mcp_tool("c", "画像を保存します")]
    )
    assert [names(catalog.search(text, 1)) for text in ("明天北京的天气怎么样", "この画像を保存して")] == [["b"], ["c"]]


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


def test_a_declined_search_is_no_dead_end(shop):
    (source,) = shop.overview()
    assert {"customer", "order", "product"} <= set(source.entities)
    done = toolpath("search", "explain quantum chromodynamics", "--catalog", shop.name)
    assert "customer" in done.stdout + done.stderr


def test_a_remark_beside_one_request_is_not_searched_for(shop):
    prompt = "Refund order 12. The reviews of that product were all lies."
    assert {hit.evidence.clause for hit in shop.search(prompt)} <= {prompt, None}
    assert "list the reviews" in {hit.evidence.clause for hit in shop.search("Refund order 12 and list the reviews")}
