"""Repairs that follow the graph: added lookups, finds and unlinks."""

import pytest

from helpers import array, lines, operation, parameter, record, spec, toolpath
from toolpath import HttpExecutor, Mapping, Refraction, Refractor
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


def test_a_repair_does_not_take_the_first_of_several_rows(shop, shop_url):
    result = shop.refract(['a = searchCustomers(query="Ada")', "listOrders()"])
    pause = shop.run(result, HttpExecutor(shop_url)).finish()
    assert (pause.type, sorted(row["name"] for row in pause.options)) == ("paused", ["Ada", "Adam"])


def test_a_doubt_outlives_every_form_of_its_repair(shop):
    result, made = shop.refract("listProducts(colour='red')"), []
    for form in (result.corrected_function_call(), shop.refract(result), shop.refract(result.model_dump())):
        pause = shop.run(form, lambda tool, _: made.append(tool), approve=True).finish()
        assert ("colour" in pause.message, made) == (True, [])
    assert not shop.refract(shop.plan("Refund order 12. It arrived broken.")).is_sure


def test_a_search_that_stands_in_for_a_name_is_confirmed(catalog):
    parcels = operation(
        "searchParcels", "Search parcels", array(record("Parcel", id="string")), [parameter("q", required=True)]
    )
    route = operation("getRoute", "Get a parcel's route", parameters=[parameter("parcel_id", "path")])
    catalog.ingest(spec({"/parcels/search": {"get": parcels}, "/parcels/{parcel_id}/route": {"get": route}}))
    prompt = "Get the route of the parcel Blue Vase"
    assert "first result" in catalog.refract("getRoute()", query=prompt).doubts[0].message
    assert "first result" in catalog.plan(prompt, "getRoute").slots[0].reason


def test_the_decorator_sends_no_guessed_read_to_an_executor_unasked(catalog):
    returns, made = record(crate_id="string"), []
    catalog.ingest(POST_OFFICE)
    catalog.ingest([{"name": "get_top_load", "inputSchema": {"type": "object"}, "outputSchema": returns}], name="yard")

    @guarded(api="getCrate", use_given_operators_only=False, execute_if_fixed=True)
    def crate(crate_id):
        return crate_id

    options = {"refractor": Refractor(catalog), "executor": lambda tool, _: made.append(tool) or {"crate_id": "c1"}}
    assert ("only guessed" in crate("$var1.crate_id$", **options).report.reason, made) == (True, [])
    assert crate("$var1.crate_id$", approve=True, **options) == "c1"
    catalog.set_effect("get_top_load", "read")
    assert crate("$var1.crate_id$", **options) == "c1"
