from hypothesis import given, settings
from hypothesis import strategies as st

from toolpath.query.references import Reference, substitute
from toolpath_ingest.documents.refs import pointer_to, pointer_tokens
from toolpath_ingest.model.paths import path_of, values_at
from toolpath_ingest.model.references import Ref, escaped
from toolpath_ingest.model.schema import at_path, leaves, place_of, schema_at

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
STEPS = [".id", ".items", "[0]", "[*]", '[?name=="a]b"]', '[?where "total">5 | take 1]', '[?where "ok"==true | itself]']
ORDERS = {
    "properties": {
        "page.size": {"type": "integer"},
        "items": {"type": "array", "items": {"properties": {"kind": {"type": "string"}, "id": {"type": "number"}}}},
    }
}


def test_the_walkers_of_schemas_and_of_data_take_the_same_paths():
    data = {"page.size": 2, "items": [{"kind": "a", "id": 1}, {"kind": "b", "id": 2}]}
    for path, leaf in leaves(ORDERS):
        assert at_path(ORDERS, path) == schema_at(ORDERS, place_of(path, ORDERS)) == leaf
        assert path_of(place_of(path, ORDERS)) == path
        assert values_at(data, path)
    assert (at_path(ORDERS, "items[kind=b].id"), values_at(data, "items[kind=b].id")) == ({"type": "number"}, [2])
    assert (at_path(ORDERS, "items[].name"), values_at(data, "items[].name")) == (None, [])


@seeded
@given(st.lists(st.sampled_from(STEPS), max_size=5).map("".join))
def test_ingest_and_the_planner_agree_on_what_a_reference_reads(path):
    assert Ref("step", path).contract_path == Reference("step", path).contract_path


@seeded
@given(st.text("$\\a.[] ", max_size=12))
def test_escaped_text_stays_text(text):
    assert substitute(escaped(text), lambda reference: 1 / 0) == text


@seeded
@given(st.lists(st.text("~/01a", max_size=4), max_size=4))
def test_a_json_pointer_is_read_as_it_was_written(tokens):
    assert pointer_tokens(pointer_to(tokens)) == tokens
