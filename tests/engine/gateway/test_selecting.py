import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpath import InputError, ReturnableError
from toolpath.gateway.replies import ReplyWriter
from toolpath.gateway.results.cache import CallerCache, ResultCache
from toolpath.gateway.results.selection import Select

RUNS = [
    {"id": n, "name": f"run-{n}", "state": {"type": "FAILED" if n % 10 == 0 else "DONE"}, "log": "x" * 200}
    for n in range(1, 301)
]
PAGE = {"results": RUNS, "total": 300}
LOG = "".join(f"line {n}{' ERROR' if n in (700, 900) else ''}\n" for n in range(1, 2001))


def writer(max_tokens=1000):
    return ReplyWriter(CallerCache(ResultCache(), "ada"), max_tokens)


def answer(result, telling=None, **select):
    return json.loads((telling or writer()).result(result, Select.of(select), [], []).text)


KEYED = {f"u{n}": {"name": f"user {n}", "age": n} for n in range(6)}
COLUMNS = {"columns": [{"name": "id"}, {"name": "city"}], "rows": [[1, "Bern"], [2, "Oslo"], [3, "Bern"]]}
TEAMS = [{"members": [{"role": "user"}, {"role": "user"}, {"role": "admin"}]}, {"members": [{"role": "user"}]}]


@pytest.mark.parametrize(
    ("result", "select", "expected"),
    [
        (KEYED, {"count": True}, {"count": 6}),
        ({"users": KEYED}, {"where": {"value.age": 5}, "fields": "key"}, [{"key": "u5"}]),
        (COLUMNS, {"count": "city"}, {"count": 3, "by": {"Bern": 2, "Oslo": 1}}),
        (COLUMNS | {"columns": ["id", "city"]}, {"sort": "-id", "take": 1}, [{"id": 3, "city": "Bern"}]),
        (TEAMS, {"count": "members.role"}, {"count": 2, "by": {"user": 2, "admin": 1}}),
        ({"result": json.dumps(TEAMS, indent=2)}, {"count": True}, {"count": 2}),
        (json.dumps(TEAMS), {"skip": 1}, TEAMS[1:]),
        ([{"by": {"id": 4, "login": "ada"}}], {"count": "by"}, {"count": 1, "by": {"ada (4)": 1}}),
        (["b", "c", "a"], {"sort": "-"}, ["c", "b", "a"]),
        (PAGE, {"path": "$.results[0].id"}, 1),
        (PAGE, {"path": ".total"}, 300),
        ({"$defs": 1}, {"path": "$defs"}, 1),
    ],
)
def test_selections_from_results_of_other_shapes(result, select, expected):
    shown = answer(result, **select)
    assert (shown["rows"] if isinstance(expected, list) else shown) == expected


def test_one_record_is_not_counted_as_the_lines_of_a_field():
    with pytest.raises(ReturnableError, match="no rows"):
        answer({"id": 1, "name": "Ada", "city": "Bern"}, count=True)


def test_brief_looks_through_envelopes_and_attributes():
    thing = {"id": 1, "link": "https://a.example/1", "attributes": {"title": "Roof", "size": 0, "note": ""}}
    brief = answer({"message": "Done", "data": thing, "export": "https://a.example/1.csv"}, brief=True)["value"]
    assert brief["data"] == {"id": 1, "attributes": {"title": "Roof", "size": 0}}
    assert brief["export"] == "https://a.example/1.csv"


def test_a_small_result_is_given_as_it_is():
    assert answer({"id": 1}) == {"id": 1}
    assert writer().result("plain text", Select(), [], []).text == "plain text"
    assert answer({"ratio": float("nan")}) == {"ratio": "NaN"}


def test_a_large_result_shows_its_count_shape_and_first_rows():
    shown = answer(PAGE)
    assert (shown["count"], shown["path"], shown["rest"]) == (300, "results", {"total": 300})
    assert shown["shape"] == {"id": "integer", "name": "string", "state": {"type": "string"}, "log": "string"}
    assert shown["rows"] == RUNS[: shown["next"]["skip"]] != []


@pytest.mark.parametrize(
    ("select", "expected"),
    [
        ({"count": True}, {"count": 300}),
        ({"where": {"state.type": "failed"}, "count": True}, {"count": 30}),
        ({"count": "state.type"}, {"count": 300, "by": {"DONE": 270, "FAILED": 30}}),
        ({"path": "total"}, 300),
        ({"path": "results[4].name"}, "run-5"),
        ({"fields": ["total"]}, {"total": 300}),
        ({"sort": "-id", "skip": 1, "take": 2, "fields": ["name"]}, [{"name": "run-299"}, {"name": "run-298"}]),
        ({"where": {"id": {"gt": 298}}, "fields": ["state.type"]}, [{"state.type": "DONE"}, {"state.type": "FAILED"}]),
        ({"search": "RUN-277", "fields": ["id"]}, [{"id": 277}]),
        ({"where": {"id": 0}}, []),
    ],
)
def test_selections(select, expected):
    shown = answer(PAGE, **select)
    assert (shown["rows"] if isinstance(expected, list) else shown) == expected


@pytest.mark.parametrize(
    ("select", "said"),
    [
        ({"where": {"status": "FAILED"}}, "no field 'status'. The fields are {\"id\""),
        ({"sort": "-created"}, "no field 'created'"),
        ({"sort": "state"}, "has no order"),
        ({"fields": ["id", "nme"]}, "no field 'nme'"),
        ({"path": "items"}, "no field 'items'"),
        ({"where": {"id": {"gt": "soon"}}}, "cannot be compared"),
    ],
)
def test_a_selection_that_does_not_fit_is_never_passed_over(select, said):
    with pytest.raises(InputError) as raised:
        writer().part(PAGE, Select.of(select), "result_0")
    assert said in str(raised.value)


@pytest.mark.parametrize("select", [{"limit": 3}, {"take": 0}, {"where": {"id": {"about": 1}}}, {"skip": -1}])
def test_a_malformed_selection_is_refused(select):
    with pytest.raises(InputError):
        Select.of(select)


def test_two_lists_need_a_path():
    with pytest.raises(InputError, match="Give `path`: open, closed"):
        writer().part({"open": RUNS, "closed": RUNS[:5]}, Select(count=True), None)


def test_the_fields_tell_which_list_is_meant():
    graph = {"entities": RUNS[:3], "relations": [{"from": 1, "to": 2}]}
    assert answer(graph, where={"to": 2}, count=True) == {"count": 1}


def test_json_in_a_text_has_rows():
    assert answer({"content": json.dumps(RUNS)}, where={"id": 7}, fields=["name"])["rows"] == [{"name": "run-7"}]
    assert answer({"content": json.dumps(RUNS)}, count="state.type")["by"] == {"DONE": 270, "FAILED": 30}


def test_an_image_is_one_block_and_never_text():
    image = {"type": "image", "data": "QUJD" * 5000, "mimeType": "image/png"}
    for beside in ([image], []):
        given = writer().result({"content": [image]}, Select(), [], beside)
        assert (given.blocks, "QUJD" in given.text) == ([image], False)


def test_a_text_only_client_gets_the_text_of_a_resource():
    resource = {"type": "resource", "resource": {"uri": "file:///notes", "text": "Feed the bees."}}
    assert str(writer().result(resource, Select(), [], [])) == "Feed the bees."


def test_a_text_is_read_by_lines_and_searched():
    assert answer(LOG)["lines"] == 2000
    assert answer(LOG, skip=9, take=2)["text"] == "line 10\nline 11\n"
    found = answer({"result": LOG}, search="error")["rows"]
    assert found == [{"line": 700, "text": "line 700 ERROR"}, {"line": 900, "text": "line 900 ERROR"}]


@pytest.mark.parametrize(("whole", "key"), [(PAGE, "rows"), (LOG, "text"), ({"result": 'é"' * 9000}, "text")])
def test_following_next_gives_everything_once(whole, key):
    telling = writer()
    shown = answer(whole, telling)
    parts = shown[key]
    while "next" in shown:
        shown = json.loads(telling.part(whole, Select.of(shown["next"]), "result_0"))
        parts += shown[key]
    assert parts in (RUNS, LOG, 'é"' * 9000)


def test_keep_gives_a_selection_its_own_handle():
    telling = writer()
    shown = answer(PAGE, telling, where={"id": {"lt": 3}}, fields=["id"], keep=True)
    assert telling.cache.get("result", shown["handle"]) == [{"id": 1}, {"id": 2}]


long_text = st.builds(lambda text, times: text * times, st.text(max_size=6), st.integers(1, 400))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | long_text,
    lambda inner: (
        st.builds(lambda members, times: members * times, st.lists(inner, max_size=3), st.integers(1, 8))
        | st.dictionaries(st.text(max_size=8) | long_text, inner, max_size=5)
    ),
    max_leaves=10,
)


@settings(max_examples=150)
@given(values, st.sampled_from([100, 300, 1000]))
def test_any_answer_is_json_within_the_budget(value, max_tokens):
    text = writer(max_tokens).result([value] if isinstance(value, str) else value, Select(), [], []).text
    json.loads(text, parse_constant=pytest.fail)
    assert len(text) <= 3 * max_tokens
