import itertools

import pytest
from pydantic import BaseModel

from helpers import array, cypher, lines, operation, parameter, record, spec
from toolpath import FormatError, Plan

ADA = {"find": "customer", "name": "Ada"}
NEWEST = {"sort": "-created", "take": 1}


@pytest.mark.parametrize(
    ("prompt", "tool", "key"),
    [
        ("Show the orders of the customer Ada", "listOrders", ADA),
        ("List my orders", "listOrders", {"find": "me"}),
        ("Reviews of the bestselling product", "listReviews", {"find": "product", "as": "bestselling", "take": 1}),
        ("Refund\xa0order\xa012", "refundOrder", 12),
        ("refund Ada's last order", "refundOrder", {"find": "order", "of": ADA} | NEWEST),
        ("refund my last order", "refundOrder", {"find": "order", "of": {"find": "me"}} | NEWEST),
        ("refund Ada's biggest order", "refundOrder", {"find": "order", "of": ADA, "sort": "-total", "take": 1}),
        (
            "Refund all of Ada's paid orders",
            "refundOrder",
            {"find": "order", "of": ADA, "where": {"status": "paid"}, "take": "all"},
        ),
        ("Delete all products", "deleteProduct", {"find": "product", "take": "all"}),
    ],
)
def test_a_prompt_is_read_as_a_find(shop, prompt, tool, key):
    plan = shop.plan(prompt)
    (parameter,) = shop.tool(tool).parameters["required"]
    assert lines(plan.steps) == lines(shop.resolve([{"name": tool, "arguments": {parameter: key}}]).steps)
    assert plan == shop.plan(prompt)
    assert shop.refract(plan).report.determination is True


@pytest.mark.parametrize(
    ("prompt", "chain"),
    [
        ("refund Ada's broken order", ["searchCustomers", "listOrders", "refundOrder"]),
        ("refund Ada's last broken order", ["searchCustomers", "listOrders", "refundOrder"]),
        ("Delete the ugly product", ["listProducts", "deleteProduct"]),
        ("Delete all ugly products", ["listProducts", "deleteProduct"]),
        ("Delete the oldest product", ["listProducts", "deleteProduct"]),
    ],
)
def test_a_word_that_the_map_lacks_leaves_the_choice_to_the_user(shop, prompt, chain):
    steps = shop.plan(prompt, context={"order_id": 1, "product_id": 1}).steps
    assert ([step.name for step in steps], "[?].id" in str(steps[-1])) == (chain, True)


def test_a_pronoun_is_the_very_thing_of_the_earlier_request(shop):
    _, customer, orders = shop.plan("Get the details of the customer Ada, and list her orders").steps
    assert customer.arguments == orders.arguments
    *lookups, refund, get = shop.plan("Refund Ada's last paid order, then get it", context={"order_id": 1}).steps
    assert (len(lookups), refund.arguments) == (2, get.arguments)  # a second lookup would find another order


def test_the_map_teaches_the_rules_another_noun(own_shop):
    assert own_shop.plan("Delete the gizmo Kettle", "deleteProduct").slots
    own_shop.apply_map({"shop": {"entities": {"product": {"also": ["gizmo"]}}}})
    plan = own_shop.plan("Delete the gizmo Kettle", "deleteProduct")
    assert (plan.slots, 'name=="Kettle"' in plan.steps[-1].arguments["product_id"]) == ([], True)


def test_where_values_come_from(shop):
    def arguments(**known):
        return shop.plan("Show order 5", "getOrder", **known).steps[0].arguments

    assert arguments(entities={"orderId": 1}, memory={"order": {"id": 2}}, context={"order_id": 3}) == {"order_id": 1}
    assert arguments(memory={"order": {"id": 2}}, context={"order_id": 3}) == {"order_id": 2}
    assert arguments(context={"order.id": 3}) == {"order_id": 3}
    assert arguments() == {"order_id": 5}


def test_a_given_value_feeds_a_producer(shop):
    plan = shop.plan("refund the last order", entities={"email": "ada@example.com"})
    assert plan.steps[0].arguments == {"email": "ada@example.com"}
    assert 'email=="ada@example.com"' in plan.steps[1].arguments["customer_id"]


def test_slots_and_evidence(shop):
    plan = shop.plan("Place an order of the product Kettle for the customer Ada")
    assert [(slot.name, slot.type, slot.choices) for slot in plan.slots] == [
        ("shipping", "string", ["standard", "express"])
    ]
    binding = plan.steps[-1].bindings[0]
    assert (binding.producer, binding.field, binding.evidence) == ("searchCustomers", "customer.id", "inferred")
    assert shop.plan("Place an express order of product 3 for customer 2").slots == []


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
    cypher("MATCH (:ToolSchema {toolpath_key: $catalog + 'listBestsellers'})-[e:RETURNS]->() DELETE e", own_shop)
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
    scope = {"owner": '$var1[?name=="blog" | retry q].owner.login$', "repo": '$var1[?name=="blog" | retry q].name$'}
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
    assert plan.steps[1].arguments["track_ids"][0].startswith('$var1[?title=="So \\u0024What\\u0024"')


@pytest.mark.parametrize("names", [["hen", "egg", "hen"], "ant bee cat dog elk fox gnu".split()])
def test_a_key_that_no_route_reaches_is_asked_for(catalog, names):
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
    assert ([each.code for each in plan.diagnostics], len(plan.slots)) == (["no_producer"], 1)


def test_forms(shop, tmp_path):
    plan = shop.plan("Show the orders of the customer Ada")
    plan.save(file := tmp_path / "plan.json")
    assert Plan.load(file) == plan
    assert plan.to_nestful()[-1] == {"name": "var_result", "arguments": {"var2": "$var2$"}}
    assert 'n0 -->|"customer_id"| n1' in plan.to_mermaid()
    assert plan.to_tree().splitlines()[2] == "   var1 = GET /customers  (shop)"
    file.write_text(file.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(FormatError):
        Plan.load(file)
