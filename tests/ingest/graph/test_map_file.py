"""Applying and printing a map file, on a CRM and a billing service whose ids cross."""

import json

import jsonschema
import pytest
from fastapi import FastAPI

from helpers import ROOT, array, cypher, graph_of, mcp_tool, operation, parameter, record, serving, spec, toolpath
from toolpath import BindingError, HttpExecutor, NotFoundError, SourceError
from toolpath.gateway.team.team import Team
from toolpath.learning.observing.storing import record_probe
from toolpath_ingest.graph.maps.facts import nested
from toolpath_ingest.graph.maps.layers import ProbedFact

CUSTOMERS = {
    "get": operation("listCustomers", "List customers", array(record("Customer", id="integer", name="string")))
}
CRM = spec({"/customers": CUSTOMERS}, "CRM")
INVOICE = record("Invoice", id="string", account_ref="string", state="string")
PATHS = {
    "/invoices": {
        "get": operation("listInvoices", "List invoices", record(items=array(INVOICE)), [parameter("account_ref")])
    },
    "/invoices/{id}/refund": {"post": operation("refund_v1_post", "Undo", None, [parameter("id", "path")])},
    "/statements": {"get": operation("statement", parameters=[parameter("customer_id", required=True)])},
}
BILLING = spec(PATHS, "Billing")
JOIN = {
    "billing": {
        "parameters": {"account_ref": {"is": "crm/customer.id"}},
        "entities": {"invoice": {"fields": {"account_ref": {"is": "crm/customer.id"}}}},
    }
}
JOINED = {("listInvoices", "CONSUMES", "customer.id", None), ("invoice.account_ref", "REFERS_TO", "customer.id", None)}
ADA = {"find": "customer", "name": "Ada"}


def steps(catalog, tool, **arguments):
    return [step.name for step in catalog.resolve([{"name": tool, "arguments": arguments}]).steps]


@pytest.fixture(scope="module")
def shared(new_catalog):
    catalog = new_catalog(CRM, BILLING)
    return catalog, graph_of(catalog), catalog.map()


@pytest.fixture
def company(shared):
    """Each test also shows that an empty file takes every stated fact back."""
    catalog, graph, facts = shared
    yield catalog
    catalog.apply_map({"crm": None, "billing": {}})
    assert (graph_of(catalog), catalog.map()) == (graph, facts)


def test_a_dry_run_names_the_changes_and_one_line_rewrites_one_tool(company):
    def digests():
        query = "MATCH (t:ToolSchema) WHERE t.toolpath_key STARTS WITH $catalog RETURN t.name, t.digest"
        return {tuple(row.values()) for row in cypher(query, company)}

    facts = {"billing": {"tools": {"GET /statements": {"effect": "write"}}}}
    before, state = digests(), company.sessions.store.state()
    (change,) = company.apply_map(facts, dry_run=True).changes
    assert (change.path, change.before, change.after) == (["tools", "GET /statements", "effect"], "read", "write")
    assert company.sessions.store.state() == state
    company.apply_map(facts)
    assert [name for name, _ in digests() - before] == ["statement"]
    assert (company.tool("statement").effect, company.map("billing", stated=True)) == ("write", facts)


def test_a_join_by_name_is_a_doubt_until_it_is_stated(company):
    with pytest.raises(BindingError, match=r"crm/customer\.id"):
        steps(company, "statement", customer_id=ADA)
    company.apply_map({"billing": {"parameters": {"customer_id": {"is": "crm/customer.id"}}}})
    assert steps(company, "statement", customer_id=ADA) == ["listCustomers", "statement"]
    assert "Doubt" not in toolpath("map", "-c", company.name).stdout.partition("crm:")[2]


def test_a_join_outlives_the_change_or_absence_of_the_source_that_it_names(company):
    company.apply_map(JOIN)
    joined = graph_of(company)
    assert joined >= JOINED
    renamed = spec({"/clients": {"get": operation("listClients", None, array(record("Client", id="integer")))}}, "CRM")
    assert "crm has no entity 'customer'" in company.ingest(renamed, "crm").warnings[0].message
    assert graph_of(company).isdisjoint(JOINED)
    assert company.apply_map(company.map(stated=True)).changes == []
    company.remove("crm")
    company.ingest(CRM, "crm")
    assert graph_of(company) == joined


def test_removing_a_source_removes_all_that_was_stated_of_it(company):
    facts = company.map()
    company.apply_map(JOIN)
    company.remove("billing")
    company.ingest(BILLING, "billing")
    assert company.map() == facts


def test_sources_may_name_what_the_same_file_declares_later(company):
    company.apply_map(
        {
            "billing": {"parameters": {"account_ref": {"is": "crm/client.code"}}},
            "crm": {"entities": {"client": {"also": "customer", "fields": {"code": {"type": "string"}}}}},
        }
    )
    assert ("listInvoices", "CONSUMES", "client.code", None) in graph_of(company)


def test_what_is_printed_applies_unchanged_and_fits_the_schema(company, tmp_path):
    company.apply_map(JOIN)
    company.link("listCustomers", "refund_v1_post")
    facts, graph = company.map(), graph_of(company)
    printed = toolpath("map", "-c", company.name).stdout
    assert "is: stated" in printed and "# Doubt: No tool of billing returns what its customer_id takes" in printed
    (file := tmp_path / "map.yaml").write_text(printed)
    assert "0 facts changed" in toolpath("apply", file, "-c", company.name).stdout
    assert (company.map(), graph_of(company)) == (facts, graph)
    assert toolpath("map", "-c", company.name).stdout.count("# Doubt") == printed.count("# Doubt")
    jsonschema.validate(facts, json.loads((ROOT / "docs" / "map.schema.json").read_text()))


def test_applying_what_is_printed_confirms_no_guessed_effect(company):
    company.ingest([mcp_tool("list_hives", "List the hives.")], "apiary")
    company.apply_map(company.map("apiary"))
    guesses = company.guessed_effects("apiary")
    company.remove("apiary")
    assert guesses == {"list_hives": "read"}


def test_of_means_the_namesake_that_has_a_foreign_key_to_the_outer_entity(company):
    company.apply_map({"billing": JOIN["billing"] | {"parameters": {"customer_id": {"is": "crm/customer.id"}}}})
    company.ingest(spec({"/invoices": PATHS["/invoices"]}, "Payments"), "payments")
    found = steps(company, "statement", customer_id={"find": "crm/customer", "of": {"find": "invoice", "id": "in-1"}})
    company.remove("payments")
    assert found == ["listInvoices", "statement"]


BAD = """\
crm:
  entities:
    customer: {nmae: name}
billing:
  me: listInvoice
  entities:
    invoice:
      within: acount
      fields:
        account_ref: {is: crn/customer.id}
  tools:
    GET /invoices:
      returns: [{entity: invoice, at: "itemz[]"}]
      parameters:
        acount_ref: {filters: state}
    statement:
      name: listCustomers
      effect: write
      after: [listInvoicez]
    statement: {name: listCustomers, after: [listInvoicez]}
shipping: {}
"""


def test_a_bad_file_changes_nothing_and_names_each_line_with_the_nearest_names(company, tmp_path):
    (file := tmp_path / "map.yaml").write_text(BAD)
    with pytest.raises(SourceError) as refused:
        company.apply_map(file)
    told = str(refused.value).splitlines()
    expected = [
        (3, "Did you mean 'name"),
        (5, "Did you mean 'listInvoices"),
        (8, "no entity 'acount'"),
        (10, "Did you mean 'crm"),
        (13, "Did you mean 'items[]"),
        (15, "Did you mean 'account_ref"),
        (20, "on line 16 already"),
        (20, "belongs to the tool listCustomers"),
        (20, "no tool 'listInvoicez'"),
        (21, "no source 'shipping'"),
    ]
    assert [
        each for each in expected if not any(f"line {each[0]}: " in line and each[1] in line for line in told)
    ] == []
    assert (len(told), company.map(stated=True)) == (len(expected) + 1, {"billing": {}, "crm": {}})


@pytest.mark.parametrize(
    ("path", "value", "told"),
    [
        ("entities invoice key", [[]], "at least one field"),
        ("entities invoice within", "invoice", "within itself"),
        ("entities invoice fields state type_in", "kind", "No row of invoice has a value at 'kind'"),
        ("entities invoice fields no last_segment_of", "href", "No row of invoice has a value at 'href'"),
        (
            "tools listInvoices returns",
            [{"entity": "invoice", "at": "items[]", "when": {"stat": 1}}],
            r"items\[\].state",
        ),
        ("tools statement parameters customer_id value", "$bill.id", "no entity 'bill'"),
        ("tools statement parameters customer_id form", "Customer/", "has one {}"),
        ("tools listInvoices paging max", 0, "at least 1"),
        ("me", "refund_v1_post", "writes"),
    ],
)
def test_a_fact_that_cannot_hold_is_refused(company, path, value, told):
    with pytest.raises(SourceError, match=told):
        company.apply_map({"billing": nested({tuple(path.split()): value})})


def test_a_file_may_name_a_tool_as_its_document_does_though_another_source_took_that_name(company):
    company.ingest(spec({"/customers": CUSTOMERS}, "Shop"), "shop")
    company.apply_map({"shop": {"tools": {"listCustomers": {"effect": "write"}}}})
    effects = [company.tool(name).effect for name in ("listCustomers", "shop_listCustomers")]
    company.remove("shop")
    assert effects == ["read", "write"]


def test_a_fact_that_a_new_version_breaks_is_reported_and_kept(company):
    company.apply_map(JOIN)
    newer = json.loads(json.dumps(BILLING).replace("account_ref", "payer"))
    stale = [each.where for each in company.ingest(newer, "billing").warnings if each.code == "stale_correction"]
    assert sorted(stale) == [
        "billing > entities > invoice > fields > account_ref > is",
        "billing > parameters > account_ref > is",
    ]
    assert company.apply_map(JOIN).changes == []
    company.ingest(BILLING, "billing")
    assert graph_of(company) >= JOINED


def test_a_renamed_tool_is_found_by_its_new_words_and_called_by_either_name(company):
    company.save_plan([{"name": "refund_v1_post", "arguments": {"id": "7"}}], "undo_seven")
    shown = {"name": "reimburse", "description": "Pays the money back.", "after": ["listCustomers"]}
    shown["examples"] = ["make the unhappy buyer whole"]
    company.apply_map({"billing": {"tools": {"POST /invoices/{id}/refund": shown}}})
    assert company.ingest(BILLING, "billing").unchanged == 3
    (hit, *_) = company.search("reimburse money", 3)
    assert (hit.tool.name, hit.tool.description) == ("reimburse", "Pays the money back.")
    assert company.search("an unhappy buyer", 1)[0].tool.examples == shown["examples"]
    assert company.tool("refund_v1_post").name == "reimburse"
    assert ("reimburse", "REQUIRES", "listCustomers", None) in graph_of(company)
    for call in ({"name": "undo_seven"}, {"name": "refund_v1_post", "arguments": {"id": "7"}}):
        assert company.run([call], lambda tool, _: tool.name, approve=True).finish().result == "reimburse"
    company.remove_plan("undo_seven")


def test_a_gateway_applies_its_map_and_a_rename_lifts_none_of_its_rules(company, tmp_path):
    (tmp_path / "map.yaml").write_text("billing: {tools: {statement: {name: summary}}}")
    (tmp_path / "team.yaml").write_text("map: map.yaml\nviews: {default: {deny: ['state*']}}")
    team = Team(tmp_path / "team.yaml", company)
    assert (team.sync()[1], company.tool("statement").name) == ([], "summary")
    with pytest.raises(NotFoundError):
        team.views["default"].look_up(["summary"]).tool("summary")
    (tmp_path / "map.yaml").write_text("billing: {tools: {nothing: {}}}")
    assert "line 1: billing has no tool 'nothing'" in team.sync()[1][0]


def test_a_gateways_sync_turns_no_stated_write_back_into_a_read(company, tmp_path):
    (tmp_path / "map.yaml").write_text("billing: {}")
    (tmp_path / "team.yaml").write_text("map: map.yaml")
    team = Team(tmp_path / "team.yaml", company)
    company.set_effect("statement", "write")
    assert (team.sync()[1], company.tool("statement").effect) == ([], "write")
    (tmp_path / "map.yaml").write_text("billing: {tools: {statement: {effect: read}}}")
    assert (team.sync()[1], company.tool("statement").effect) == ([], "read")


def test_two_tools_swap_the_names_that_they_were_given(company):
    for first, second in ("ab", "ba"):
        company.apply_map({"billing": {"tools": {"statement": {"name": first}, "listInvoices": {"name": second}}}})
        assert [company.tool(name).operation for name in (first, second)] == ["GET /statements", "GET /invoices"]
    order = "MATCH (source:Source {toolpath_key: $catalog + 'billing'}) RETURN source.order AS names"
    assert cypher(order, company) == [{"names": ["a", "refund_v1_post", "b"]}]


def test_an_edge_drawn_in_browser_is_a_stated_fact(company):
    draw = """MATCH (a:Field {toolpath_key: $catalog + 'billing/invoice.state'})
              MATCH (b:Field {toolpath_key: $catalog + 'crm/customer.name'}) CREATE (a)-[:REFERS_TO]->(b)"""
    cypher(draw, company)
    stated = {"billing": {"entities": {"invoice": {"fields": {"state": {"is": "crm/customer.name"}}}}}}
    assert company.map("billing", stated=True) == stated
    company.ingest(BILLING, "billing")
    assert company.map("billing", stated=True) == stated
    assert ("invoice.state", "REFERS_TO", "customer.name", None) in graph_of(company)


def test_a_returns_edge_drawn_in_browser_outlives_a_rewrite_of_its_tool(company):
    draw = """MATCH (a:ToolSchema {toolpath_key: $catalog + 'statement'})
              MATCH (b:Resource {toolpath_key: $catalog + 'billing/invoice'})
              CREATE (a)-[:RETURNS {at: 'due[]', covers: 'all', as: 'due'}]->(b)"""
    cypher(draw, company)
    company.set_effect("statement", "read")
    (rows,) = company.tool("statement").metadata.facts.returns
    assert (rows.entity, rows.at, rows.covers, rows.as_) == ("invoice", "due[]", "all", "due")


@pytest.mark.parametrize("is_default", [False, True])
def test_a_paging_parameter_that_the_document_leaves_out_can_be_stated(company, is_default):
    def stating(paging):
        return {"billing": {"paging": paging} if is_default else {"tools": {"listInvoices": {"paging": paging}}}}

    paging, app = {"by": "page", "parameter": "p", "first": 1}, FastAPI()
    app.get("/invoices")(lambda p=1: {"items": [{"id": f"in-{p}"}] if int(p) < 4 else []})
    with pytest.raises(SourceError, match=r"no parameter 'p'|No list takes p"):
        company.apply_map(stating(paging))
    company.apply_map(stating(paging | {"in": "query"}))
    assert company.apply_map(company.map(), dry_run=True).changes == []
    with serving(app) as url:
        assert [row["id"] for row in company.query({"find": "invoice"}, HttpExecutor(url))] == ["in-1", "in-2", "in-3"]
    company.apply_map({"billing": {}})
    assert "p" not in company.tool("listInvoices").parameters["properties"]


def test_a_link_lets_a_find_fill_an_optional_parameter_and_does_not_require_it(company):
    company.link("listCustomers", "listInvoices", "[].id", "account_ref")
    assert steps(company, "listInvoices", account_ref=ADA) == ["listCustomers", "listInvoices"]
    assert steps(company, "listInvoices") == ["listInvoices"]
    company.unlink("listCustomers", "listInvoices")
    assert "parameters" not in company.map(stated=True)["billing"]["tools"]["GET /invoices"]


def test_a_probed_fact_beats_an_inferred_one_and_yields_to_a_stated_one(new_catalog):
    catalog = new_catalog(CRM)
    probed = [ProbedFact(path=("entities", "customer", "name"), value=["id"], date="2027-01-02", samples=25)]
    catalog.sessions.write(
        lambda writer: record_probe(writer, catalog.sessions.embedder, "crm", probed, shapes={}, joins=[], outdated=())
    )
    assert "name: [id]  # probed on 20" in toolpath("map", "-c", catalog.name).stdout
    catalog.apply_map({"crm": {"entities": {"customer": {"name": ["name", "id"]}}}})
    assert catalog.map()["crm"]["entities"]["customer"]["name"] == ["name", "id"]


def test_apply_names_the_facts_that_a_file_takes_away(company, tmp_path):
    company.apply_map({"billing": {"parameters": {"customer_id": {"is": "crm/customer.id"}}}})
    (file := tmp_path / "map.yaml").write_text("billing: {tools: {statement: {effect: write}}}")
    told = toolpath("apply", file, "-c", company.name).stdout
    assert "- billing" in told and "crm/customer.id" in told and "no longer hold" in told


def test_another_envelope_is_a_correction_however_long_the_path_below_it(new_catalog):
    rows = record(entries=array(record(id="integer", sample_tickets=array(record(id="integer")))))
    catalog = new_catalog(spec({"/boxes": {"get": operation("listBoxes", returns=rows)}}, "Mail"))

    def stating(at):
        returns = [{"entity": "letter", "at": at}]
        return catalog.apply_map(
            {"mail": {"entities": {"letter": {"key": "id"}}, "tools": {"listBoxes": {"returns": returns}}}}
        )

    assert stating("items[].sample_tickets[]").changes
    with pytest.raises(SourceError, match="has no path"):
        stating("entires[].sample_tickets[]")
