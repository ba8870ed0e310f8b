import itertools

import pytest
from pydantic import BaseModel

from helpers import array, cypher, lines, operation, parameter, record, spec
from toolpath import FormatError, Plan

ADA = 'var1 = searchCustomers(query="Ada")'
ADAS_ID = '"$var1.results[?name==\\"Ada\\"].id$"'


@pytest.mark.parametrize(
    ("goal", "steps"),
    [
        ("Show the orders of the customer Ada", [ADA, f"var2 = listOrders(customer_id={ADAS_ID})"]),
        ("List my orders", ["var1 = getCurrentCustomer()", 'var2 = listOrders(customer_id="$var1.id$")']),
        (
            "Reviews of the bestselling product",
            ["var1 = listBestsellers()", 'var2 = listReviews(product_id="$var1.items[0].id$")'],
        ),
        ("Refund\xa0order\xa012", ["var1 = refundOrder(order_id=12)"]),
        ("Refund order 12", ["var1 = refundOrder(order_id=12)"]),
        (
            "refund Ada's last order",
            [ADA, f"var2 = listOrders(customer_id={ADAS_ID})", 'var3 = refundOrder(order_id="$var2[0].id$")'],
        ),
        (
            "refund Ada's broken order",
            [ADA, f"var2 = listOrders(customer_id={ADAS_ID})", 'var3 = refundOrder(order_id="$var2[?].id$")'],
        ),
        ("Delete the ugly product", ["var1 = listProducts()", 'var2 = deleteProduct(product_id="$var1.items[?].id$")']),
        ("Delete all products", ["var1 = listProducts()", 'var2 = deleteProduct(product_id="$var1.items[*].id$")']),
        (
            "Delete all ugly products",
            ["var1 = listProducts()", 'var2 = deleteProduct(product_id="$var1.items[?].id$")'],
        ),
        (
            "Get the details of the customer Ada, and list her orders",
            [ADA, f"var2 = getCustomer(customer_id={ADAS_ID})", f"var3 = listOrders(customer_id={ADAS_ID})"],
        ),
    ],
)
def test_the_goal_picks_the_producers_and_the_item(shop, goal, steps):
    plan = shop.plan(goal)
    assert lines(plan.steps) == steps
    assert plan == shop.plan(goal)
    assert shop.refract(plan).report.determination is True


def test_where_values_come_from(shop):
    def arguments(**known):
        return shop.plan("Show order 5", "getOrder", **known).steps[0].arguments

    assert arguments(entities={"orderId": 1}, memory={"order": {"id": 2}}, context={"order_id": 3}) == {"order_id": 1}
    assert arguments(memory={"order": {"id": 2}}, context={"order_id": 3}) == {"order_id": 2}
    assert arguments(context={"order.id": 3}) == {"order_id": 3}
    assert arguments() == {"order_id": 5}


def test_a_given_value_feeds_a_producer(shop):
    plan = shop.plan("refund the last order", entities={"email": "ada@example.com"})
    assert lines(plan.steps)[:2] == [
        'var1 = searchCustomers(email="ada@example.com")',
        'var2 = listOrders(customer_id="$var1.results[?check email==\\"ada@example.com\\"].id$")',
    ]


def test_slots_and_evidence(shop):
    plan = shop.plan("Place an order of the product Kettle for the customer Ada")
    assert [(slot.name, slot.type, slot.choices) for slot in plan.slots] == [
        ("shipping", "string", ["standard", "express"])
    ]
    binding = plan.steps[-1].bindings[0]
    assert (binding.producer, binding.field, binding.evidence) == ("searchCustomers", "customer.id", "structure")
    assert shop.plan("Place an express order of product 3 for customer 2").slots == []
    assert shop.plan("Reviews of a product").steps[-1].bindings[0].alternatives[0].tool == "listBestsellers"


def test_no_write_is_added_for_a_value(shop):
    for tool in shop.tools():
        assert all(step.effect == "read" for step in shop.plan(tool.summary, tool.name).steps[:-1])
    plan = shop.restrict(allow=["createOrder", "getOrder"]).plan("show the order", "getOrder")
    assert (len(plan.steps), [each.code for each in plan.diagnostics]) == (1, ["no_producer"])
    assert all(step.effect == "read" for step in shop.plan("Which customers were deleted?").steps)


def test_a_write_that_is_asked_for_feeds_a_later_step(shop):
    plan = shop.plan("Place an express order of product 3 for customer 2, then refund that order")
    assert lines(plan.steps)[1:] == ['var2 = refundOrder(order_id="$var1.id$")']


def test_a_plan_follows_the_graph(own_shop):
    def producer():
        return own_shop.plan("Reviews of the bestselling product", "listReviews").steps[0].name

    assert producer() == "listBestsellers"
    cypher("MATCH (:ToolSchema {toolpath_key: $catalog + 'listBestsellers'})-[e:PRODUCES]->() DELETE e", own_shop)
    assert producer() == "listProducts"
    own_shop.unlink("listProducts", "listReviews")
    assert producer() == "listReviews"
    own_shop.link("getCurrentCustomer", "listReviews", "id", "product_id")
    assert producer() == "getCurrentCustomer"


@pytest.fixture(scope="module")
def forge(new_catalog):
    repo = record("Repository", id="integer", name="string", owner=record("User", login="string"))
    issue = record("Issue", number="integer", title="string")
    scope = [parameter("owner", "path"), parameter("repo", "path")]
    number = parameter("number", "path", "integer")
    paths = {
        "/repos/search": {"get": operation("searchRepos", "Search repositories", array(repo), [parameter("q")])},
        "/repos/{owner}/{repo}": {"get": operation("getRepo", "Get a repository", repo, scope)},
        "/repos/{owner}/{repo}/issues/{number}/lock": {
            "put": operation("lockIssue", "Lock an issue", None, [*scope, number])
        },
        "/issues": {"get": operation("allIssues", "List all issues", array(issue))},
        "/repos/{owner}/{repo}/issues": {"get": operation("listIssues", "List issues", array(issue), scope)},
        "/repos/{owner}/{repo}/issues/{number}": {
            "patch": operation(
                "editIssue", "Edit an issue", issue, [*scope, number], record(title="string", state="string")
            )
        },
    }
    return new_catalog(spec(paths))


def test_a_child_keeps_its_parents_scope(forge):
    search, listing, edit = forge.plan('Close the issue titled "Slow" in repository blog').steps
    scope = {"owner": '$var1[?name=="blog"].owner.login$', "repo": '$var1[?name=="blog"].name$'}
    assert (search.arguments, listing.arguments) == ({"q": "blog"}, scope)
    assert edit.arguments == scope | {"number": '$var2[?title=="Slow"].number$', "state": "closed"}
    assert forge.plan("Reopen issue 7 in ada/blog").steps[0].arguments["state"] == "open"
    assert lines(forge.plan("Close issue 7 in ada/blog").steps) == [
        'var1 = editIssue(owner="ada", repo="blog", number=7, state="closed")'
    ]


class Airport(BaseModel):
    id: str
    name: str


class Place(BaseModel):
    latitude: float
    longitude: float


class Track(BaseModel):
    id: str
    title: str


def search_airports(query: str) -> list[Airport]:
    """Search airports by city."""


def find_flights(origin_airport_id: str, destination_airport_id: str, date: str) -> list[str]:
    """Find flights between two airports."""


def geocode(city: str) -> Place:
    """Find a city's coordinates."""


def get_forecast(latitude: float, longitude: float) -> str:
    """Get the weather forecast."""


def search_tracks(query: str) -> list[Track]:
    """Search for songs."""


def add_to_queue(track_ids: list[str] | None = None) -> None:
    """Add tracks to the play queue."""


@pytest.fixture(scope="module")
def functions(new_catalog):
    return new_catalog([search_airports, find_flights, geocode, get_forecast, search_tracks, add_to_queue])


def test_one_tool_can_appear_twice(functions):
    origin, destination, flights = functions.plan("Find flights to Paris from Oslo on May 3, 2027").steps
    assert (origin.arguments, destination.arguments) == ({"query": "Oslo"}, {"query": "Paris"})
    assert flights.arguments["date"] == "2027-05-03"


def test_one_step_serves_all_who_need_it(functions):
    assert lines(functions.plan("What is the weather forecast in Lima?").steps) == [
        'var1 = geocode(city="Lima")',
        'var2 = get_forecast(latitude="$var1.latitude$", longitude="$var1.longitude$")',
    ]


def test_an_optional_input_that_the_goal_is_about(functions):
    plan = functions.plan('Add the track "So $What$" to the queue')
    assert plan.steps[0].arguments == {"query": "So \\$What\\$"}
    assert plan.steps[1].arguments == {"track_ids": ['$var1[?title=="So \\u0024What\\u0024"].id$']}


@pytest.mark.parametrize(
    ("names", "code"), [(["hen", "egg", "hen"], "cycle"), ("ant bee cat dog elk fox gnu".split(), "depth_limit")]
)
def test_diagnostics(catalog, names, code):
    paths = {
        f"/{given}s/{{{given}_id}}/{made}s": {
            "get": operation(
                f"list_{made}s",
                returns=array(record(made.title(), id="integer")),
                parameters=[parameter(f"{given}_id", "path", "integer")],
            )
        }
        for made, given in itertools.pairwise(names)
    }
    catalog.ingest(spec(paths))
    plan = catalog.plan("list them", f"list_{names[0]}s")
    assert ([each.code for each in plan.diagnostics], len(plan.slots)) == ([code], 1)


def test_forms(shop, tmp_path):
    plan = shop.plan("Show the orders of the customer Ada")
    plan.save(file := tmp_path / "plan.json")
    assert Plan.load(file) == plan
    assert plan.to_nestful()[-1] == {"name": "var_result", "arguments": {"var2": "$var2$"}}
    assert 'n0 -->|"customer_id"| n1' in plan.to_mermaid()
    assert plan.to_tree().splitlines()[2] == "   var1 = GET /customers"
    file.write_text(file.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(FormatError):
        Plan.load(file)
