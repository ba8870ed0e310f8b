import gzip
import json

import pytest

from helpers import cypher, graph_of, mcp_tool, names, toolpath
from toolpath import BindingError, InputError, NotFoundError
from toolpath.gateway.calling import Gateway

READS = {"annotations": {"readOnlyHint": True}}
APIARY = [
    mcp_tool("list_hives", "List the hives of the apiary.") | READS,
    mcp_tool("inspect_hive", "Report on the health of one hive.", hive_id="The hive's id.") | READS,
    mcp_tool("order_frames", "Order frames from the supplier.") | READS,
    mcp_tool("track_parcel", "Say where a parcel is.", consignment="What the carrier calls it.") | READS,
]
HIVES = [{"id": "hv-7731", "name": "North Meadow", "frames": 9}, {"id": "hv-2208", "name": "Old Orchard", "frames": 6}]


def as_text(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}]}


def keeper(tool, arguments):
    return as_text(HIVES) if tool.name == "list_hives" else {"called": tool.name, **arguments}


def observed_edges(catalog):
    query = """MATCH (tool:ToolSchema)-[edge]->(other)
               WHERE edge.evidence IN ['observed', 'probed'] AND tool.toolpath_key STARTS WITH $catalog
               RETURN tool.name, type(edge), other.name, edge.path"""
    return {tuple(row.values()) for row in cypher(query, catalog)}


@pytest.fixture(scope="module")
def shared(new_catalog):
    catalog = new_catalog()
    catalog.ingest(APIARY, name="apiary")
    catalog.ingest([mcp_tool("insure_colony", "Insure a colony.", colony_id="Its id.")], name="insurer")
    return catalog, graph_of(catalog), catalog.tools()


@pytest.fixture
def apiary(shared):
    """Each test also shows that forgetting leaves the catalog as it was."""
    catalog, graph, tools = shared
    yield catalog
    catalog.forget()
    assert (graph_of(catalog), catalog.tools()) == (graph, tools)


def test_a_result_gives_typed_outputs_and_observed_edges(apiary):
    observation = apiary.observe("list_hives", {}, as_text(HIVES))
    assert (observation.outcome, observation.paths) == ("learned", ["[].id", "[].name", "[].frames"])
    outputs = {each.path: each.type for each in apiary.tool("list_hives").metadata.api_contract.produces}
    assert outputs == {"[].id": "string", "[].name": "string", "[].frames": "integer"}
    assert ("list_hives", "PRODUCES", "hive.id", "[].id") in observed_edges(apiary)


def test_a_known_result_writes_nothing(apiary):
    apiary.observe("list_hives", {}, HIVES)
    before = apiary.sessions.store.state()
    assert apiary.observe("list_hives", {}, HIVES[:1]).outcome == "known"
    assert apiary.sessions.store.state() == before


def test_shapes_merge_over_calls(apiary):
    apiary.observe("list_hives", {}, HIVES)
    assert apiary.observe("list_hives", {}, [{"id": "hv-1", "frames": 2.5, "queen": {"age": 2}}]).paths == [
        "[].queen.age"
    ]
    members = apiary.tool("list_hives").output_schema["items"]["properties"]
    assert ([*members], members["frames"]) == (["id", "name", "frames", "queen"], {"type": "number"})


def test_errors_and_prose_teach_no_shape(apiary):
    results = [as_text(HIVES) | {"isError": True}, {"error": "no such apiary"}, "There are two hives."]
    assert [apiary.observe("list_hives", {}, each).outcome for each in results] == ["error", "error", "unstructured"]
    assert apiary.tool("list_hives").output_schema is None


def test_a_passed_value_joins_names_that_have_nothing_in_common(apiary):
    apiary.observe("order_frames", {}, {"id": 7, "waybill": "ZX-90817", "total": 40})
    (passing,) = apiary.observe("track_parcel", {"consignment": "ZX-90817"}, "In Leeds").passings
    assert (passing.producer, passing.path, passing.parameter) == ("order_frames", "waybill", "consignment")
    steps = apiary.resolve([{"name": "order_frames"}, {"name": "track_parcel"}]).steps
    assert steps[-1].arguments == {"consignment": f"${steps[0].label}.waybill$"}


def test_outside_a_record_only_the_keys_that_the_source_has_words_for_are_kept(apiary):
    assert apiary.observe("order_frames", {}, {"consignment": "ZX-90817", "ada": "x", "bob": 7}).paths == [
        "consignment"
    ]
    assert "ada" not in str(apiary.tool("order_frames").output_schema)


def test_a_key_that_passes_between_sources_is_a_doubt_until_it_is_stated(apiary):
    apiary.observe("list_hives", {}, HIVES)
    assert apiary.observe("insure_colony", {"colony_id": "hv-2208"}, "Insured.").passings
    assert not apiary.observe("insure_colony", {"colony_id": "hv-2208"}, "Insured.").passings
    call = {"name": "insure_colony", "arguments": {"colony_id": {"find": "hive", "name": "North Meadow"}}}
    with pytest.raises(BindingError) as refusal:
        apiary.resolve([call])
    source, key = apiary.tool("insure_colony").source, f"{apiary.tool('list_hives').source}/hive.id"
    assert f"colony_id: {{is: {key}}}" in str(refusal.value)
    apiary.apply_map({source: {"tools": {"insure_colony": {"parameters": {"colony_id": {"is": key}}}}}})
    assert apiary.run([call], keeper, approve=True).finish().result["colony_id"] == "hv-7731"
    apiary.apply_map({source: {}})


@pytest.mark.parametrize("result", ["Ordered. Quote ZX-90817 if asked.", {"ord-4711": "ZX-90817"}])
def test_a_value_that_no_path_reaches_brings_its_producer_into_a_search(apiary, result):
    apiary.observe("order_frames", {}, result)
    apiary.observe("track_parcel", {"consignment": "ZX-90817"}, "In Leeds")
    assert observed_edges(apiary) == {("track_parcel", "CONSULTS", "order_frames", None)}
    assert "order_frames" in names(apiary.search("where is my parcel", 4))


def test_a_small_number_that_is_something_else_joins_nothing(apiary):
    apiary.observe("order_frames", {}, {"id": 112, "total": 340})
    for hive in (112, 340):
        assert apiary.observe("inspect_hive", {"hive_id": hive}, "Fine.").passings == []


def test_no_value_is_stored_and_a_dump_carries_the_rest(apiary, new_catalog, tmp_path):
    apiary.observe("list_hives", {}, {hive["id"]: hive for hive in HIVES})
    apiary.observe("inspect_hive", {"hive_id": "hv-7731"}, {"mites": 3, "keeper": "Beatrix"})
    apiary.dump(file := tmp_path / "apiary.toolpath")
    stored = gzip.decompress(file.read_bytes()).decode() + "".join(tool.model_dump_json() for tool in apiary.tools())
    assert [value for value in ("hv-7731", "hv-2208", "North Meadow", "Beatrix") if value in stored] == []
    assert "additionalProperties" in apiary.tool("list_hives").output_schema
    copy = new_catalog()
    copy.load(file)
    assert graph_of(copy) == graph_of(apiary)
    assert copy.forget() == ["inspect_hive", "list_hives"]


def test_what_was_observed_outlives_an_ingest_and_the_tools_absence(apiary):
    apiary.observe("list_hives", {}, HIVES)
    learned = graph_of(apiary)
    report = apiary.ingest(APIARY, name="apiary")
    assert (report.unchanged, report.embedded) == (4, 0)
    apiary.ingest(APIARY[1:], name="apiary")
    apiary.ingest(APIARY, name="apiary")
    assert graph_of(apiary) == learned


def test_one_tool_is_forgotten_alone(apiary):
    apiary.observe("list_hives", {}, HIVES)
    apiary.observe("order_frames", {}, {"waybill": "ZX-90817"})
    assert apiary.forget("order_frames") == ["order_frames"]
    assert {edge[0] for edge in observed_edges(apiary)} == {"list_hives"}


def test_an_observed_shape_is_never_promised_to_a_client(apiary):
    apiary.observe("order_frames", {}, {"waybill": "ZX-90817"})
    assert "outputSchema" not in apiary.tool("order_frames").export("mcp")


def test_runs_are_observed_only_as_a_setting(apiary):
    apiary.run("list_hives()", keeper).finish()
    assert observed_edges(apiary) == set()
    apiary.observing().run("list_hives()", keeper).finish()
    calls = [{"name": "list_hives", "arguments": {}, "label": "hives"}]
    calls.append({"name": "inspect_hive", "arguments": {"hive_id": "$hives[1].id$"}})
    assert apiary.run(calls, keeper).finish().result == {"called": "inspect_hive", "hive_id": "hv-2208"}


def test_a_gateway_that_observes_can_find_after_its_first_list(apiary):
    gateway = Gateway(apiary.observing(), keeper, allow_writes=True)  # its reads are guessed
    gateway.call("list_hives", {})
    assert "hv-2208" in gateway.call("inspect_hive", {"hive_id": {"find": "hive", "name": "Old Orchard"}})


def test_bad_input_is_named(apiary):
    with pytest.raises(NotFoundError, match="list_bees"):
        apiary.observe("list_bees", {}, HIVES)
    with pytest.raises(InputError, match="mapping"):
        apiary.observe("list_hives", [1], HIVES)


@pytest.mark.parametrize(
    "sent",
    [
        lambda hives: hives,
        as_text,
        lambda hives: as_text({"hives": hives, "count": len(hives)}),
        lambda hives: f"Found {len(hives)} hives:\n```json\n{json.dumps(hives)}\n```",
        lambda hives: {"result": json.dumps(hives)},
        lambda hives: as_text({hive["id"]: hive for hive in hives}),
        lambda hives: {"hives": {hive["id"]: {"name": hive["name"]} for hive in hives}},
    ],
    ids=["data", "text block", "envelope", "prose", "wrapped", "map", "map whose keys are the ids"],
)
def test_after_one_observed_list_a_find_by_name_runs(apiary, sent):
    def server(tool, arguments):
        return sent(HIVES) if tool.name == "list_hives" else arguments

    call = {"name": "inspect_hive", "arguments": {"hive_id": {"find": "hive", "name": "Old Orchard"}}}
    with pytest.raises(BindingError):
        apiary.resolve([call])
    apiary.observe("list_hives", {}, sent(HIVES[:1]))
    assert apiary.run([call], server).finish().result == {"hive_id": "hv-2208"}


def test_the_commands(apiary, tmp_path):
    def run(*arguments, **options):
        return toolpath(*arguments, "-c", apiary.name, **options)

    assert "returns [].id, [].name" in run("observe", "list_hives", "-", input=json.dumps(HIVES)).stdout
    calls = [{"tool": "order_frames", "result": {"waybill": "ZX-90817"}}]
    calls.append({"tool": "track_parcel", "arguments": {"consignment": "ZX-90817"}, "result": "In Leeds"})
    (log := tmp_path / "log.json").write_text(json.dumps(calls))
    assert "takes consignment from order_frames" in run("observe", "--file", log).stdout
    assert run("forget").returncode == 1
    assert json.loads(run("forget", "--all", "--json").stdout) == {"forgotten": ["list_hives", "order_frames"]}


@pytest.mark.parametrize("person", ["ada", "Grace", "linus_torvalds", "mohammed", "octocat"])
def test_a_name_that_is_a_key_in_a_record_is_not_stored(apiary, person):
    rows = [{"id": f"hv-{number}", "weight": 3, "brood": 1, person: number} for number in (1, 2)]
    paths = apiary.observe("order_frames", {"keeper": "octocat"}, rows).paths
    assert {"[].id", "[].weight", "[].brood"} <= set(paths)
    assert person.lower() not in str(graph_of(apiary)).lower() + str(apiary.tool("order_frames")).lower()
