import json

import pytest

from helpers import array, cypher, graph_of, names, operation, parameter, record, spec, toolpath
from toolpath import InputError, Mapping, NotFoundError


def get(name, summary, *keys, returns=None, **rest):
    return {"get": operation(name, summary, returns, [parameter(key, "path") for key in keys], **rest)}


FARM = spec(
    {
        "/hives": get("listHives", "List the hives", returns=array(record(id="string", name="string", tag="string"))),
        "/hives/{id}": get("getHive", "Get a hive", "id"),
        "/boxes/{id}/weight": get("weighBox", "Weigh a box", "id"),
        "/boxes/{id}/label": get("labelBox", "Print the label of a box", "id"),
        "/boxes/{id}/frames/{frame_id}": get("getFrame", "Get a frame", "id", "frame_id"),
        "/visits": {"post": operation("bookVisit", body=record(plan=record(where="string")))},
    },
    "Farm",
)
BOX_TOOLS = ["weighBox", "labelBox", "getFrame"]


def takers(catalog, field):
    return {tool for tool, kind, name, _ in graph_of(catalog) if (kind, name) == ("CONSUMES", field)}


def steps(catalog, target):
    return [step.name for step in catalog.plan("do it", target=target).steps]


@pytest.fixture
def farm(new_catalog):
    return new_catalog(FARM)


def test_one_correction_holds_for_every_tool_outlives_an_ingest_and_is_undone(farm, new_catalog, tmp_path):
    inferred = graph_of(farm)
    correction = farm.set_field("id", "hive.id", within="/boxes")
    assert (correction.producers, correction.consumers) == (["listHives"], ["getHive", *BOX_TOOLS])
    assert steps(farm, "weighBox") == ["listHives", "weighBox"]
    corrected = graph_of(farm)
    report = farm.ingest(FARM)
    assert (report.unchanged, report.embedded, graph_of(farm)) == (6, 0, corrected)
    farm.ingest(FARM | {"paths": FARM["paths"] | {"/boxes/{id}/lid": get("getLid", "Get a lid", "id")}})
    assert "getLid" in takers(farm, "hive.id")
    farm.ingest(FARM)
    farm.dump(file := tmp_path / "farm.toolpath")
    copy = new_catalog()
    copy.load(file)
    assert copy.corrections() == farm.corrections() != []
    copy.set_field("id", None, within="/boxes")
    assert (graph_of(copy), copy.corrections()) == (inferred, [])


def test_two_entities_become_one_and_part_again(farm):
    inferred = graph_of(farm)
    farm.merge_entities("box", "hive")
    assert (takers(farm, "hive.id"), takers(farm, "box.id")) == ({"getHive", *BOX_TOOLS}, set())
    assert "listHives" in names(farm.search("weigh a box", 3))
    with pytest.raises(InputError, match="one entity already"):
        farm.merge_entities("hive", "box")
    farm.merge_entities("box", None)
    assert graph_of(farm) == inferred


def test_outputs_nested_inputs_and_values_that_are_no_field(farm):
    assert farm.set_output("listHives", "[0].tag", "box.id").producers == ["listHives"]
    assert ("hive.tag", "REFERS_TO", "box.id", None) in graph_of(farm)
    assert "bookVisit" in farm.set_field("plan.where", "hive.id").consumers
    farm.set_field("id", "none", within="getHive")
    assert steps(farm, "getHive") == ["getHive"]


def test_a_wrong_correction_is_refused_and_changes_nothing(farm):
    before = graph_of(farm)
    refusals = {
        "No tool has a parameter 'idd'": lambda: farm.set_field("idd", "hive.id"),
        "Did you mean 'hive'": lambda: farm.set_field("id", "hivee.id"),
        "Name one of its keys": lambda: farm.set_field("id", "hive"),
        "written like": lambda: farm.set_field("id", "a/b c"),
        "was not corrected": lambda: farm.set_field("id", None),
        "Did you mean": lambda: farm.set_output("listHives", "tag", "box.id"),
        "no entity 'crate'": lambda: farm.merge_entities("crate", "hive"),
    }
    for message, correct in refusals.items():
        with pytest.raises(InputError, match=message):
            correct()
    assert graph_of(farm) == before


def test_a_mapping_and_a_drawn_edge_follow_an_entity_that_is_merged(farm):
    farm.add_mappings([Mapping(source_name="id", target_name="frame_id")])
    draw = """MATCH (tool:ToolSchema {toolpath_key: $catalog + 'listHives'})
              MATCH (box:Field {toolpath_key: $catalog + 'farm/box.id'})
              CREATE (tool)-[:PRODUCES {path: '[].tag'}]->(box)"""
    cypher(draw, farm)
    farm.set_field("plan.where", "crate.id")
    farm.merge_entities("box", "crate")
    graph = graph_of(farm)
    assert {("listHives", "PRODUCES", "crate.id", "[].tag"), ("hive.id", "MAPS_TO", "frame.id", None)} <= graph
    assert "box.id" not in {name for edge in graph for name in edge}


def test_the_commands(farm):
    def run(*arguments):
        done = toolpath(*arguments, "-c", farm.name)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "take hive.id: 4" in run("set-field", "id", "hive.id")
    assert json.loads(run("set-output", "listHives", "[].tag", "frame.id", "--json"))["consumers"] == ["getFrame"]
    run("merge-entities", "frame", "hive")
    assert all(text in run("corrections") for text in ("parameter id", "[].tag of listHives", "entity frame"))


def test_a_link_from_rows_of_no_known_entity_declares_one(catalog):
    rows = record(a=array(record(ref="string", title="string")), b=array(record(n="integer")), note="string")
    catalog.ingest(spec({"/x": get("menu", "Menu", returns=rows), "/cook/{what}": get("cook", "Cook", "what")}))
    catalog.link("menu", "cook", "a[].ref", "what")
    (key,) = catalog.tool("cook").metadata.facts.parameters["what"].is_
    find = {"find": key.partition("/")[2].partition(".")[0], "name": "Soup"}
    dishes = {"a": [{"ref": "d1", "title": "Stew"}, {"ref": "d2", "title": "Soup"}]}
    run = catalog.run([{"name": "cook", "arguments": {"what": find}}], lambda _, given: given or dishes)
    assert run.finish().result == {"what": "d2"}


def test_an_unknown_source_is_named(shop):
    with pytest.raises(NotFoundError, match="nope"):
        shop.guessed_effects("nope")
