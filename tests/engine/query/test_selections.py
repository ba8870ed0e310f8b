"""Conditions and sorts on real values: true order or a refusal, and selections that survive their text."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolpath import RunError
from toolpath.query.finds import read_find
from toolpath.query.items import Item
from toolpath.query.paths import resolve
from toolpath.query.predicates import Condition, Group
from toolpath.query.references import Reference, whole_reference


def selected(values, **item):
    return resolve(Reference.to("rows", "[].v", Item(take="any", **item)), [{"v": value} for value in values])


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([2, 9.5, "10"], None),
        (["9.50", "10.25"], None),
        (["1.10", "1.9"], "number"),
        (["1.2", "1.9", "1.10"], "version"),
        (["v1.9.0", "v1.10.0-rc.2", "v1.10.0-rc.10", "v1.10.0"], None),
        (["2024-01-02T01:00:00+05:00", "2024-01-01T23:00:00Z"], None),
        (["Wed, 07 Jan 2026 10:00:00 GMT", "Fri, 06 Feb 2026 10:00:00 GMT"], None),
        (["low", "medium", "high"], ("low", "medium", "high")),
        (["ada", "Bob", "web-9", "web-10"], None),
    ],
    ids=str,
)
def test_values_are_put_in_their_true_order(values, scale):
    scales = (("v", scale),) if scale else ()
    assert selected(values[::-1], sort="v", scales=scales) == values
    assert selected(values, conditions=(Condition("v", "gt", values[0]),), scales=scales) == values[1:]


@pytest.mark.parametrize(
    "values",
    [["5 KB", "1 GB"], ["PT9M", "PT1H"], ["high", "medium"], ["1.10", "1.9"], ["12/01/2025", "02/13/2026"], [1, "x"]],
    ids=str,
)
def test_values_with_no_known_order_are_refused(values):
    for item in ({"sort": "v"}, {"conditions": (Condition("v", "gt", values[1]),)}):
        with pytest.raises(RunError) as refusal:
            selected(values, **item)
        assert refusal.value.code == "wrong_type"


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        (Condition("v", "lte", "2024-01-31"), ["2024-01-31T23:59:00Z"]),
        (Condition("v", "eq", "2024-02"), ["2024-02-01T00:00:00Z"]),
        (Condition("v", "lte", "2024-01"), ["2024-01-31T23:59:00Z"]),
        (Condition("v", "gt", "2024"), []),
        (Condition("v", "eq", None), [None]),
        (Condition("v", "eq", 2024), ["2024-01-31T23:59:00Z", "2024-02-01T00:00:00Z"]),
    ],
)
def test_a_day_a_month_or_a_year_is_the_whole_of_it(condition, wanted):
    assert selected(["2024-01-31T23:59:00Z", "2024-02-01T00:00:00Z", None], conditions=(condition,)) == wanted


@pytest.mark.parametrize(
    ("test", "value", "wanted"), [("contains", " ", ["a b"]), ("starts", "A ", ["a b"]), ("eq", 7, ["7"])]
)
def test_spaces_and_leading_zeros_count(test, value, wanted):
    assert selected(["ab", "a b", "007", "7", "7.00"], conditions=(Condition("v", test, value),)) == wanted


@pytest.mark.parametrize(
    ("values", "wanted", "scale", "found"),
    [
        (["7.00", "7.50"], 7, None, ["7.00"]),
        (["7", "7.0", "beta"], 7, None, ["7"]),
        (["7", "7.0"], 7, "number", ["7", "7.0"]),
        (["7.1", "7.10"], 7.1, "version", ["7.1"]),
        (["7", "7.0"], 7, None, None),
        (["7.00", "n/a"], 7, None, None),
        (["7.9", "7.10"], 7.1, None, None),
    ],
    ids=str,
)
def test_a_number_equals_another_spelling_only_in_a_column_of_amounts(values, wanted, scale, found):
    item = {"conditions": (Condition("v", "eq", wanted),), "scales": (("v", scale),) * bool(scale)}
    if found:
        assert selected(values, **item) == found
    else:
        with pytest.raises(RunError, match="code or version"):
            selected(values, **item)


@pytest.mark.parametrize(
    ("sign", "is_cut"),
    [
        ({"has_more": True}, True),
        ({"totalCount": 9}, True),
        ({"next": "/lines?page=2"}, True),
        ({"pageInfo": {"hasNextPage": True}}, True),
        ({"pageInfo": {"hasNextPage": False, "endCursor": "a"}}, False),
        ({"total": 1, "next": None}, False),
    ],
    ids=str,
)
def test_the_first_page_of_a_list_in_a_row_settles_only_what_it_shows(sign, is_cut):
    rows = [{"id": 1, "lines": {"data": [{"sku": "a"}], **sign}}, {"id": 2, "lines": {"data": [{"sku": "b"}]}}]

    def ids(selection):
        try:
            return resolve(whole_reference(f"$rows[?{selection} | take any].id$"), rows)
        except RunError as error:
            return error.code

    assert ids('where lines.data.sku=="a"') == [1]
    assert ids('where lines.data.sku!="a"') == ids('where id==2 | where lines.data.sku=="b"') == [2]
    for unsettled in ('where lines.data.sku!="b"', 'where "lines.data.(count)"==1', 'sort "lines.data.(count)"'):
        assert (ids(unsettled) == "incomplete_list") == is_cut


def test_ne_on_a_list_keeps_a_row_that_has_the_value_out_of_a_write():
    tags = [["keep", "old"], ["old"], [], ["keep"]]
    assert selected(tags, conditions=(Condition("v", "ne", "keep"),)) == [["old"], []]


def test_a_filter_that_the_server_ignored_is_tested_again():
    rows = [{"id": 1, "label": "spam"}, {"id": 2}, {"id": 3, "label": "ham"}]
    reference = whole_reference('$rows[?check label=="spam" | take all].id$')
    assert (resolve(reference, rows), resolve(reference, rows[1:2])) == ([1], [2])


TEXT = st.text('ab;()|"$\\[]=, ', min_size=1)
VALUES = TEXT | st.integers(-9, 9) | st.booleans()
CONDITIONS = st.builds(Condition, TEXT.map(str.strip).filter(bool), st.sampled_from(["eq", "lt", "contains"]), VALUES)
PREDICATES = st.recursive(
    CONDITIONS | st.builds(Condition, st.just("(^a,b)"), st.just("gt"), st.integers(0, 9), tally=TEXT),
    lambda inner: st.builds(
        Group, st.sampled_from(["all", "any", "not"]), st.lists(inner, min_size=1, max_size=3).map(tuple)
    ),
)


@given(st.lists(PREDICATES, min_size=1, max_size=3), VALUES)
def test_any_selection_survives_its_reference(conditions, value):
    item = Item(
        conditions=tuple(conditions), also=(("state", value),), retry=("q",), scales=(("v", ("a", "b")),), take="any"
    )
    item = replace(item, parts=("off", "a.b"), walk=("filter.folder", "id"), into=tuple(conditions))
    assert whole_reference(str(Reference.to("x", "items[].id", item))).parts == ["items", item, "id"]


WHERE = st.dictionaries(
    st.sampled_from("abc"),
    VALUES
    | st.none()
    | st.sampled_from([{"gt": 1, "lt": 5}, [1, 2], {"count": 0}, {"count": {"gte": 2}}, {"find": "me"}]),
    min_size=1,
)


@given(WHERE, st.lists(WHERE, min_size=1, max_size=2), WHERE)
def test_a_find_that_is_written_out_reads_the_same(where, options, negated):
    find = read_find({"find": "a", "of": {"find": "b", "id": 0}, "where": where, "any": options, "not": negated})
    assert read_find(find.written()) == find
