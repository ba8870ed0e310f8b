import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from helpers import array, operation, parameter, record, spec
from toolpath import ToolSchema
from toolpath.reports.changes import changes_between
from toolpath_ingest.readers.sources import ReadOptions, read_sources

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def tool(takes=None, returns=None):
    parameters = {"type": "object", "properties": {"x": takes} if takes else {}}
    return ToolSchema(name="t", operation="t", parameters=parameters, output_schema=returns)


def breaks(old, new):
    return [(change.code, change.where) for change in changes_between(old, new) if change.breaking]


def read(described, **rest):
    return read_sources(spec({"/a": {"get": described}}, **rest), ReadOptions())[0].tools[0]


@pytest.mark.parametrize(
    ("wide", "narrow", "broken"),
    [
        ({"type": "number"}, WHOLE, ("input_type", "x")),
        ({"type": ["string", "null"]}, TEXT, ("input_type", "x")),
        (TEXT, TEXT | {"enum": ["a"]}, ("input_narrowed", "x")),
        ({"enum": ["a", "b"]}, {"enum": ["a"]}, ("input_narrowed", "x")),
        (WHOLE | {"maximum": 99}, WHOLE | {"maximum": 9}, ("input_narrowed", "x")),
        (TEXT, TEXT | {"minLength": 1}, ("input_narrowed", "x")),
        (TEXT, TEXT | {"pattern": "^a"}, ("input_narrowed", "x")),
        (WHOLE | {"format": "int64"}, WHOLE | {"format": "int32"}, ("input_narrowed", "x")),
        ({"anyOf": [TEXT, WHOLE]}, WHOLE, ("input_type", "x")),
        (record(a="string", b="string"), record(a="string"), ("input_removed", "x.b")),
        (array(record(a="string")), array(record(a="string") | {"required": ["a"]}), ("input_required", "x[].a")),
    ],
)
def test_an_input_may_widen_and_not_narrow(wide, narrow, broken):
    assert breaks(tool(wide), tool(narrow)) == [broken]
    assert breaks(tool(narrow), tool(wide)) == []


@pytest.mark.parametrize(
    ("more", "less", "broken"),
    [
        (array(record(id="string", name="string")), array(record(id="string")), ("output_removed", "[].name")),
        (record(id="string"), record(id={"type": ["string", "null"]}), ("output_type", "id")),
        (record(total="integer"), record(total="number"), ("output_type", "total")),
        (record(id="string"), None, ("output_removed", "")),
    ],
)
def test_a_result_may_promise_more_and_not_less(more, less, broken):
    assert breaks(tool(returns=more), tool(returns=less)) == [broken]
    assert breaks(tool(returns=less), tool(returns=more)) == []


def test_a_list_that_gets_an_envelope_breaks():
    items = array(record(id="string"))
    assert breaks(tool(returns=items), tool(returns=record(items=items))) == [("output_type", "")]


def test_how_a_call_is_sent():
    plain = read(operation("a", parameters=[parameter("x")]))
    assert breaks(plain, read(operation("a", parameters=[parameter("x", "header")]))) == [("input_moved", "x")]
    schemes = {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
    guarded = read(operation("a", parameters=[parameter("x")], security=[{"key": []}]), components=schemes)
    assert (breaks(plain, guarded), breaks(guarded, plain)) == ([("auth_changed", "")], [])


bounds = st.integers(0, 3)
scalars = st.fixed_dictionaries(
    {},
    optional={
        "type": st.sampled_from(["integer", "number", "string", ["string", "null"]]),
        "enum": st.lists(st.sampled_from([0, 2, "a", "abc"]), min_size=1, unique=True),
        **dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "minLength", "maxLength"], bounds),
    },
)
schemas = scalars | scalars.map(array) | st.fixed_dictionaries({"anyOf": st.lists(scalars, min_size=1, max_size=2)})
VALUES = [None, -1, 0, 1, 2, 2.5, 4, "", "a", "abc", "abcde"]


@given(schemas, schemas)
def test_what_is_called_compatible_refuses_no_value_that_was_valid(old, new):
    old, new = old | {"description": "x"}, new | {"description": "x"}
    assert breaks(tool(old), tool(old)) == []
    if not breaks(tool(old), tool(new)):
        valid = filter(Draft202012Validator(old).is_valid, VALUES + [[value] for value in VALUES])
        assert all(map(Draft202012Validator(new).is_valid, valid))
