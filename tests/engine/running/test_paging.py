"""The runner reads a list to its end from the tool's own parameters, whatever the executor."""

import pytest

from forge import Forge, forge_spec
from goals import call, find
from helpers import array, operation, parameter, record, spec
from toolpath import PythonExecutor
from toolpath.running import lists

ROWS = [{"id": number, "name": f"row {number}", "price": (number * 3) % 7} for number in range(1, 8)]
SIZE = 2


def from_row(start):
    return ROWS[start : start + SIZE]


def after(start, mark):
    return mark if start + SIZE < len(ROWS) else None


def by_cursor(cursor="0"):
    return {"rows": from_row(int(cursor)), "next_cursor": after(int(cursor), str(int(cursor) + SIZE))}


def by_url(page=1):
    start = (page - 1) * SIZE
    return {"rows": from_row(start), "next": after(start, f"http://127.0.0.1/rows?page={page + 1}")}


def by_count(page=0):
    return {"rows": from_row(page * SIZE), "page": page, "total_pages": 4}


def by_last_id(starting_after=0):
    return {"rows": from_row(starting_after), "has_more": bool(after(starting_after, True))}


def number(name, **schema):
    return parameter(name, kind="integer", **schema)


# Each way of paging: its parameter, its server, and how many calls read the whole list.
STYLES = {
    "from_one": (number("page", default=1), lambda page=1: {"rows": from_row((page - 1) * SIZE)}, 5),
    "from_zero": (number("page", minimum=0), lambda page=0: {"rows": from_row(page * SIZE)}, 5),
    "from_one_unsaid": (number("page"), lambda page=1: {"rows": from_row((page - 1) * SIZE)}, 6),
    "from_zero_unsaid": (number("page"), lambda page=0: {"rows": from_row(page * SIZE)}, 5),
    "counted_from_zero": (number("page"), by_count, 4),
    "offset": (number("offset"), lambda offset=0: {"rows": from_row(offset)}, 5),
    "cursor": (parameter("cursor"), by_cursor, 4),
    "next_is_null": (number("page"), by_url, 4),
    "last_id": (number("starting_after"), by_last_id, 4),
}


@pytest.fixture(scope="module")
def paged(new_catalog):
    page = record(rows=array(record(id="integer", name="string", price="integer")))
    paths = {
        f"/{name}": {"get": operation(name, returns=page, parameters=[marker])} for name, (marker, *_) in STYLES.items()
    }
    order = parameter("sort", enum=["PRICE_ASC", "PRICE_DESC"])
    things = array(record("Thing", id="integer", price="integer"))
    paths["/things"] = {"get": operation("listThings", returns=things, parameters=[order, number("offset")])}
    paths["/things/{id}"] = {"get": operation("getThing", parameters=[parameter("id", "path", "integer")])}
    paths["/row"] = {"get": operation("show", parameters=[number("id")])}
    return new_catalog(spec(paths), forge_spec())


def shown(catalog, item, style="from_one", server=None):
    """The end of a run that shows the item, and the arguments of each page that it read."""
    pages = []

    def executor(tool, arguments):
        if tool.name == "show":
            return arguments["id"]
        pages.append(arguments)
        return (server or STYLES[style][1])(**arguments)

    calls = [call(style, label="list"), call("show", id=f"$list.rows{item}.id$")]
    return catalog.run(calls, executor).finish(), pages


@pytest.mark.parametrize("style", STYLES)
def test_a_plain_function_is_paged_to_the_end_and_no_further(paged, style):
    end, pages = shown(paged, "[*]", style)
    assert (end.result, len(pages)) == ([1, 2, 3, 4, 5, 6, 7], STYLES[style][2])


@pytest.mark.parametrize(
    ("item", "wanted"),
    [
        ("[-1]", 7),
        ("[4]", 5),
        ('[?name=="row 7"]', 7),
        ("[?sort price | skip 1 | take 1]", 5),
        ("[?sort -# | take 1]", 7),
    ],
)
def test_a_selection_does_not_stop_at_page_one(paged, item, wanted):
    assert shown(paged, item)[0].result == wanted


def test_the_top_of_a_list_needs_only_its_first_pages(paged):
    assert [len(shown(paged, item)[1]) for item in ("[0]", "[2]", "[?where price>5 | take 1]")] == [1, 2, 1]


@pytest.mark.parametrize(
    ("prices", "wanted", "pages"),
    [([9, 8, 7, 6, 5], 9, 1), ([9, 9, 9, 6, 5], 9, 2), ([1, 2, 3, 9, 4], 9, 4)],
    ids=["in order", "a tie", "the server ignores it"],
)
def test_a_list_that_the_server_sorts_is_read_only_as_far_as_needed(paged, prices, wanted, pages):
    sent = []

    def server(tool, arguments):
        if tool.name == "getThing":
            return prices[arguments["id"]]
        sent.append(arguments["sort"])
        return [{"id": at, "price": price} for at, price in enumerate(prices)][arguments.get("offset", 0) :][:SIZE]

    end = paged.run([call("getThing", id=find("thing", sort="-price", take=1))], server).finish()
    assert (end.result, sent) == (wanted, ["PRICE_DESC"] * pages)


def test_first_and_last_follow_the_order_that_the_api_states(shop):
    def server(tool, arguments):
        return [{"id": 12}, {"id": 11}] if tool.name == "listOrders" else arguments["order_id"]

    def order(sort):
        wanted = find("order", of=find("customer", id=2), sort=sort, take=1)
        return shop.run([call("getOrder", order_id=wanted)], server).finish().result

    assert (order("created"), order("-created")) == (11, 12)


def list_parts(page: int = 1) -> list[dict]:
    """List the parts."""
    return from_row((page - 1) * SIZE)


def get_part(part_id: int) -> int:
    """Get a part."""
    return part_id


def test_a_python_tool_is_paged(catalog):
    catalog.ingest([list_parts, get_part], name="parts")
    calls = ["parts = list_parts()", 'get_part(part_id="$parts[-1].id$")']
    assert catalog.run(calls, PythonExecutor(list_parts, get_part)).finish().result == 7


@pytest.mark.parametrize("item", ['[?name=="row 1"]', '[?name=="none"]', "[-1]", "[?sort price | take 1]"])
def test_the_page_limit_is_said_as_such(paged, item):
    end, pages = shown(paged, item, server=lambda page=1: {"rows": [{"id": page, "name": f"row {page}", "price": 1}]})
    assert (end.code, "limit of 50 pages" in end.message, len(pages)) == ("too_many_pages", True, 50)


def test_a_server_that_ignores_the_page_is_not_taken_for_whole(paged):
    end, _ = shown(paged, "[-1]", server=lambda page=1: {"rows": ROWS[:2], "has_more": True})
    assert "pages that cannot be reached" in end.message


def test_paging_is_linear(paged):
    class Row(dict):
        comparisons = 0

        def __eq__(self, other):
            Row.comparisons += 1
            return super().__eq__(other)

    def server(page=1):
        keys = range(page * 100, page * 100 + 100) if page < lists.MAX_PAGES else ()
        return {"rows": [Row(id=key, name=f"row {key}") for key in keys]}

    assert shown(paged, '[?name=="row 4999"]', server=server)[0].result == 4999
    assert Row.comparisons < 10 * 4900


def test_conditions_reach_a_nested_filter_body_on_every_page(paged):
    server = Forge()
    failed = find("flow run", of=find("flow", "etl"), where={"state": "failed"}, take="all")
    paged.run([call("deleteRun", id=failed)], server, approve=True).finish()
    body = {"flows": {"id": {"any_": ["f1"]}}, "flow_runs": {"state": {"type": {"any_": ["FAILED"]}}}}
    assert [arguments for name, arguments in server.calls if name == "readRuns"] == [body, body | {"offset": 2}]
    assert sorted(each["id"] for each in server.writes) == ["r0", "r3"]


@pytest.mark.parametrize("ids", ["$runs[*].id$", ["$runs[*].id$"], find("flow run", take="all")], ids=str)
def test_a_list_nested_in_a_body_goes_as_a_list(paged, ids):
    server = Forge()
    calls = [call("readRuns", label="runs"), call("deleteRuns", flow_runs={"id": {"any_": ids}})]
    paged.run(calls, server, approve=True).finish()
    assert [sorted(each["flow_runs"]["id"]["any_"]) for each in server.writes] == [[f"r{n}" for n in range(6)]]
