"""Repairs that follow the graph: added lookups, finds and unlinks."""

import pytest

from helpers import lines, operation, parameter, record, spec, toolpath
from toolpath import Mapping, Refraction, Refractor
from toolpath.integration import refract as guarded

ADA = {"find": "customer", "name": "Ada"}


@pytest.mark.parametrize(
    ("written", "prompt", "repaired"),
    [
        ("deleteProduct()", None, ["var1 = listProducts()", 'deleteProduct(product_id="$var1.items[?].id$")']),
        ("getOrder()", "Get order 12", ["getOrder(order_id=12)"]),
    ],
)
def test_a_missing_key(shop, written, prompt, repaired):
    assert lines(shop.refract(written, query=prompt).calls) == repaired


def test_a_name_in_the_prompt_is_looked_up_as_its_find_would_be(shop):
    by_find = shop.resolve([{"name": "listOrders", "arguments": {"customer_id": ADA}}]).steps
    result = shop.refract("listOrders()", query="The orders of the customer Ada")
    assert [(call.name, call.arguments) for call in result.calls] == [(step.name, step.arguments) for step in by_find]
    assert result.is_sure


def test_a_find_is_valid_and_comes_back_bound(shop):
    call = {"name": "listOrders", "arguments": {"customer_id": ADA}}
    result = shop.refract(call)
    assert (result.report.determination, result.issues) == (True, [])
    assert lines(result.calls) == lines(shop.resolve([call]).steps)
    misspelt = shop.refract({"name": "listOrder", "arguments": {"customerId": ADA}})
    assert (misspelt.report.determination, misspelt.calls) == (False, result.calls)


def test_a_find_that_cannot_be_bound_is_neither_edited_nor_dropped(shop):
    find = {"find": "product", "where": {"zodiac": "leo"}}
    result = shop.refract({"name": "deleteProduct", "arguments": {"productId": find}})
    [issue] = result.unresolved
    assert (issue.code, "zodiac" in issue.message, "price" in issue.message) == ("unbound_find", True, True)
    assert (result.calls[0].arguments, result.is_sure) == ({"product_id": find}, False)


def test_the_decorator_runs_a_finds_lookups(shop):
    products = [{"id": 1, "name": "Mug", "price": 5}, {"id": 2, "name": "Kettle", "price": 60}]
    deleted = []

    @guarded(api="deleteProduct")
    def delete(product_id):
        deleted.append(product_id)
        return product_id

    def lookup(tool, arguments):
        return {"items": products if arguments.get("page", 1) == 1 else []}

    options = {"refractor": Refractor(shop), "executor": lookup}
    assert delete({"find": "product", "name": "Kettle"}, **options) == 2
    for unsure in ({"find": "product", "name": "Teapot"}, {"find": "product", "take": "all"}):
        refused = delete(unsure, **options)
        assert (isinstance(refused, Refraction), bool(refused.report.reason), deleted) == (True, True, [2])
    assert delete({"find": "product", "take": "all"}, approve=True, **options) == [1, 2]


LINK = {"next": {"operationId": "getParcel", "parameters": {"code": "$response.body#/slip"}}}
DESK = operation("readDesk", "Read the desk", record(slip="string"))
DESK["responses"]["200"]["links"] = LINK
POST_OFFICE = spec(
    {
        "/desk": {"get": DESK},
        "/parcels/{code}": {"get": operation("getParcel", "Get a parcel", parameters=[parameter("code", "path")])},
        "/crates/{crate_id}": {"get": operation("getCrate", "Get a crate", parameters=[parameter("crate_id", "path")])},
    }
)


@pytest.mark.parametrize("ban", [{}, {"parameter": "code"}, {"parameter": "code", "path": "slip"}])
def test_an_unlink_holds_for_a_declared_link(catalog, ban):
    catalog.ingest(POST_OFFICE)
    sequences = [["a = readDesk()", "getParcel()"], ["getParcel()"], ["a = readDesk()", 'getParcel(code="$b.slip$")']]
    assert [catalog.refract(each).asks for each in sequences] == [[], [], []]
    catalog.unlink("readDesk", "getParcel", **ban)
    mappings = [Mapping(source_name="slip", target_name="code")]
    assert [catalog.refract(each, mappings=mappings).asks for each in sequences] == [["code"]] * 3


def test_a_function_may_produce_an_operations_key_if_it_names_it_in_full(catalog):
    returns = record(crate_id="string", id="string")
    catalog.ingest(POST_OFFICE)
    catalog.ingest([{"name": "get_top_load", "inputSchema": {"type": "object"}, "outputSchema": returns}], name="yard")
    by_name = catalog.refract('getCrate(crate_id="$var1.crate_id$")')
    assert lines(by_name.calls) == ["var1 = get_top_load()", 'getCrate(crate_id="$var1.crate_id$")']
    assert "$var1.id$" not in str(catalog.refract('getParcel(code="$var1.id$")').calls)


def test_a_declared_link_gives_a_value_that_is_no_key(catalog):
    desk = operation("readDesk", "Read the desk", record(slip="string"))
    desk["responses"]["200"]["links"] = {"next": {"operationId": "open", "parameters": {"x": "$response.body#/slip"}}}
    vault = operation("open", "Show the vault", parameters=[parameter("x", required=True)])
    catalog.ingest(spec({"/desk": {"get": desk}, "/vault": {"get": vault}}))
    assert lines(catalog.refract("open()").calls) == ["var1 = readDesk()", 'open(x="$var1.slip$")']


def test_the_command_reads_a_models_output(shop, tmp_path):
    text = "Sure: here it is.\n```python\n[getOrder(12), getOrder(order_id=13, verbose=True)]\n```"
    (tmp_path / "output.txt").write_text(text)
    for given, piped in ((text, ""), (tmp_path / "output.txt", ""), ("-", text)):
        done = toolpath("refract", given, "-c", shop.name, input=piped)
        assert (done.returncode, "+ getOrder(order_id=12)" in done.stdout) == (1, True)
        assert "Call it without verbose=true?" in done.stdout
