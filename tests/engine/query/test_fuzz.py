"""Whatever the parsers are given, they answer or raise an InputError, and evaluate nothing."""

import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolpath import BindingError, Call, InputError, RunError
from toolpath.query.finds import KEYS, read_find
from toolpath.query.parsing.formats import calls_in, read_output
from toolpath.query.paths import resolve
from toolpath.query.references import Item, Reference, literal, references_in, rewrite, substitute, whole_reference

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)
MARKUP = """<tool_call> </tool_call> <function=f> </function> <parameter=a> </parameter> [TOOL_CALLS] [ARGS] <think>
    </think> ``` call:f <escape> <arg_key> "name" "arguments" "function" \\x \\N{ \\ud800
    1e 1e999 0x1 ** ... // #""".split()


def outcomes(parse, inputs, errors=InputError):
    counts = Counter()
    for each in inputs:
        try:
            parse(each)
            counts["read"] += 1
        except errors:
            counts["refused"] += 1
    return counts


def soup(rng, pieces, most):
    return "".join(rng.choices(pieces, k=rng.randrange(most)))


@given(st.dictionaries(st.text(), JSON, max_size=3))
def test_any_call_survives_print_and_parse(arguments):
    call = Call(name="a.b-c", arguments=arguments, label="x")
    assert calls_in(str(call)) == [call]


@given(JSON | st.lists(st.sampled_from([*MARKUP, *"()[]{}'\"\\\n", "g(y=1)"])).map("".join))
def test_any_value_survives_each_syntax_and_the_prose_around_it(value):
    call = Call(name="f", arguments={"x": value})
    as_data = {"name": "f", "arguments": call.arguments}
    for text in (f"[f(x={value!r})]", json.dumps(as_data), repr(as_data), f"<function=f>{json.dumps(call.arguments)}"):
        assert [each.call for each in read_output(f"Here's the call:\n{text}\nThat's all.").calls] == [call]


def test_calls(tmp_path):
    rng, marker = random.Random(0), tmp_path / "ran"
    pieces = [*"()[]{},=:'\"\\$ \n-\0", "f", "f(", "x=", "true", f"open({str(marker)!r}, 'w')", *MARKUP]
    frames = ["f(x={})", '{{"name": "f", "arguments": {{"x": {}}}}}', "<function=f>{}</function>", "{}", "f(x=1) {}"]
    counts = outcomes(read_output, (rng.choice(frames).format(soup(rng, pieces, 8)) for _ in range(8000)))
    assert (min(counts["read"], counts["refused"]) > 500, marker.exists()) == (True, False)


@pytest.mark.parametrize(
    "text", ["f(x=" + "[" * 100_000, "f(x=1)\n" * 201, "a(b) " * 100_000, "x" * 1_000_001], ids=len
)
def test_limits(text):
    with pytest.raises(InputError, match="limit"):
        read_output(text)


@given(JSON | st.text("$\\a.[]"))
def test_an_escaped_value_holds_no_reference(value):
    assert substitute(literal(value), lambda _: pytest.fail("a reference")) == value


@given(st.text() | st.integers(-999, 999))
def test_a_filter_survives_its_reference(value):
    item = Item(key="a.b", value=value)
    assert whole_reference(str(Reference.to("x", "items[].id", item))).parts == ["items", item, "id"]


def test_references():
    rng = random.Random(0)
    pieces = [
        *'.[]?*"\\|@ 0-',
        ".b",
        ".c",
        "[0]",
        "[*]",
        "[?",
        "c==1",
        "]",
        "where ",
        "sort ",
        "take ",
        "skip ",
        ">",
        "²",
    ]
    data = {"b": [{"c": 1}, {"c": "x"}, None], "c": {"b": []}}

    def read(text):
        assert rewrite(text, lambda reference: reference) == text or "@" in text
        for reference in references_in(text):
            assert isinstance(reference.contract_path, str)
            resolve(reference, data)

    counts = outcomes(
        read, (f"$a{rng.choice(['.b', '.b[?', ''])}{soup(rng, pieces, 7)}$" for _ in range(8000)), RunError
    )
    assert min(counts["read"], counts["refused"]) > 500


def test_finds():
    rng = random.Random(0)
    scalars = [None, True, 0, -1, 2, 1.5, float("inf"), 10**30, "", " ", "all", "one", "order", "²", "3", [], {}]

    def value(depth):
        if depth and rng.random() < 0.4:
            keys = rng.sample([*KEYS, "gt", "in", "eq", "price"], rng.randrange(3))
            inner = {key: value(depth - 1) for key in keys}
            return rng.choice([inner, inner | {"find": "order"}, list(inner.values())])
        return rng.choice(scalars)

    finds = ({"find": "order"} | {key: value(3) for key in rng.sample(KEYS, rng.randrange(3))} for _ in range(8000))
    counts = outcomes(read_find, finds, BindingError)
    assert min(counts["read"], counts["refused"]) > 500
