"""A scan returns every row once, or fails. These tests need no catalog: a tool gets its facts from inference."""

from random import Random
from urllib.parse import parse_qsl, urlsplit

import pytest

from helpers import array, operation, parameter, record, spec
from toolpath import AuthProfile, HttpExecutor, RunState
from toolpath.running.executor import NEXT_PAGE, Page
from toolpath.running.http.replies import links_in
from toolpath.running.scans import Pages, first_reply, outlook, read_rows
from toolpath.running.starting import starting_state
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.model.map import Paging
from toolpath_ingest.readers.sources import ReadOptions, read_sources

ROWS = [{"id": number} for number in range(1, 8)]
KEY = {"type": "apiKey", "in": "query", "name": "key"}
ROW = record(id="integer")


def number(name, **schema):
    return parameter(name, kind="integer", **schema)


def lister(*parameters, body=None, paging=None, **members):
    """A list at /rows with these parameters, whose result has these members beside `rows`."""
    listing = operation("listRows", "List rows", record(rows=array(ROW), **members), parameters, body)
    auth = {"components": {"securitySchemes": {"key": KEY}}, "security": [{"key": []}]}
    return with_facts(spec({"/rows": {"post" if body else "get": listing}}, **auth), paging)


def with_facts(source, paging=None):
    tool, *_ = tools = read_sources(source, ReadOptions())[0].tools
    tool.metadata.facts = infer(tools).map.tools[tool.name]
    tool.metadata.facts.paging = Paging(**paging) if paging else tool.metadata.facts.paging
    return tool


class Server:
    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def __call__(self, tool, arguments):
        self.calls.append(arguments)
        return self.answer(**arguments)


def scan(tool, server, arguments=None, state=None, at="rows[]", is_enough=None, **options):
    rows = read_rows(Pages(state or RunState(calls=[]), 0, tool, arguments or {}, at, server, **options), is_enough)
    return [row["id"] for row in rows]


def failure(tool, answer, **options):
    with pytest.raises(RunError) as caught:
        scan(tool, Server(answer), **options)
    return f"{caught.value.code}: {caught.value}"


def cut(start, rows=ROWS, size=3, **members):
    return {"rows": rows[int(start) : int(start) + size], **members}


def token(start, rows=ROWS, size=3):
    return str(int(start) + size) if int(start) + size < len(rows) else None


def by_address(page=1):
    return cut(page * 3 - 3, next=token(page * 3 - 3) and f"https://proxy.invalid/rows?page={page + 1}")


def by_header(cursor=0):
    return Page(cut(cursor), headers={"x-next-cursor": token(cursor)} if token(cursor) else {})


def in_body(page=None):
    start = (page or {}).get("cursor", 0)
    return cut(start, meta={"page": {"after": token(start)}})


# Each way of paging: its tool, its server, and how many requests read seven rows in pages of three.
STYLES = {
    "from one": (lister(number("page", default=1)), lambda page=1: cut(page * 3 - 3), 4),
    "from zero": (lister(number("page", minimum=0)), lambda page=0: cut(page * 3), 4),
    "from one, unsaid": (lister(number("p")), lambda p=1: cut(p * 3 - 3), 5),
    "from zero, unsaid": (lister(number("page")), lambda page=0: cut(page * 3), 4),
    "zero is one": (lister(number("page", minimum=0)), lambda page=1: cut(max(page, 1) * 3 - 3), 5),
    "past the end is the last": (lister(number("page", default=1)), lambda page=1: cut(min(page, 3) * 3 - 3), 4),
    "pages counted": (lister(number("page")), lambda page=1: cut(page * 3 - 3, page=page, total_pages=3), 3),
    "offset": (lister(number("offset")), lambda offset=0: cut(offset), 4),
    "total": (lister(number("from"), total="integer"), lambda **given: cut(given.get("from", 0), total=7), 3),
    "total not counted": (lister(number("skip")), lambda skip=0: cut(skip, total=0), 4),
    "count of the page": (lister(number("skip")), lambda skip=0: cut(skip, count=len(cut(skip)["rows"])), 4),
    "silent cap": (lister(number("skip"), number("limit", default=50)), lambda skip=0: cut(skip), 4),
    "cursor": (
        lister(parameter("cursor"), next_cursor="string"),
        lambda cursor=0: cut(cursor, next_cursor=token(cursor)),
        3,
    ),
    "cursor in a header": (lister(parameter("cursor")), by_header, 3),
    "cursor in a body": (lister(body=record(page=record(cursor="string", limit="integer"))), in_body, 3),
    "address of a parameter": (lister(number("page")), by_address, 3),
    "last key": (
        lister(number("starting_after"), has_more="boolean"),
        lambda starting_after=0: cut(starting_after, has_more=bool(token(starting_after))),
        3,
    ),
    "only a limit": (lister(number("limit", default=3)), lambda limit=3: cut(0, size=limit), 2),
    "named by the executor": (lister(), lambda at=0: Page(cut(at), token(at) and {"at": token(at)}), 3),
    "no paging": (lister(), lambda: {"rows": ROWS}, 1),
}


@pytest.mark.parametrize("style", STYLES)
def test_a_list_is_read_to_its_end_and_no_further_and_only_once(style):
    tool, answer, requests = STYLES[style]
    server, state = Server(answer), RunState(calls=[])
    first = first_reply(state, 0, {}, server(tool, {}))
    assert (scan(tool, server, state=state, first=first), len(server.calls)) == ([1, 2, 3, 4, 5, 6, 7], requests)
    resumed = RunState.model_validate_json(state.model_dump_json())
    assert (scan(tool, server, state=resumed, first=first), len(server.calls)) == ([1, 2, 3, 4, 5, 6, 7], requests)


@pytest.mark.parametrize(
    "sign",
    [
        {"total": 7},
        {"count": 7},
        {"has_more": True},
        {"done": False},
        {"truncated": True},
        {"meta": {"total_pages": 3}},
        {"nextPageToken": "abc"},
        {"LastEvaluatedKey": {"id": 3}},
    ],
    ids=str,
)
def test_a_sign_of_more_that_cannot_be_followed_fails(sign):
    assert "State how it pages" in failure(lister(), lambda: cut(0, **sign))


def test_a_records_own_total_is_no_sign():
    assert scan(lister(), Server(lambda: cut(0, id=9, total=4200, done=False))) == [1, 2, 3]


def test_a_total_can_be_denied():
    assert scan(lister(paging={"by": "none", "total": "none"}), Server(lambda: cut(0, total=99))) == [1, 2, 3]


@pytest.mark.parametrize(
    "later", ["<html>Sign in</html>", None, {}, {"error": "expired"}, {"rows": [], "error": "x"}], ids=str
)
def test_a_later_page_that_is_no_page_fails(later):
    assert "a later page has no list" in failure(STYLES["offset"][0], lambda offset=0: later if offset else cut(0))


@pytest.mark.parametrize(("at", "reply"), [("rows[]", {"data": cut(0)}), ("rows[]", ROWS), ("[]", {"a": {"id": 1}})])
def test_rows_in_another_place_are_not_taken_for_none(at, reply):
    assert "`returns.at`" in failure(lister(), lambda: reply, at=at)


def test_an_object_that_is_keyed_by_its_records_own_field_is_a_list():
    assert scan(lister(), Server(lambda: {"rows": {"1": {"id": 1}, "2": {"id": 2}}})) == [1, 2]


def test_an_empty_list_may_be_left_out():
    assert scan(lister(), Server(lambda: {"kind": "list", "total": 0})) == []


def test_an_error_past_the_last_page_ends_a_list_after_a_short_page_or_where_that_is_stated():
    def answer(offset=0, rows=ROWS[:6]):
        if offset >= len(rows):
            raise RunError("api", "not_found", "It answered 404.", 404)
        return cut(offset, rows)

    assert len(scan(STYLES["offset"][0], Server(lambda offset=0: answer(offset, ROWS)))) == 7
    assert len(scan(STYLES["offset"][0], Server(lambda offset=0: answer(offset, ROWS[:2])))) == 2
    assert "`paging.past_end: 404`" in failure(STYLES["offset"][0], answer)
    stated = lister(number("offset"), paging={"by": "offset", "parameter": "offset", "past_end": 404})
    assert len(scan(stated, Server(answer))) == 6


def test_a_row_key_cursor_may_repeat_only_its_own_row():
    tool = lister(number("since"), paging={"by": "cursor", "parameter": "since", "next": "rows[].id"})
    assert len(scan(tool, Server(lambda since=1: cut(since - 1)))) == 7
    newest_first = ROWS[::-1]
    assert "only earlier rows" in failure(tool, lambda since=0: cut(0, newest_first[: 7 - since]))


def test_an_empty_page_with_a_cursor_goes_on():
    pages = {0: cut(0, next_cursor="a"), "a": {"next_cursor": "b"}, "b": cut(3)}
    assert scan(STYLES["cursor"][0], Server(lambda cursor=0: pages[cursor])) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("style", "answer", "reason"),
    [
        ("from one", lambda page=1: cut(0), "a full page again"),
        ("from one", lambda page=1: cut(min(page, 2) * 3 - 3), "a full page again"),
        ("from one", lambda page=1: cut(0 if page == 1 else 9, total=7), "counts 7 rows, and gave 3"),
        ("cursor", lambda cursor=0: cut(0, next_cursor="same"), "a full page again"),
        ("cursor in a header", lambda: {"rows": [{"id": n} for n in range(50)]}, "`paging.next`"),
        ("only a limit", lambda limit=3: cut(0), "looks like a cap"),
    ],
)
def test_a_list_with_no_evidence_of_its_end_fails(style, answer, reason):
    assert reason in failure(STYLES[style][0], answer)


def test_a_list_that_is_full_at_its_largest_size_fails():
    assert "full at the largest" in failure(lister(number("limit", maximum=5)), lambda limit=3: cut(0, size=limit))


def test_a_callers_own_position_is_where_the_scan_starts():
    tool, answer, _ = STYLES["total"]
    assert scan(tool, Server(answer), {"from": 2}) == [3, 4, 5, 6, 7]


class Changing:
    """A list in which one row is added, removed or moved to the front, before a random request."""

    def __init__(self, random):
        self.random, self.rows = random, [{"id": n} for n in range(random.randint(0, 30))]
        self.size, self.counts, self.calm = random.randint(2, 6), random.random() < 0.6, random.randint(1, 4)
        self.change = random.choice(["add", "move", "remove" if self.counts else "add"])

    def __call__(self, tool, arguments):
        if self.calm == 0 and self.rows:
            row = {"id": -1} if self.change == "add" else self.rows.pop(self.random.randrange(len(self.rows)))
            self.rows[:0] = [] if self.change == "remove" else [row]
        self.calm -= 1
        start = arguments.get("offset", (arguments.get("page", 1) - 1) * self.size)
        return cut(start, self.rows, self.size, **({"total": len(self.rows)} if self.counts else {}))


@pytest.mark.parametrize("style", ["offset", "from one"])
def test_rows_that_move_during_a_scan_are_never_lost_or_doubled(style):
    """With a total, any one change shows. Without, those show that repeat a row."""
    for seed in range(400):
        server = Changing(Random(seed))
        found = scan(STYLES[style][0], server, key=lambda page: [row["id"] for row in page])
        assert {row["id"] for row in server.rows} - {-1} <= set(found), seed
        assert len(found) == len(set(found)), seed


def test_rows_of_one_page_that_share_a_key_but_differ_are_all_kept():
    rows = [{"id": 1, "day": 1}, {"id": 1, "day": 2}, {"id": 1, "day": 1}, {"id": 2, "day": 1}]
    server = Server(lambda: {"rows": rows})
    assert scan(STYLES["no paging"][0], server, key=lambda page: [row["id"] for row in page]) == [1, 1, 2]


def test_equal_rows_with_no_key_on_two_pages_are_not_merged():
    rows = [{"id": n} for n in (1, 2, 3, 1, 4)]
    assert "no key" in failure(
        STYLES["offset"][0], lambda offset=0: cut(offset, rows), key=lambda page: [None] * len(page)
    )


def test_a_list_that_keeps_losing_rows_fails():
    rows = [{"id": n} for n in range(60)]
    assert "rows moved" in failure(
        STYLES["offset"][0], lambda offset=0: rows.pop(0) and cut(offset, rows, total=len(rows))
    )


def test_enough_rows_end_a_scan_early():
    tool, answer, _ = STYLES["offset"]
    assert scan(tool, Server(answer), is_enough=lambda rows: {"id": 4} in rows) == [1, 2, 3, 4, 5, 6]


def test_pages_that_a_total_foretells_are_fetched_side_by_side():
    tool, answer, _ = STYLES["total"]
    server, batches = Server(answer), []
    server.map = lambda _, function, items: batches.append(items) or [function(each) for each in reversed(items)]
    assert (scan(tool, server), len(server.calls)) == ([1, 2, 3, 4, 5, 6, 7], 3)
    assert batches == [[{"from": 3}, {"from": 6}]]


@pytest.mark.parametrize("style", ["offset", "total"])
@pytest.mark.parametrize(("limit", "value"), [("rows", 6), ("pages", 2)])
def test_a_limit_fails_and_names_its_setting(style, limit, value):
    said = failure(*STYLES[style][:2], state=RunState(calls=[], **{f"max_{limit}": value}))
    assert said.startswith(f"too_many_{limit}") and f"`max_{limit}`" in said


def test_a_hundred_thousand_rows_are_each_looked_at_once():
    rows, looks = [{"id": n} for n in range(100_000)], []
    server = Server(lambda offset=0: cut(offset, rows, 100))
    found = scan(STYLES["offset"][0], server, key=lambda page: looks.extend(page) or [row["id"] for row in page])
    assert (len(found), len(looks), len(server.calls)) == (100_000, 100_000, 1001)


def test_a_run_that_an_earlier_release_paused_keeps_its_rows():
    pages = {0: [{"arguments": {"offset": 3}, "result": cut(3), "call": 0}]}
    paused = RunState(calls=[{"name": "a"}] * 2, results=[cut(0)], sent=[[{}]], later_pages=pages)
    state = starting_state(paused, None, None, None)
    assert scan(STYLES["offset"][0], None, state=state, first=cut(0)) == [1, 2, 3, 4, 5, 6]


def test_pages_that_are_stored_under_other_keys_are_refused():
    with pytest.raises(InputError, match="unreleased version"):
        starting_state(RunState(format=1, calls=[{"name": "a"}], pages={"key": {}}), None, None, None)


@pytest.mark.parametrize(
    ("style", "result", "seen"),
    [
        ("cursor", cut(0, next_cursor="3"), (True, {"cursor": "3"})),
        ("cursor", cut(0, next_cursor=None), (False, {})),
        ("silent cap", cut(0), (False, {})),
        ("offset", cut(0), (None, {"offset": 3})),
        ("from one, unsaid", cut(0), (None, {})),
        ("no paging", cut(0, total=7), (True, {})),
    ],
)
def test_one_reply_shows_whether_it_is_whole(style, result, seen):
    assert outlook(STYLES[style][0], {}, "rows[]", result) == seen


def list_parts(page: int = 1) -> list[dict]:
    """List the parts."""
    return cut(page * 3 - 3)["rows"]


def test_a_python_function_is_paged():
    assert len(scan(with_facts([list_parts]), Server(list_parts), at="[]")) == 7


@pytest.mark.parametrize("form", ["forward", "edge cursors", "backward"])
def test_a_graphql_connection_is_paged(tmp_path, form):
    inputs = "last: Int, before: String" if form == "backward" else "first: Int, after: String"
    cursors = "" if form == "edge cursors" else "startCursor: String endCursor: String"
    (tmp_path / "api.graphql").write_text(
        f"""type Query {{ rows({inputs}): RowConnection! }} type Row {{ id: ID! }}
        type RowEdge {{ cursor: String! node: Row! }} type RowConnection {{ edges: [RowEdge!]! pageInfo: PageInfo! }}
        type PageInfo {{ hasNextPage: Boolean! hasPreviousPage: Boolean! {cursors} }}"""
    )
    tool = with_facts(tmp_path / "api.graphql")
    selected = tool.metadata.graphql["selection"]

    def answer(after=0, before=8):
        start, stop = (max(0, int(before) - 4), int(before) - 1) if form == "backward" else (int(after), int(after) + 3)
        info = {"hasNextPage": stop < 7, "hasPreviousPage": start > 0, "startCursor": start + 1, "endCursor": stop}
        edges = [{"node": row} | ({"cursor": row["id"]} if "cursor " in selected else {}) for row in ROWS[start:stop]]
        return {"edges": edges, "pageInfo": {name: value for name, value in info.items() if name in selected}}

    assert scan(tool, Server(answer), at="edges[].node") == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    "header",
    [
        '</n?a=1,2;b>; rel="next"',
        "</n?a=1,2;b>;rel=next",
        '</p>; rel=prev, </n?a=1,2;b> ; REL = "last Next"',
        '</n?a=1,2;b>; title="a, <b>; rel=\\"prev\\""; rel="next"; rel="prev"',
        '</other>; anchor="/else"; rel="next", </n?a=1,2;b>; crossorigin; rel="next"',
    ],
)
def test_each_form_of_a_link_header_is_read(header):
    assert links_in(header)["next"] == "/n?a=1,2;b"


@pytest.fixture(scope="module")
def http():
    with HttpExecutor(bases := {}, AuthProfile(api_key="hunter2+")) as executor:
        yield executor, bases


@pytest.fixture
def send(http, api):
    http[1][""] = api.url
    return http[0].execute


ADDRESSES = {
    "header": lambda url: (200, cut(0), {"Link": f"<{url}>; rel=next"}),
    "odata": lambda url: cut(0, **{"@odata.nextLink": url}),
    "hal": lambda url: cut(0, _links={"next": {"href": url}}),
    "fhir": lambda url: cut(0, link=[{"relation": "self", "url": "/rows"}, {"relation": "next", "url": url}]),
}


@pytest.mark.parametrize("place", ADDRESSES)
@pytest.mark.parametrize("start", ["{origin}/", "/", ""])
def test_a_next_address_is_sent_as_written_and_keeps_no_secret(api, send, place, start):
    address = start.format(origin=api.url) + "rows/more?$skiptoken=a%2Fb+c&key=hunter2%2B"
    api.replies |= {"/rows": ADDRESSES[place](address), "/rows/more": cut(3)}
    state = RunState(calls=[])
    assert scan(lister(parameter("state")), send, {"state": "all"}, state) == [1, 2, 3, 4, 5, 6]
    assert api.received[-1].target == "/rows/more?$skiptoken=a%2Fb+c&key=hunter2%2B"
    assert "hunter2" not in state.model_dump_json()


def test_a_next_address_on_another_origin_is_not_followed(api, send):
    api.replies["/rows"] = cut(0, next=f"{api.url.replace('127.0.0.1', 'localhost')}/rows?k=3")
    with pytest.raises(RunError, match="not the origin"):
        scan(lister(), send)
    assert len(api.received) == 1


def test_a_caller_cannot_pass_an_address(api, send):
    send(lister(), {NEXT_PAGE: "/admin"})
    assert urlsplit(api.received[0].target).path == "/rows"


def test_a_total_in_a_header_ends_a_list(api, send):
    def answer(request):
        return 200, cut(dict(parse_qsl(urlsplit(request.target).query)).get("offset", 0)), {"X-Total-Count": 7}

    api.replies["/rows"] = answer
    assert (len(scan(STYLES["offset"][0], send)), len(api.received)) == (7, 3)
