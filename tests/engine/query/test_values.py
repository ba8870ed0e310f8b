import pytest

from toolpath.query.validation import conformed, problems

PRICE = {"type": "number", "multipleOf": 0.01}
SET = {"type": "array", "items": {"type": "integer"}, "uniqueItems": True}
EITHER = {"anyOf": [{"type": "string"}, {"type": "object", "properties": {"n": {"type": "integer", "maximum": 3}}}]}


@pytest.mark.parametrize(
    ("value", "schema", "codes"),
    [
        (19.99, PRICE, []),
        (19.999, PRICE, ["out_of_range"]),
        ("7", {"type": "integer", "multipleOf": 5}, ["coercible_type", "out_of_range"]),
        ([1, 2], SET, []),
        ([1, "1"], SET, ["coercible_type", "out_of_range"]),
        (["$a.x$", "$a.x$", {"find": "order"}], SET, []),
        (True, {"type": "integer"}, ["wrong_type"]),
        ("1.5", {"type": "integer"}, ["wrong_type"]),
        ({"n": 4}, EITHER, ["out_of_range"]),
        (r"\$\$", {"enum": ["$", "$$"], "maxLength": 2}, []),
        ("x", {"type": "string", "pattern": "^[0-9]+$"}, []),
    ],
)
def test_problems(value, schema, codes):
    assert [problem.code for problem in problems(value, schema, ("x",), allows_finds=True)] == codes


def test_a_find_is_a_value_only_where_it_will_be_bound():
    assert [problem.code for problem in problems({"find": "order"}, {"type": "integer"}, ("x",))] == ["wrong_type"]


def test_a_null_goes_only_where_it_is_not_allowed():
    properties = {"a": {"type": "string"}, "b": {"type": ["string", "null"]}, "c": {}, "d": {"type": "integer"}}
    arguments = {"a": None, "b": None, "c": None, "d": "12345678901234567890"}
    assert conformed(arguments, {"properties": properties})[0] == {"b": None, "c": None, "d": 12345678901234567890}


def test_a_message_shows_a_reference_as_it_was_written():
    (problem,) = problems(["$guest.name$"], {"type": "string"}, ("host",))
    assert problem.message == 'host is ["$guest.name$"], but must be of type string.'
