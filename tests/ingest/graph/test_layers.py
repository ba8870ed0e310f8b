"""How stated facts lie over inferred ones. These need no database."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import array, operation, parameter, record, spec
from toolpath_ingest.documents.yaml12 import parse_yaml
from toolpath_ingest.graph.draft import Draft, DraftContext
from toolpath_ingest.graph.maps.file import MapFile
from toolpath_ingest.graph.maps.printing import yaml_lines
from toolpath_ingest.graph.naming import stored_names
from toolpath_ingest.graph.stored import StoredSource
from toolpath_ingest.readers.sources import ReadOptions, read_sources

HIVE = record("Hive", id="string", name="string", colour="string", keeper_id="string")


def get(name, returns=None, *parameters):
    return {"get": operation(name, None, returns, parameters)}


FARM = spec(
    {
        "/hives": get(
            "listHives", array(HIVE), parameter("colour"), parameter("cursor"), parameter("skip", kind="integer")
        ),
        "/hives/{id}": get("getHive", HIVE, parameter("id", "path")),
        "/keepers": get("listKeepers", array(record("Keeper", id="string", name="string"))),
        "/jobs": get(
            "listJobs",
            array(record("Job", id="string", mood="string")),
            parameter("mood", default="Odd one"),
        ),
        "/boxes/{id}/weight": get("weighBox", None, parameter("id", "path")),
        "/stock": get(
            "stock",
            None,
            parameter("page", kind="integer"),
            parameter("grade"),
            parameter("box[]", kind="array", items={"type": "string"}),
        ),
        "/visits": {"post": operation("book", body=record(plan=record(box="string")))},
    }
)


def drafted(facts, document=FARM):
    (source,) = read_sources(document, ReadOptions())
    file = MapFile({"farm": facts})
    file.check()
    stored = StoredSource("farm").with_layers(stated=file.sources["farm"])
    draft = Draft(source, DraftContext(stored, stored_names(None, "farm", source.tools, []), {}), infers=True)
    assert not draft.faults, draft.faults
    assert draft.entity_rows
    return draft


def facts_of(draft, tool):
    return draft.tools[tool].metadata.facts


def test_a_stated_key_replaces_that_key_alone():
    inferred = facts_of(drafted({}), "listHives").parameters["colour"]
    stated = facts_of(drafted({"tools": {"listHives": {"parameters": {"colour": {"op": "ne"}}}}}), "listHives")
    assert (inferred.filters, stated.parameters["colour"]) == ("colour", inferred.model_copy(update={"op": "ne"}))


def test_none_denies_a_key_and_a_filter():
    tools = {
        "getHive": {"parameters": {"id": {"is": "none"}}},
        "listHives": {"parameters": {"colour": {"filters": "none"}}},
    }
    draft = drafted({"tools": tools, "entities": {"hive": {"fields": {"keeper_id": {"is": "none"}}}}})
    assert facts_of(draft, "getHive").parameters["id"].is_ is None
    assert facts_of(draft, "listHives").parameters["colour"].filters is None
    assert (len(drafted({}).entity_rows.edges), draft.entity_rows.edges) == (1, set())


def test_a_default_holds_at_any_depth_and_the_narrower_fact_wins():
    draft = drafted(
        {
            "parameters": {"box": {"is": "hive.id"}, "id": {"is": "job.id"}},
            "below": {"/boxes": {"parameters": {"id": {"is": "keeper.id"}}}},
            "tools": {"getHive": {"parameters": {"id": {"is": "hive.id"}}}},
        }
    )
    assert facts_of(draft, "book").parameters["plan.box"].is_ == ["farm/hive.id"]
    assert facts_of(draft, "weighBox").parameters["id"].is_ == ["farm/keeper.id"]
    assert facts_of(draft, "getHive").parameters["id"].is_ == ["farm/hive.id"]


def test_a_parameter_goes_by_the_documents_name():
    draft = drafted({"tools": {"stock": {"parameters": {"box[]": {"is": "hive.id"}}}}})
    (taken,) = [each for each in draft.tools["stock"].metadata.api_contract.consumes if each.wire_name == "box[]"]
    assert (taken.field, taken.evidence) == ("hive.id", "stated")


def test_another_way_of_paging_keeps_nothing_of_the_inferred_one():
    draft = drafted({"paging": {"by": "offset", "parameter": "skip"}})
    paging = facts_of(draft, "listHives").paging
    assert (paging.by, paging.parameter, paging.next) == ("offset", "skip", None)
    assert facts_of(draft, "listKeepers").paging.parameter is None


def test_also_merges_an_inferred_entity():
    draft = drafted({"entities": {"hive": {"also": ["boxes"]}}})
    assert "box" not in draft.merged.map.entities
    assert facts_of(draft, "weighBox").parameters["id"].is_ == ["farm/hive.id"]
    assert draft.entity_rows.resources["farm/hive"]["names"] == ["hive", "box"]


def test_a_field_that_the_rows_lack_is_a_fault_unless_it_is_declared():
    drafted({"entities": {"hive": {"name": "label", "fields": {"label": {"type": "string"}}}}})
    with pytest.raises(AssertionError, match="Did you mean 'name"):
        drafted({"entities": {"hive": {"name": "nmae"}}})


def test_a_stated_foreign_key_leaves_the_rows_what_they_are():
    draft = drafted({"entities": {"hive": {"fields": {"id": {"is": "keeper.id"}}}}})
    assert [rows.entity for rows in facts_of(draft, "listHives").returns] == ["hive"]
    outputs = draft.tools["listHives"].metadata.api_contract.produces
    assert {each.field: each.confidence for each in outputs if each.path == "[].id"} == {"hive.id": 1, "keeper.id": 0.5}


def test_a_stated_foreign_key_holds_for_the_parameters_of_its_field():
    stated = {"entities": {"hive": {"fields": {"colour": {"is": "keeper.id"}}}}}
    assert facts_of(drafted(stated), "listHives").parameters["colour"].is_ == ["farm/keeper.id"]
    stated["tools"] = {"listHives": {"parameters": {"colour": {"is": "none"}}}}
    assert not facts_of(drafted(stated), "listHives").parameters["colour"].is_


def test_rows_that_only_the_file_declares_get_their_filters_and_paging():
    entity = {"key": "code", "fields": {"grade": {"type": "string"}}}
    returns = [{"entity": "box", "at": "[]", "covers": "all"}]
    draft = drafted({"entities": {"box": entity}, "tools": {"stock": {"returns": returns}}})
    facts = facts_of(draft, "stock")
    assert (facts.parameters["grade"].filters, facts.paging.parameter) == ("grade", "page")
    assert facts_of(draft, "weighBox").parameters["id"].is_ == ["farm/box.code"]


def test_a_fact_settles_its_doubt_and_lifts_what_the_doubt_held_back():
    doubted = drafted({})
    assert "widest" in doubted.entity_rows.resources["farm/job"]["own_doubts"]
    settled = drafted({"tools": {"listJobs": {"parameters": {"mood": {"widest": ["Odd one", "b"]}}}}})
    assert settled.entity_rows.resources["farm/job"]["own_doubts"] == "[]"
    assert [facts_of(each, "listJobs").returns[0].covers for each in (doubted, settled)] == ["some", "all"]


def test_a_source_that_is_not_callable_is_joined_to_nothing():
    draft = drafted({"callable": False})
    assert {edge["type"] for tool in draft.tool_rows for edge in tool.to_fields + tool.to_entities} == {"ACTS_ON"}
    assert draft.entity_rows.fields == {}


TEXTS = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=12) | st.sampled_from(
    ["no", "1.0", "a: b", "x #y", "GET /a/{b}", "ids[]", "null", "a, b", "- a"]
)


@settings(max_examples=150)
@given(TEXTS, TEXTS, st.recursive(TEXTS | st.integers() | st.booleans(), st.lists, max_leaves=4))
def test_any_name_and_value_is_printed_so_that_it_reads_back(tool, name, value):
    document = {"tools": {tool: {"description": name, "parameters": {name: {"value": value}}}}}
    text = "\n".join(yaml_lines(tool, document, {("tools", tool, "description"): name}))
    assert parse_yaml(text, "map") == {tool: document}


SPAN = record("Span", id="string", code="string", parent_id="string")
SPANS = spec(
    {
        "/spans": get("listSpans", array(SPAN), parameter("span_id"), parameter("parent_id")),
        "/spans/{id}": get("getSpan", SPAN, parameter("id", "path")),
    }
)


def test_a_parameter_that_is_stated_to_take_another_key_no_longer_filters_by_the_old_one():
    def filters(facts):
        return {name: each.filters for name, each in facts_of(drafted(facts, SPANS), "listSpans").parameters.items()}

    assert filters({}) == {"span_id": "id", "parent_id": "parent_id"}
    stated = {"parameters": {name: {"is": "span.code"} for name in ("span_id", "parent_id")}}
    assert filters(stated) == {"span_id": "code", "parent_id": None}
    stated["entities"] = {"span": {"fields": {"parent_id": {"is": "span.code"}}}}
    assert filters(stated) == {"span_id": "code", "parent_id": "parent_id"}


def test_a_stated_key_is_no_foreign_key_to_its_own_entity():
    maps = [drafted(facts, SPANS).merged.map for facts in ({}, {"entities": {"span": {"key": ["id", "parent_id"]}}})]
    assert [each.entities["span"].fields["parent_id"].is_ for each in maps] == [["span.id"], None]


def test_a_wildcard_in_the_path_of_rows_is_refused():
    with pytest.raises(AssertionError, match="no wildcard"):
        drafted({"tools": {"stock": {"returns": [{"entity": "hive", "at": "hives.*"}]}}})
