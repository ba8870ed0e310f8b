import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import array, cypher, mcp_tool, names, operation, parameter, record, spec
from toolpath import InputError
from toolpath.search.clauses import clauses_of
from toolpath.search.wording import parts_of, wording_of


def test_a_hit_brings_its_producers_and_explains_itself(shop):
    hits = shop.search("refund Ada's last order", top_k=4)
    assert names(hits)[0] == "refundOrder"
    assert {"listOrders", "searchCustomers"} <= set(names(hits))
    assert {"refund", "order"} <= set(hits[0].evidence.matched_terms)
    via = next(hit for hit in hits if hit.tool.name == "listOrders").evidence.via[0]
    assert (via.edge, via.tool, via.field) == ("PRODUCES", "refundOrder", "order.id")
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_each_request_gets_its_tools(shop):
    assert {"listReviews", "refundOrder"} <= set(
        names(shop.search("Show the reviews of product 3 and then refund order 12", 5))
    )


def test_where_nothing_fits_a_search_scores_low_and_a_selection_declines(shop):
    assert 0 < sum(hit.score for hit in shop.search("explain quantum chromodynamics")) < 0.15
    assert shop.search("  ") == []
    assert shop.select("explain quantum chromodynamics").reason == "no_match"


@pytest.mark.parametrize("name", ["deleteProduct", "GET /me", "getOrder"])
def test_an_exact_name_comes_first(shop, name):
    assert shop.search(name)[0].tool == shop.tool(name)


def test_a_question_does_not_rank_a_delete_first(shop):
    assert shop.search("customer Ada")[0].tool.effect == "read"


def test_filters_hold_for_producers_too(shop):
    prompt = "refund Ada's last order"
    assert names(shop.search(prompt, allow=["refundOrder", "GET /me"]))[0] == "refundOrder"
    assert set(names(shop.search(prompt, allow=["refundOrder", "GET /me"]))) <= {"refundOrder", "getCurrentCustomer"}
    assert {hit.tool.effect for hit in shop.search(prompt, read_only=True)} == {"read"}
    assert (
        shop.search(prompt, allow=[]) == shop.search(prompt, sources=["other"]) == shop.search(prompt, tags=["x"]) == []
    )
    assert shop.restrict(allow=["getOrder"]).search("refundOrder", allow=["refundOrder"]) == []


def test_a_filter_applies_before_the_cut_of_the_index(catalog):
    catalog.ingest([mcp_tool(f"send_invoice_{number}", "Sends an invoice.") for number in range(400)], "billing")
    catalog.ingest([mcp_tool("get_bill", "Shows what a client owes.")], "ledger")
    for narrowing in ({"sources": ["ledger"]}, {"allow": ["get_bill"]}, {"read_only": True}):
        assert names(catalog.search("send an invoice", **narrowing)) == ["get_bill"]


def test_a_budget_keeps_a_chain_whole(shop):
    for budget in range(40, 400, 30):
        found = names(shop.search("refund Ada's last order", max_tokens=budget))
        assert "refundOrder" not in found or "listOrders" in found
    assert "refundOrder" in found


@settings(max_examples=40)
@given(
    st.text(max_size=60) | st.lists(st.sampled_from([*'+-&|!(){}[]^"~*?:\\/$', "AND", "order ", "订单"])).map("".join)
)
def test_any_prompt_is_text(shop, prompt):
    assert all(0 <= hit.score <= 1 for hit in shop.search(prompt))
    assert shop.plan(prompt).goal is not None


def test_long_prompts(shop):
    assert "refundOrder" in names(shop.search("Refund the order. " + " ".join(f"w{n}" for n in range(12_000))))
    with pytest.raises(InputError, match="limit"):
        shop.search("x" * 100_001)


def test_a_search_follows_the_graph(own_shop):
    assert "getCurrentCustomer" not in names(own_shop.search("bestselling products", 2))
    cypher(
        "MATCH (a:ToolSchema {toolpath_key: $catalog + 'listBestsellers'}), "
        "(b:ToolSchema {toolpath_key: $catalog + 'getCurrentCustomer'}) "
        "CREATE (a)-[:REQUIRES]->(b)",
        own_shop,
    )
    assert names(own_shop.search("bestselling products", 2)) == ["listBestsellers", "getCurrentCustomer"]


def test_a_selection_follows_the_graph(own_shop):
    prompt = "Show the ratings of the bestselling products"
    before = own_shop.select(prompt)
    assert (before.tool.name, before.evidence.lookup) == ("listReviews", "listBestsellers")
    cypher("MATCH (:ToolSchema {toolpath_key: $catalog + 'listReviews'})-[e:CONSUMES]->() DELETE e", own_shop)
    after = own_shop.select(prompt)
    assert after.evidence is None or (after.evidence.lookup, after.probability < before.probability) == (None, True)


@pytest.mark.parametrize(
    ("prompt", "proposed", "tool", "reason"),
    [
        ("refund Ada's last order", None, "refundOrder", "best_match"),
        ("refund Ada's last order", "refundOrder", "refundOrder", "proposal_agrees"),
        ("refund Ada's last order", "getOrder", "refundOrder", "action_mismatch"),
        ("show me customer 2", "deleteCustomer", "getCustomer", "action_mismatch"),
        ("Tidy the shop by removing product 3", "deleteProduct", "deleteProduct", "proposal_agrees"),
        ("what do we sell most?", "listProducts", "listProducts", None),
        ("refund order 12", "giveMoneyBack", "refundOrder", "unknown_proposal"),
    ],
)
def test_selection(shop, prompt, proposed, tool, reason):
    choice = shop.select(prompt, proposed)
    assert (choice.tool.name, choice.overridden) == (tool, proposed not in (None, tool))
    assert choice.reason == (reason or choice.reason)
    assert choice.runners_up


@pytest.mark.parametrize(
    "prompt",
    [
        *("What does deleteProduct do?", "Explain deleteProduct", "Never use deleteProduct", "Show refundOrder"),
        *("Should I delete product 3?", "How do I refund order 12?", "Must we delete customer 2?"),
    ],
)
def test_naming_a_write_or_asking_about_it_does_not_select_it(shop, prompt):
    choice = shop.select(prompt)
    assert choice.tool is None or choice.tool.effect == "read"
    assert all(shop.tool(step.name).effect == "read" for step in shop.plan(prompt).steps)


@pytest.mark.parametrize(
    "prompt",
    ["deleteProduct", "DELETE /products/{product_id}", "Please use deleteProduct for number 3", "call deleteProduct"],
)
def test_a_tool_that_is_called_by_name_is_selected(shop, prompt):
    assert shop.select(prompt).tool.name == "deleteProduct"


def test_a_means_that_is_ruled_out_is_not_planned(shop):
    assert all(step.effect == "read" for step in shop.plan("Never tidy up by removing product 3").steps)


def test_a_right_proposal_survives_other_words_for_its_action(catalog):
    paths = {
        "/embeddings": {"post": operation("createEmbedding", "Creates an embedding of a text")},
        "/vector_stores": {"get": operation("listVectorStores", "Lists the vector stores")},
        "/jobs/{id}/cancel": {"post": operation("cancelJob", "Immediately cancel a job")},
        "/invoices/{id}/void": {"post": operation("postInvoiceVoid", "This cannot be undone")},
        "/invoices/{id}": {"delete": operation("deleteInvoice", "Deletes an invoice")},
        "/jobs/{id}/pause": {"post": operation("pauseJob", "Pause a job")},
    }
    catalog.ingest(spec(paths))
    proposals = {"Get vectors for this text": "createEmbedding", "Stop the job": "cancelJob"}
    for prompt, proposed in (proposals | {"Void the invoice": "postInvoiceVoid"}).items():
        assert catalog.select(prompt, proposed).tool.name == proposed


def test_a_doubt_about_the_last_request_does_not_select_the_first(catalog):
    twins = [mcp_tool(f"send_invoice_{way}", "Sends an invoice.") for way in "xyz"]
    catalog.ingest([*twins, mcp_tool("list_customers", "Lists the customers.")])
    choice = catalog.select("List the customers, then send an invoice")
    assert (choice.tool, choice.reason) == (None, "unsure")
    assert {each.name for each in choice.runners_up[:3]} == {tool["name"] for tool in twins}


def test_a_name_counts_only_in_its_own_request(shop):
    plan = shop.plan("Delete customer 2. What does deleteProduct do?")
    assert {step.name for step in plan.steps if step.effect == "write"} <= {"deleteCustomer"}
    assert shop.select("Delete customer 2. What does deleteProduct do?").tool.name != "deleteProduct"


def test_the_request_sets_the_action_and_not_its_background(shop):
    assert names(shop.search("There is a product in the shop that we no longer want. Can you take it out?"))[0] == (
        "deleteProduct"
    )


@pytest.mark.parametrize(
    ("prompt", "gist"),
    [
        ("Read /srv/reports/q3.xlsx", "Read xlsx file"),
        ("Summarize https://www.example.com/a?b=c", "Summarize example url"),
        ("Convert it to UTF-8", "Convert it to UTF-8"),
        ('Refund the order "Add a repository"', "Refund the order"),
    ],
)
def test_values_give_way_to_their_kinds(prompt, gist):
    assert wording_of(prompt).gist == gist


@given(st.text(max_size=80))
def test_keywords_are_never_lucene_syntax(text):
    assert not any(set(term) & set('+-&|!(){}[]^"~*?:\\/ ') for term in wording_of(text).keywords)


MAPS = [
    mcp_tool("find_parking", "Finds a place to park.", latitude="", day="Get it from `resolve_day`."),
    mcp_tool("geocode", "Looks an address up.\n\nReturns:\n  Its latitude and longitude.", address=""),
    mcp_tool("resolve_day", "Turns words into a date.", text=""),
    mcp_tool("get_garage", "Gives a garage's opening hours.", garage_id=""),
    mcp_tool("search_garages", "Looks for operators.", query=""),
    mcp_tool("play_music", "Plays a song.", title=""),
]


def test_tools_with_no_result_schema_are_consulted(catalog):
    catalog.ingest(MAPS, "maps")
    query = (
        "MATCH (a)-[e:CONSULTS]->(b) WHERE a.toolpath_key STARTS WITH $catalog RETURN [a.name, e.evidence, b.name] AS e"
    )
    assert sorted(row["e"] for row in cypher(query, catalog)) == [
        ["find_parking", "described", "geocode"],
        ["find_parking", "named", "resolve_day"],
        ["get_garage", "finder", "search_garages"],
    ]
    hits = catalog.search("Where can I park near the opera?", 3)
    assert names(hits) == ["find_parking", "geocode", "resolve_day"]
    assert ("CONSULTS", "find_parking", "latitude") in [(via.edge, via.tool, via.field) for via in hits[1].evidence.via]

    assert names(catalog.search("Where can I park near the opera?", allow=["find_parking"])) == ["find_parking"]

    catalog.unlink("geocode", "find_parking")
    assert names(catalog.search("Where can I park near the opera?", 2)) == ["find_parking", "resolve_day"]
    assert catalog.ingest(MAPS, "maps").unchanged == len(MAPS)
    assert catalog.ingest(MAPS[:2], "maps").relinked == ["find_parking"]


def test_equal_requirements_come_in_order_of_closeness(own_shop):
    for required in ("getCurrentCustomer", "listReviews"):
        own_shop.link(required, "listBestsellers")
    assert names(own_shop.search("bestselling products", 3)) == ["listBestsellers", "listReviews", "getCurrentCustomer"]


def test_explain_draws_each_kind_of_result(shop):
    prompt = "refund Ada's last order"
    results = [
        shop.search(prompt),
        shop.select(prompt),
        shop.plan(prompt),
        shop.refract('refundOrder(order_id="$var7.id$")', query=prompt),
    ]
    for result in results:
        drawn = {node["name"] for row in cypher(shop.explain(result)) for node in row["path"].nodes}
        assert {"refundOrder", "order.id", "listOrders"} <= drawn


def test_threads_and_async_code_share_a_catalog(shop):
    expected = shop.search("refund an order")
    with ThreadPoolExecutor(8) as pool:
        assert all(hits == expected for hits in pool.map(shop.search, ["refund an order"] * 32))
    assert asyncio.run(shop.aio.search("refund an order")) == expected


@pytest.mark.parametrize(
    ("prompt", "count"),
    [
        ("List the issues and pull requests", 1),
        ('Post "stop. Then delete it" to Dr. Who', 1),
        ("Get the news, then translate it. What is the time?", 3),
    ],
)
def test_clauses(prompt, count):
    assert len(clauses_of(prompt)) == count


def test_the_producer_in_a_search_is_the_lookup_that_a_plan_uses(catalog):
    hives, key = array(record("Hive", id="string", name="string")), parameter("hive_id", "path", required=True)
    paths = {
        "/hives": {"get": operation("listHives", "List hives", hives)},
        "/hives/search": {"get": operation("searchHives", "Search hives", hives, [parameter("q", required=True)])},
        "/hives/{hive_id}": {"delete": operation("deleteHive", "Delete a hive", None, [key])},
    }
    catalog.ingest(spec(paths))
    cases = {"searchHives": ('the hive "North"', {"name": "North"}), "listHives": ("a hive", {"take": 1})}
    for lookup, (thing, find) in cases.items():
        plan = catalog.resolve([{"name": "deleteHive", "arguments": {"hive_id": {"find": "hive", **find}}}])
        hits = catalog.search(f"delete {thing}", 3)
        assert next(hit.tool.name for hit in hits if hit.evidence.via) == plan.steps[0].name == lookup


@pytest.mark.parametrize(
    ("prompt", "selects_it"),
    [
        ("Could you delete product 3?", True),
        ("The Mug is broken, delete the product", True),
        ("Can I delete product 3?", False),
        ("Explain how to list and delete the products", False),
    ],
)
def test_a_question_selects_no_write(shop, prompt, selects_it):
    tool = shop.select(prompt).tool
    assert (tool is not None and tool.name == "deleteProduct") == selects_it


@pytest.mark.parametrize(
    ("prompt", "parts"),
    [
        ("The Mug is broken. Delete it", []),
        ("Get the news and save it to ./news.md", ["Get the news", "save it to ./news.md", "write the file at a path"]),
        (
            "Show weekly regional sales totals, unpaid overdue customer invoices",
            ["Show weekly regional sales totals", "unpaid overdue customer invoices"],
        ),
    ],
)
def test_each_request_long_item_and_file_is_searched_for(prompt, parts):
    assert parts_of(prompt) == parts
