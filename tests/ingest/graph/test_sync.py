import gzip
import json
import threading

import pytest
import yaml

from helpers import SHOP, cypher, graph_of, names, operation, parameter, record, spec
from toolpath import Catalog, EmptyCatalogError, FormatError, InputError, ModelError, NotFoundError, SourceError
from toolpath_cypher.queries.run import claim_write
from toolpath_cypher.store import Writer
from toolpath_ingest.text.embedding import Embedder


def things(*operations, title="Test"):
    return spec({f"/{name}": {"get": operation(name)} for name in operations}, title)


def test_the_graph(shop):
    assert {
        ("shop", "OFFERS", "listOrders", None),
        ("searchCustomers", "PRODUCES", "customer.id", "results[].id"),
        ("listOrders", "CONSUMES", "customer.id", None),
        ("listOrders", "ACTS_ON", "order", None),
        ("order.id", "OF", "order", None),
    } <= graph_of(shop)
    assert shop.tool("GET /me") == shop.tool("shop/GET /me") == shop.tool("getCurrentCustomer")


def test_a_sync_reports_and_embeds_only_what_changed(catalog):
    catalog.ingest(things("a", "b", "c"), name="s")
    newer = things("a", "b", "d")
    newer["paths"]["/b"]["get"]["summary"] = "Something else"
    report = catalog.ingest(newer, name="s")
    assert (report.added, report.changed, report.removed, report.unchanged, report.embedded) == (
        ["d"],
        ["b"],
        ["c"],
        1,
        2,
    )


def test_no_text_is_embedded_twice(catalog, monkeypatch):
    catalog.ingest(things("a", "b"), name="s")
    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, texts, *rest: embedded.extend(texts) or embed(self, texts))
    moved = things("a", "b", "c")
    moved["paths"] = {f"/v2{path}": item for path, item in moved["paths"].items()}
    report = catalog.ingest(moved, name="s")
    assert (report.added, report.embedded, embedded) == (["c"], 1, ["c: c"])


def test_an_embedding_that_fails_during_the_write_stores_nothing(own_shop, monkeypatch):
    graph, is_writing, rows = graph_of(own_shop), threading.Event(), Writer.rows

    def watched(writer, query, **parameters):
        found = rows(writer, query, **parameters)
        if query == "sync/tools":
            is_writing.set()
        return found

    def failing(_embedder, texts, progress):
        progress("Embedding", 0, len(texts))
        assert is_writing.wait(60)
        raise ModelError("Out of memory.")

    monkeypatch.setattr(Writer, "rows", watched)
    monkeypatch.setattr(Embedder, "embed_summaries", failing)
    with pytest.raises(ModelError, match="Out of memory"):
        own_shop.ingest(spec({"/kilns": {"get": operation("listKilns")}}, "Pottery"))
    assert (graph_of(own_shop), len(own_shop.sources())) == (graph, 1)


def test_an_unchanged_file_restores_deleted_edges(own_shop):
    whole = graph_of(own_shop)
    assert own_shop.ingest(SHOP).unchanged == 12
    cypher("MATCH (t:ToolSchema {toolpath_key: $catalog + 'listOrders'})-[e:PRODUCES]->() DELETE e", own_shop)
    assert (own_shop.ingest(SHOP).embedded, graph_of(own_shop)) == (0, whole)


def test_names_never_change(catalog):
    catalog.ingest(things("ping"), name="first")
    catalog.ingest(things("ping"), name="second")
    renamed = things("ping")
    renamed["paths"]["/ping"]["get"]["operationId"] = "pong"
    catalog.ingest(renamed, name="first")
    assert [tool.name for tool in catalog.tools()] == ["ping", "second_ping"]
    with pytest.raises(InputError, match="could be any of"):
        catalog.tool("GET /ping")
    catalog.remove("first")
    assert [tool.name for tool in catalog.tools()] == ["second_ping"]
    with pytest.raises(NotFoundError):
        catalog.remove("first")


def test_a_second_services_openapi_json_is_a_second_source(catalog, tmp_path):
    for document in (things("a", title="Billing"), things("b", title="Mail")):
        (tmp_path / "openapi.json").write_text(json.dumps(document))
        catalog.ingest(tmp_path / "openapi.json")
    assert [source.name for source in catalog.sources()] == ["billing", "mail"]


def test_a_folder_is_many_sources_or_with_a_name_one(new_catalog, tmp_path):
    for name in ("v1", "v2"):
        (tmp_path / f"{name}.json").write_text(json.dumps(things("services", title=name)))
    assert len(new_catalog(tmp_path).sources()) == 2
    one = new_catalog()
    one.ingest(tmp_path, name="all")
    assert [(tool.source, tool.document) for tool in one.tools()] == [("all", "v2.json"), ("all", "v1.json")]
    (tmp_path / "v2.json").write_text('{"openapi": "3.0.0", "pa')
    with pytest.raises(SourceError, match="truncated"):
        one.ingest(tmp_path, name="all")
    assert len(one.tools()) == 2


def test_curation_outlives_a_sync_and_a_tools_absence(own_shop):
    own_shop.link("listBestsellers", "listReviews", "items[0].id", "product_id")
    own_shop.unlink("searchCustomers", "listOrders")
    own_shop.set_effect("listBestsellers", "unknown")
    curated = graph_of(own_shop)
    document = yaml.safe_load(SHOP.read_text())
    del document["paths"]["/products/bestselling"]
    assert own_shop.ingest(document, name="shop").removed == ["listBestsellers"]
    assert "listBestsellers" not in names(own_shop.search("bestselling products"))
    assert own_shop.ingest(SHOP, name="shop").added == ["listBestsellers"]
    assert (graph_of(own_shop), own_shop.tool("listBestsellers").effect) == (curated, "unknown")


def test_a_links_file_is_all_or_nothing(own_shop, tmp_path):
    links = [
        {"producer": "getCurrentCustomer", "consumer": "listProducts"},
        {"producer": "nope", "consumer": "getOrder"},
    ]
    (tmp_path / "links.yaml").write_text(yaml.safe_dump(links))
    before = graph_of(own_shop)
    with pytest.raises(NotFoundError, match="nope"):
        own_shop.load_links(tmp_path / "links.yaml")
    assert graph_of(own_shop) == before
    (tmp_path / "links.yaml").write_text(yaml.safe_dump(links[:1]))
    own_shop.load_links(tmp_path / "links.yaml")
    assert graph_of(own_shop) - before == {("listProducts", "REQUIRES", "getCurrentCustomer", None)}


def test_declared_links_become_edges(catalog):
    first = operation("first", returns=record(ref="string"))
    first["responses"]["200"]["links"] = {"next": {"operationId": "second", "parameters": {"x": "$response.body#/ref"}}}
    catalog.ingest(
        spec({"/a": {"get": first}, "/b": {"get": operation("second", parameters=[parameter("x", required=True)])}})
    )
    assert catalog.plan("do it", target="second").steps[-1].arguments == {"x": "$var1.ref$"}


def test_dump_and_load(own_shop, new_catalog, tmp_path):
    own_shop.unlink("searchCustomers", "listOrders")
    own_shop.save_plan("listOrders(customer_id=2)", "adas_orders")
    own_shop.dump(file := tmp_path / "shop.toolpath")
    copy = new_catalog()
    copy.load(file)
    assert (graph_of(copy), copy.tools()) == (graph_of(own_shop), own_shop.tools())
    assert copy.search("refund an order") == own_shop.search("refund an order")
    with pytest.raises(InputError, match="has tools"):
        copy.load(file)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(SourceError, match="truncated"):
        copy.load(file, replace=True)
    file.write_bytes(gzip.compress(b'{"end": true}'))
    with pytest.raises(SourceError, match="not a Toolpath catalog dump"):
        copy.load(file, replace=True)
    assert graph_of(copy) == graph_of(own_shop)
    file.write_bytes(gzip.compress(gzip.decompress(whole).replace(b'"format": 1', b'"format": 2', 1)))
    with pytest.raises(FormatError, match="Upgrade"):
        copy.load(file, replace=True)


def test_a_runs_claims_stay_out_of_a_dump_and_outlive_a_load(own_shop, tmp_path):
    assert claim_write(own_shop.sessions.store, "run-1:0")
    own_shop.dump(file := tmp_path / "shop.toolpath")
    assert b"run-1" not in gzip.decompress(file.read_bytes())
    own_shop.load(file, replace=True)
    assert not claim_write(own_shop.sessions.store, "run-1:0")


def test_catalogs_leave_each_other_and_the_users_nodes_alone(shop, new_catalog):
    before = shop.search("refund an order")
    cypher("MERGE (:ToolSchema {name: 'mine'}) MERGE (:Catalog {name: 'mine'})")
    other = new_catalog(things("refund", "order", "refund_order"))
    assert shop.search("refund an order") == before
    claim_write(other.sessions.store, other.name)
    other.drop()
    other.drop()
    assert cypher("MATCH (claim:RunClaim {id: $id}) RETURN claim", id=other.name) == []
    assert (other.tools(), graph_of(other), len(cypher("MATCH (n {name: 'mine'}) DELETE n RETURN 1"))) == ([], set(), 2)
    with pytest.raises(EmptyCatalogError):
        other.search("anything")


def test_a_newer_graph_is_refused(own_shop):
    cypher("MATCH (c:Catalog {toolpath_key: $catalog}) SET c.format = 99", own_shop)
    with Catalog(own_shop.name) as reopened, pytest.raises(FormatError, match="format 99"):
        reopened.search("orders")


def test_models_never_mix(shop, tmp_path):
    with Catalog(shop.name, model="other/model") as other, pytest.raises(ModelError, match="was embedded with"):
        other.ingest(things("a"))
    with Catalog("never-made", model=tmp_path) as broken, pytest.raises(ModelError, match="Cannot load"):
        broken.ingest(things("a"))


def test_secrets_stay_out_of_the_graph(catalog, api):
    key = parameter("X-Api-Key", "header", default="hunter2") | {"example": "hunter2"}
    api.replies["/spec"] = spec(
        {"/a": {"get": operation("a", parameters=[key])}}, servers=[{"url": "http://u:hunter2@127.0.0.1"}]
    )
    catalog.ingest(f"{api.url}/spec?token=hunter2", headers={"Authorization": "hunter2"})
    nodes = cypher("MATCH (n) WHERE n.toolpath_key STARTS WITH $catalog RETURN properties(n)", catalog)
    assert "hunter2" not in repr(nodes) + catalog.tool("a").model_dump_json()


def test_readers_never_see_a_mix_of_two_ingests(catalog):
    versions = [things(*(f"{kind}_widget_{n}" for n in range(30))) for kind in ("old", "new")]
    catalog.ingest(versions[0], name="s")
    errors = []

    def write(order):
        try:
            with Catalog(catalog.name) as own:
                for version in order * 3:
                    own.ingest(version, name="s")
        except Exception as error:  # noqa: BLE001
            errors.append(error)

    writers = [threading.Thread(target=write, args=(order,)) for order in (versions, versions[::-1])]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        for found in (names(catalog.search("widget", 50)), [tool.name for tool in catalog.tools()]):
            assert (len(found), len({name[:3] for name in found})) == (30, 1)
    assert errors == []
