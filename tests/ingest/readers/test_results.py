import json
from dataclasses import dataclass, field

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from mcp.types import CallToolResult, TextContent

from toolpath import SourceError
from toolpath.learning.observing.shapes import shape_of
from toolpath_ingest.jsonschema.learned import completed, widened
from toolpath_ingest.model.schema import leaves
from toolpath_ingest.readers.results import as_described, data_in, is_error, read_call_log

HIVES = [{"id": "h1"}, {"id": "h2"}]
TEXT = json.dumps(HIVES)


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


@pytest.mark.parametrize(
    "result",
    [
        TEXT,
        f"Two hives: {TEXT}",
        f"Here they are.\n```json\n{TEXT}\n```",
        {"result": TEXT},
        "\r\n".join(map(json.dumps, HIVES)),
        str(HIVES),
        {"content": blocks("Two hives.", TEXT)},
        blocks(*map(json.dumps, HIVES)),
        CallToolResult(content=[TextContent(type="text", text=TEXT)]),
    ],
)
def test_data_is_found_in_its_wrappings(result):
    assert (data_in(result), is_error(result)) == (HIVES, False)


@pytest.mark.parametrize("result", [None, 7, "", "Bees dance [1].", "Sources:\n[1] A book", "word " * 100 + "\n{}"])
def test_prose_holds_no_data(result):
    assert data_in(result) is None


def test_json_that_was_cut_short_shows_a_shape_and_never_stands_for_the_result():
    cut = TEXT[:-6]
    assert data_in(cut, partial=True)[0] == HIVES[0]
    assert as_described(cut, shape_of(HIVES, {})) == cut


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (ValueError("no"), True),
        ('Error executing tool list: {"mode": ["is required"]}', True),
        ({"ok": False, "error": "not_authed"}, True),
        ({"status": 404, "title": "Not Found"}, True),
        ({"detail": "Not Found"}, True),
        ({"errors": [{"message": "no"}], "data": None}, True),
        ({"job_id": 7, "status": "failed", "error": "out of memory"}, False),
        ({"items": [1], "error": None}, False),
    ],
)
def test_errors(result, expected):
    assert is_error(result) is expected


def test_objects_that_refer_to_each_other():
    @dataclass
    class Node:
        name: str
        others: list = field(default_factory=list)

    parent = Node("parent")
    parent.others = [Node("child", [parent])]
    assert data_in(parent) == {"name": "parent", "others": [{"name": "child", "others": [None]}]}


@pytest.mark.parametrize(
    ("result", "arguments", "secret"),
    [
        ({"h1": {"frames": 9}, "h2": {"frames": 6}}, {}, "h1"),
        ({"AAPL": 189.2, "currency": "USD"}, {"symbol": "AAPL"}, "AAPL"),
        ({"paris": 12, "rome": 19}, {"cities": "paris, rome"}, "rome"),
        ({"hives": {"meadow": {"slug": "meadow"}}}, {}, "meadow"),
        ({"whois.example.com": {"status": "ok"}}, {}, "example"),
        ({"ada@example.com": True}, {}, "ada"),
        ({"Ada Lovelace": 120.5, "Grace Hopper": 7.0}, {}, "Ada"),
        ({"files": {"layoffs-2027.xlsx": 3, "merger_acme.pdf": 4}}, {}, "layoffs"),
        ({"id": 1, "merger_acme.pdf": 4}, {}, "acme"),
        ({"sessions": {"sk_live_abcdefghijklmnop": {"user": 1}}}, {}, "sk_live"),
        ({"id": 1, "sk_live_abcdefghijklmnop": True}, {}, "sk_live"),
        ({"ada": 3}, {}, "ada"),
        ({"id": "Id", "severance": "Severance"}, {}, "severance"),
        ({"ada": "x", "bob": 7}, {}, "ada"),
        ({"total": 1, "ada": "admin"}, {}, "ada"),
        ({"ada": {"role": "admin"}, "bob": None, "cy": [1]}, {}, "ada"),
        ({"james": [{"id": 1}], "grace": []}, {}, "james"),
        ([{"ada": "x", "bob": 7}, {"ada": "y", "bob": 8}], {}, "ada"),
        ([{"month": "May", "ada": 3, "bob": 1.5}, {"month": "June", "ada": 4, "bob": None}], {}, "ada"),
        ({"total": 7, "ada": 3, "grace": 4.5, "linus": None}, {}, "ada"),
        ({"count": 2, "ada": {"role": "admin", "age": 36}, "grace": {"role": "guest"}}, {}, "ada"),
        ({"ada": [{"id": 1}], "grace": []}, {}, "ada"),
        ({"north": {"ada": 1}, "south": {"grace": 2}}, {}, "north"),
        ([{"id": 1, "hours": {"ada": 3}}, {"id": 2, "hours": {"ada": 5}}], {}, "ada"),
        ([{"month": "May", "Ada Lovelace": 3}, {"month": "June", "Ada Lovelace": 4}], {}, "Ada"),
        ({"张伟": 3, "José": 4}, {}, "Jos"),
    ],
)
def test_a_key_that_is_data_is_not_kept(result, arguments, secret):
    assert secret not in json.dumps(shape_of(result, arguments))


ROLE = {"role": "admin", "hours": 3}


@pytest.mark.parametrize("name", ["Zbyszko Wren", "Zbyszko", "zbyszko", "zbyszko_wren", "thrale42", "Þórunn", "张伟"])
@pytest.mark.parametrize(
    "keyed",
    [
        lambda name: {name: ROLE},
        lambda name: {"total": 1, name: ROLE},
        lambda name: {"id": 1, "hours": {name: 3}},
        lambda name: {"id": 1, name: ROLE, "ysolde": ROLE},
        lambda name: {"id": 1, "owner": name, name: 3},
        lambda name: [{"id": 1, name: 3}, {"id": 2, "ysolde": 4}],
        lambda name: [{"day": day, name: "early", "ysolde": "late"} for day in ("Mon", "Tue")],
    ],
    ids=["map", "envelope", "nested map", "entries in a record", "also a value", "rows differ", "pivot"],
)
def test_structure_alone_shows_that_a_rare_name_is_data(keyed, name):
    assert name not in json.dumps(shape_of(keyed(name), {}), ensure_ascii=False)


@pytest.mark.parametrize("name", ["Zbyszko", "ZbyszkoWren", "Quillon Page", "Þórunn"])
def test_a_key_that_breaks_its_records_naming_convention_is_data(name):
    assert [*shape_of({"id": 1, "brood": 2, name: 3}, {})["properties"]] == ["id", "brood"]


@pytest.mark.parametrize("name", ["quillon_page", "max_thrale", "Max Price"])
def test_a_field_word_in_a_name_does_not_make_it_a_field(name):
    assert "properties" not in shape_of({name: ROLE}, {})


@pytest.mark.parametrize(
    ("result", "path"),
    [
        ({"id": "h1", "queen": "Bea"}, "queen"),
        ([{"queen": "Bea", "year": 2030}, {"queen": "Flo", "year": 2031}], "[].queen"),
        ({"took": 3, "shards": {"a": 1}, "stale": False, "results": [{"id": 1}]}, "results[].id"),
        ({"colonies": [{"id": 1}]}, "colonies[].id"),
        ({"page": 1, "per_page": 20, "totalCount": 41}, "totalCount"),
        ({"@odata.nextLink": "x", "value": []}, "@odata.nextLink"),
        ({"id": 1, "Due Date": "soon"}, "Due Date"),
        ({"Id": 1, "Queen": "Bea"}, "Queen"),
        ({"id": 1, "type": "swarm", "swarm": {"size": 3}}, "swarm.size"),
        ({"total": 9, "swarm_count": 2}, "swarm_count"),
    ],
)
def test_a_key_that_is_a_name_is_kept(result, path):
    assert path in dict(leaves(shape_of(result, {})))


def test_a_second_result_shows_that_keys_are_data():
    first, second = (shape_of({"keepers": {name: {"size": 3}}}, {}, ["keeper"]) for name in ("page", "mark_price"))
    both = widened(widened(first, second), first)
    assert both["properties"]["keepers"] == {"type": "object", "additionalProperties": shape_of({"size": 3}, {})}


def test_what_is_declared_stands():
    declared = {"type": "object", "properties": {"id": {"type": "string"}, "extra": {"type": "object"}}}
    members = completed(declared, shape_of({"id": 7, "extra": {"size": 1}}, {}))["properties"]
    assert (members["id"], [*members["extra"]["properties"]]) == ({"type": "string"}, ["size"])


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just("s3cret value"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*"abc", "17", "4711"]), inner),
    max_leaves=8,
)
records = st.dictionaries(st.sampled_from("abc"), values, min_size=1)


@given(records, records)
def test_a_shape_fits_all_that_it_was_learned_from_and_holds_no_value(first, second):
    shape = widened(shape_of(first, {}), shape_of(second, {}))
    assert all(map(Draft202012Validator(shape).is_valid, (first, second)))
    assert not any(value in json.dumps(shape) for value in ("s3cret", "4711"))


def test_a_log_holds_calls_or_runs(tmp_path):
    call = {"tool": "list_hives", "result": HIVES}
    (log := tmp_path / "log.jsonl").write_text(
        f"{json.dumps(call)}\n{json.dumps({'calls': [call | {'error': True}, call]})}"
    )
    assert [each.result for each in read_call_log(log)] == [HIVES, HIVES]
    log.write_text('{"tool": "list_hives"}')
    with pytest.raises(SourceError, match=r"Record 1 .* result"):
        read_call_log(log)
