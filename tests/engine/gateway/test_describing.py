import json

import jsonschema
import pytest

from helpers import array, record
from toolpath import InputError, ToolSchema
from toolpath.gateway.describing import contents, description, tool_summary
from toolpath.search.overview import SourceOutline


def closed(**fields):
    return record(**fields) | {"additionalProperties": False}


NAME = closed(any_=array("string"), like_={"type": "string", "description": "A pattern. " * 30})
FILTERS = {f"filter_{n}": closed(name=NAME, tags=closed(all_=array("string"))) for n in range(12)}
TOOL = ToolSchema(name="read_runs", operation="POST /runs/filter", effect="read", parameters=closed(**FILTERS))


@pytest.mark.parametrize("room", [300, 1000, 2500, 5000, 100_000])
def test_a_trimmed_schema_accepts_what_the_whole_one_does(room):
    text = description(TOOL, None, room)
    assert len(text) <= room
    assert ("cut" in text) == (room < 100_000)
    jsonschema.validate({"filter_3": {"name": {"any_": ["x"]}}}, json.loads(text).get("parameters", {}))


def test_a_cut_names_what_is_missing_and_expands():
    cut = json.loads(description(TOOL, None, 2500))["parameters"]["properties"]["filter_3"]
    assert cut == {"type": "object", "cut": "2 properties: name, tags", "path": "filter_3"}
    assert json.loads(description(TOOL, "filter_3.name", 2500))["schema"] == NAME
    with pytest.raises(InputError, match="name, tags"):
        description(TOOL, "filter_3.nme", 2500)


def test_a_guess_is_said_to_be_one():
    assert tool_summary(TOOL)["effect_is_guessed"] is True
    assert "effect_is_guessed" not in tool_summary(TOOL.model_copy(update={"effect_basis": "declared"}))


def test_the_best_hit_shows_the_members_of_an_object_that_must_be_given():
    line = record(sku="string", size=record(width="number")) | {"required": ["sku"]}
    parameters = record(lines=array(line), address=record(city="string")) | {"required": ["lines"]}
    tool = TOOL.model_copy(update={"parameters": parameters})
    assert tool_summary(tool, in_full=True)["inputs"] == "lines: {sku: string, size?: object}[], address?: object"
    assert tool_summary(tool)["inputs"] == "lines: object[], address?: object"


def test_the_contents_stay_short_however_many_sources():
    sources = [SourceOutline(name=f"api-{n}", title="An API", tools=9, entities=["order"]) for n in range(200)]
    assert contents(sources[:1]) == "api-0 (An API, 9 tools: order)"
    assert len(contents(sources)) < 750
    assert contents(sources).endswith("more sources")
