"""What ingest learns of a list: how it pages, and what its parameters do."""

import pytest

from helpers import array, operation, parameter, record, spec
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.readers.sources import ReadOptions, read_sources

TIME = {"type": "string", "format": "date-time"}
STATES = ["open", "closed"]
TICKET = record(
    "Ticket",
    id="integer",
    title="string",
    body="string",
    state={"type": "string", "enum": STATES},
    queue="string",
    language="string",
    votes="integer",
    archived="boolean",
    tags=array("string"),
    created_at=TIME,
    updated_at=TIME,
)


def learned(*parameters, body=None, members=None, **extensions):
    listing = operation("listTickets", "List tickets", record(data=array(TICKET), **members or {}), parameters, body)
    one = operation("getTicket", "Get a ticket", TICKET, [parameter("id", "path", "integer")])
    paths = {"/tickets/{id}": {"get": one}}
    paths |= {"/tickets/list": {"post": listing | extensions}} if body else {"/tickets": {"get": listing | extensions}}
    return infer(read_sources(spec(paths), ReadOptions())[0].tools)


def paging(*parameters, **rest):
    return learned(*parameters, **rest).map.tools["listTickets"].paging.model_dump(exclude_none=True)


def facts(*parameters, **rest):
    found = learned(*parameters, **rest).map.tools["listTickets"].parameters
    return {place: each.model_dump(exclude_none=True) for place, each in found.items()}


def number(name, **schema):
    return parameter(name, kind="integer", **schema)


def flag(name, **schema):
    return parameter(name, kind="boolean", **schema)


@pytest.mark.parametrize(
    ("parameters", "members", "wanted"),
    [
        ([], {}, {"by": "none"}),
        ([number("limit", description="At most 200.")], {}, {"by": "none", "size": "limit", "max": 200}),
        ([number("p", description="From 1.")], {}, {"by": "page", "parameter": "p", "first": 1}),
        ([number("first"), number("max")], {}, {"by": "offset", "parameter": "first", "first": 0, "size": "max"}),
        ([number("from")], {}, {"by": "offset", "parameter": "from", "first": 0}),
        ([number("from"), number("to")], {}, {"by": "none"}),
        ([number("start"), number("rows")], {}, {"by": "offset", "parameter": "start", "first": 0, "size": "rows"}),
        ([number("start", description="A Unix time.")], {"total": "integer"}, {"by": "none", "total": "total"}),
        ([parameter("after", format="date-time")], {}, {"by": "none"}),
        ([parameter("page")], {"next_page": "string"}, {"by": "page", "parameter": "page", "next": "next_page"}),
        ([], {"@odata.nextLink": "string"}, {"by": "link", "next": "@odata.nextLink"}),
        (
            [],
            {"link": array(record(relation="string", url="string"))},
            {"by": "link", "next": "link[relation=next].url"},
        ),
        (
            [parameter("starting_after")],
            {"has_more": "boolean"},
            {"by": "cursor", "parameter": "starting_after", "next": "data[].id", "more": "has_more"},
        ),
    ],
)
def test_paging_comes_from_the_parameters_and_the_result(parameters, members, wanted):
    assert paging(*parameters, members=members) == wanted


def test_a_key_cursor_that_may_run_either_way_is_a_doubt():
    knowledge = learned(*(parameter(name, description=f"Tickets {name} this id.") for name in ("after", "before")))
    assert knowledge.map.tools["listTickets"].paging.next is None
    assert [each.guess["next"] for each in knowledge.doubts if each.path[-1] == "paging"] == ["data[].id"]


SPEAKEASY = {
    "inputs": [{"name": "at", "in": "requestBody", "type": "cursor"}],
    "outputs": {"nextCursor": "$.data[-1].id"},
}
CURSOR = {"by": "cursor", "parameter": "window.at"}


@pytest.mark.parametrize(
    ("name", "extension", "wanted"),
    [
        ("x-pagination", {"cursorParam": "body.window.at", "cursorPath": "on"}, CURSOR | {"next": "on"}),
        ("x-speakeasy-pagination", SPEAKEASY, CURSOR | {"next": "data[].id"}),
        ("x-fern-pagination", {"cursor": "$request.window.at", "next_cursor": "$response.on"}, CURSOR | {"next": "on"}),
        ("x-fern-pagination", {"offset": "$request.window.at"}, {"by": "offset", "parameter": "window.at"}),
        ("x-ms-pageable", {"nextLinkName": "on"}, {"by": "link", "next": "on"}),
        ("x-pagination", {"cursorParam": "absent"}, {"by": "none"}),
        ("x-pagination", True, {"by": "none"}),
    ],
)
def test_an_extension_declares_paging(name, extension, wanted):
    assert paging(body=record(window=record(at="string")), **{name: extension}) == wanted


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (parameter("filter[queue]"), {"filters": "queue"}),
        (parameter("queue__in"), {"filters": "queue", "op": "in", "joins": ","}),
        (parameter("title", description="A substring."), {"filters": "title", "op": "contains"}),
        (parameter("tags", description="Comma-separated."), {"filters": "tags[]", "joins": ","}),
        (number("votes__gte"), {"filters": "votes", "op": "gte"}),
        (number("max_votes"), {"filters": "votes", "op": "lte"}),
        (parameter("created_since"), {"filters": "created_at", "op": "gt"}),
        (parameter("since", description="Updated at or after this."), {"filters": "updated_at", "op": "gte"}),
        (parameter("q", description="Looks in the title and body."), {"searches": ["title", "body"]}),
        (parameter("$filter"), {"speaks": "odata"}),
        (
            parameter("sort", enum=["-votes", "newest", "title"]),
            {"sorts": {"-votes": "-votes", "-created_at": "newest"}},
        ),
        (parameter("fields", description="By default few. Use `*` for all."), {"selects": True, "value": "*"}),
        (parameter("since"), None),
        (parameter("language", description="Translates the titles."), None),
        (parameter("created_before", format="date"), None),
        (parameter("state", enum=["mine", "theirs"]), None),
        (parameter("q", description="An expression in our query language."), None),
    ],
    ids=lambda each: (each or {}).get("name", ""),
)
def test_a_parameter_is_claimed_only_where_its_meaning_is_clear(given, wanted):
    assert facts(given).get(given["name"]) == wanted


def test_a_filter_may_lie_deep_in_a_body():
    found = facts(body=record(filter=record(tickets=record(queue=record(any_=array("string"))))))
    assert found == {"filter.tickets.queue.any_": {"filters": "queue", "op": "in"}}


def test_a_sort_may_take_two_parameters():
    found = facts(parameter("sort", enum=["created"]), parameter("direction", enum=["asc", "desc"]))
    assert [found[name]["sorts"]["-created_at"] for name in ("sort", "direction")] == ["created", "desc"]


@pytest.mark.parametrize(
    ("given", "widest"),
    [
        (parameter("state", enum=[*STATES, "all"], default="open"), "all"),
        (parameter("state", enum=STATES, default="open"), STATES),
        (parameter("state", description="If omitted, only open tickets."), STATES),
        (parameter("state", description="One of open, closed and all."), "all"),
        (parameter("state", enum=STATES), None),
        (parameter("queue", description="Pass `*` for tickets in any queue."), None),
        (parameter("view", enum=["basic", "full"], default="basic"), None),
        (flag("include_archived"), True),
        (flag("include_details"), None),
        (flag("hide_spam", default=True), False),
        (flag("archived", default=False), [False, True]),
        (flag("archived"), None),
        (flag("all", default=False), True),
        (parameter("desk", required=True, description="A desk's name."), None),
    ],
)
def test_a_default_filter_is_lifted(given, widest):
    assert facts(given).get(given["name"], {}).get("widest") == widest


def test_a_default_that_nothing_lifts_makes_a_named_list_and_a_doubt():
    knowledge = learned(parameter("queue", default="inbox"))
    assert knowledge.map.tools["listTickets"].returns[0].as_ == "inbox"
    assert [each.path[-2:] for each in knowledge.doubts if each.entity == "ticket"] == [("queue", "widest")]


def test_a_default_time_window_must_be_given():
    assert facts(parameter("created_after", description="Defaults to 30 days ago."))["created_after"]["required"]


def test_a_required_value_that_no_row_shows_becomes_a_field():
    found = learned(parameter("mood", required=True)).map
    assert found.tools["listTickets"].parameters["mood"].filters == "mood"
    assert "mood" in found.entities["ticket"].fields
    assert [tool.returns[0].lacks for tool in found.tools.values()] == [["mood"], ["mood"]]


@pytest.mark.parametrize(
    ("said", "widest"),
    [
        ("By default it returns the last 30 days.", "1970-01-01T00:00:00Z"),
        ("By default it returns the last 30 days. A range may span at most 90 days.", None),
        ("Lists them all.", None),
    ],
)
def test_a_window_that_only_the_tool_describes_is_lifted(said, widest):
    found = facts(parameter("created_after", format="date-time"), description=f"Lists tickets. {said}")
    assert found["created_after"].get("widest") == widest


def test_paging_is_found_inside_any_object():
    inner = parameter("q", kind="object", properties={"page": {"type": "integer"}, "page_size": {"type": "integer"}})
    assert paging(inner) == {"by": "page", "parameter": "q.page", "size": "q.page_size"}


NUMBER = {"kind": "integer"}


@pytest.mark.parametrize(
    ("parameters", "members", "wanted"),
    [
        (
            [parameter("sys_offset", **NUMBER), parameter("sys_limit", **NUMBER)],
            {},
            {"by": "offset", "size": "sys_limit"},
        ),
        ([parameter("offset", description="The page number", **NUMBER)], {}, {"by": "page"}),
        ([parameter("offset")], {"offset": "string"}, {"by": "cursor", "next": "offset"}),
        ([parameter("offset")], {"offset": "string", "total": "integer"}, {"by": "offset"}),
        ([parameter("cursorMark")], {"nextCursorMark": "string"}, {"by": "cursor", "next": "nextCursorMark"}),
        ([parameter("_start", **NUMBER), parameter("_end", **NUMBER)], {}, {"by": "offset", "parameter": "_start"}),
        (
            [parameter("page", **NUMBER)],
            {"total": {"type": "integer", "description": "Total number of pages"}},
            {"total": "none", "pages": "total"},
        ),
    ],
)
def test_paging_whose_names_mislead(parameters, members, wanted):
    assert paging(*parameters, members=members).items() >= wanted.items()


@pytest.mark.parametrize(
    "schema",
    [
        {"kind": "integer", "description": "Unix time in milliseconds"},
        {"kind": "integer", "description": "Number of days ago"},
        {"description": "MM/DD/YYYY"},
        {"pattern": "^[0-9]{8}$"},
    ],
)
def test_a_time_in_another_format_is_not_pushed_down(schema):
    assert "created_after" in facts(parameter("created_after"))
    assert "created_after" not in facts(parameter("created_after", **schema))
