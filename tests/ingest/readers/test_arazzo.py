import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import ROOT, array, operation, parameter, record, spec
from toolpath import SourceError, inspect
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.readers import arazzo
from toolpath_ingest.readers.arazzo.apis import DescribedApi
from toolpath_ingest.readers.sources import ReadOptions, read_sources

HIVE = record(id="integer", name="string", tags=array("string"))
API = spec(
    {
        "/hives": {
            "get": operation(
                "listHives", returns=array(HIVE), parameters=[parameter("q"), parameter("X-Api-Key", "header")]
            ),
            "post": operation(
                "addHive", returns=HIVE, body=record(name="string", password="string", site=record(x="integer"))
            ),
        },
        "/smoke": {"post": operation("smoke", responses={"200": {}, "202": {}})},
        "/hives/{hiveId}": {
            "get": operation("getHive", returns=HIVE, parameters=[parameter("hiveId", "path", "integer")])
        },
    }
)
TOOLS = read_sources(API, ReadOptions())[0].tools
infer(TOOLS)
LIST = {
    "stepId": "list",
    "operationId": "listHives",
    "outputs": {"all": "$response.body", "id": "$response.body#/0/id"},
}


def get(value, name="hiveId", **rest):
    return {
        "stepId": "get",
        "operationId": "getHive",
        "parameters": [{"name": name, "in": "path", "value": value}],
        **rest,
    }


def add(payload, **body):
    return {"stepId": "add", "operationId": "addHive", "requestBody": {"payload": payload, **body}}


def bound(*steps, others=(), components=None, **workflow):
    workflows = [{"workflowId": "flow", "steps": list(steps), **workflow}, *others]
    described = [{"name": "api", "url": "./api.json"}]
    document = {"arazzo": "1.0.1", "sourceDescriptions": described, "workflows": workflows, "components": components}
    source = arazzo.bound(read_sources(document, ReadOptions())[0], {"api": DescribedApi(TOOLS)})
    return source.tools[0], [(each.code, each.message) for each in source.warnings if each.where == "flow"]


def arguments(tool):
    return [step.arguments for step in tool.metadata.workflow.steps]


@pytest.mark.parametrize(
    "value",
    [
        "$steps.list.outputs.id",
        "$steps.list.outputs.all#/0/id",
        "$steps.list.outputs.all[0].id",
        "{$steps.list.outputs.id}",
    ],
)
def test_an_output_is_a_reference_and_a_flow(value):
    tool, warnings = bound(LIST, get(value))
    assert (arguments(tool), tool.effect, warnings) == ([{}, {"hiveId": "$list[0].id$"}], "read", [])
    assert [(each.path, each.parameter) for each in tool.metadata.workflow.flows] == [("[].id", "hiveId")]


@pytest.mark.parametrize(
    "naming",
    [
        {"operationId": "$sourceDescriptions.api.getHive"},
        {"operationPath": "{$sourceDescriptions.api.url}#/paths/~1hives~1%7BhiveId%7D/get"},
        {"operationPath": "api#/paths/~1hives~1{hiveId}"},
    ],
)
def test_ways_to_name_an_operation(naming):
    tool, _ = bound({"stepId": "get", "parameters": get(1)["parameters"], **naming})
    assert [step.name for step in tool.metadata.workflow.steps] == ["getHive"]


def test_an_input_that_a_step_cannot_do_without_is_required():
    inputs = record(**{"hive-id": "integer", "name": "string"})
    tool, _ = bound(get("$inputs.hive-id"), add({"name": "$inputs.name"}), inputs=inputs)
    assert (tool.parameters["required"], tool.effect) == (["hive-id"], "write")
    assert arguments(tool) == [{"hiveId": "$hive_id$"}, {"name": "$name$"}]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (
            add('{"name": "Hive {$inputs.n} for $5", "site": {"x": {$inputs.n}}}'),
            {"name": r"Hive $n$ for \$5", "site": {"x": "$n$"}},
        ),
        (add("name={$inputs.n}", contentType="application/x-www-form-urlencoded"), {"name": "$n$"}),
        (
            add({"name": "$list$"}, replacements=[{"target": "/site/x", "value": "$inputs.n#/a"}]),
            {"name": r"\$list\$", "site": {"x": "$n.a$"}},
        ),
    ],
)
def test_payloads(step, expected):
    assert arguments(bound(step, inputs=record(n={}))[0]) == [expected]


def test_a_workflow_that_is_called_or_depended_on_is_written_out():
    inner = {
        "workflowId": "inner",
        "steps": [get("$inputs.which", outputs={"name": "$response.body#/name"})],
        "outputs": {"name": "$steps.get.outputs.name"},
    }
    first = {"workflowId": "first", "steps": [LIST], "outputs": {"id": "$steps.list.outputs.id"}}
    call = {"stepId": "call", "workflowId": "inner", "parameters": [{"reference": "$components.parameters.which"}]}
    components = {"parameters": {"which": {"name": "which", "value": "$workflows.first.outputs.id"}}}
    tool, warnings = bound(
        call,
        add({"name": "$steps.call.outputs.name"}),
        dependsOn=["first"],
        others=[inner, first],
        components=components,
    )
    assert (arguments(tool), warnings) == ([{}, {"hiveId": "$list[0].id$"}, {"name": "$get.name$"}], [])


def test_a_called_workflow_gets_the_shared_parameters_and_needs_its_required_inputs():
    search = LIST | {"parameters": [{"name": "q", "in": "query", "value": "$inputs.q"}]}
    inner = {"workflowId": "inner", "inputs": record(q="string") | {"required": ["q"]}, "steps": [search]}
    call = {"stepId": "call", "workflowId": "inner"}
    shared = [{"name": "q", "value": "$inputs.text"}]
    tool, warnings = bound(call, others=[inner], parameters=shared, inputs=record(text="string"))
    assert (arguments(tool), tool.required, warnings) == ([{"q": "$text$"}], ["text"], [])
    assert bound(call, others=[inner])[1] == [("broken_workflow", "Step call: inner needs the input `q`.")]


@pytest.mark.parametrize(
    ("steps", "fault"),
    [
        ([{"stepId": "a", "operationId": "gone"}], "Step a: the API has no operation gone."),
        ([get("$steps.later.outputs.id")], "Step get: $steps.later.outputs.id is not the output of an earlier step."),
        ([LIST, get("$steps.list.outputs.other")], "names an output that is not defined"),
        ([LIST, get("$steps.list.outputs.all")], "`hiveId` takes one value, and the whole result of list is an array"),
        ([LIST, get("$steps.list.outputs.all[*].id")], "is not a path to one value"),
        (
            [LIST | {"outputs": {"id": "$response.header.Id"}}, get("$steps.list.outputs.id")],
            "$response.header.Id is not",
        ),
        ([get("$input.id")], "$input is no expression, but $inputs is"),
        ([get(1, name="other")], "has no path parameter `other`"),
        ([{"stepId": "a", "operationId": "getHive"}], "needs `hiveId`"),
        ([add({"colour": "red"})], "has no member `colour`"),
        ([add("{not json")], "not valid JSON"),
        ([get(1, successCriteria=[{"condition": "$statusCode == 404"}])], "`$statusCode == 404` cannot be checked"),
        ([get(1, successCriteria=[{"condition": "/a", "type": "xpath"}])], "`/a` cannot be checked"),
        ([get(1, onSuccess=[{"name": "done", "type": "end"}]), LIST], "the end action 'done' changes the order"),
        ([get(1, onSuccess=[{"name": "again", "type": "goto", "stepId": "get"}])], "the goto action 'again'"),
        ([{"stepId": "a", "workflowId": "flow"}], "flow calls itself"),
        ([LIST, LIST], "the same `stepId`"),
        ([LIST] * 201, "limit of 200 steps"),
    ],
)
def test_what_would_change_the_outcome_is_a_fault_with_its_place(steps, fault):
    tool, warnings = bound(*steps)
    assert fault in tool.metadata.workflow.problems[0]
    assert ("broken_workflow", tool.metadata.workflow.problems[0]) in warnings


def test_what_is_only_left_undone_is_named_and_no_credential_is_stored():
    retry = [{"name": "again", "type": "retry", "retryAfter": 1}]
    listing = LIST | {"onFailure": retry, "parameters": [{"name": "X-Api-Key", "in": "header", "value": "LEAK-1"}]}
    tool, warnings = bound(listing, add({"password": "LEAK-2"}), outputs={"code": "$statusCode"})
    assert tool.metadata.workflow.problems == []
    assert [message.split(":")[0] for _, message in warnings] == [
        "Step list",
        "Step list",
        "Step add",
        "Output code is left out",
    ]
    assert tool.parameters["required"] == ["password"]
    assert "LEAK" not in tool.model_dump_json()


def test_a_status_is_named_only_where_the_api_has_several():
    criteria = {"successCriteria": [{"condition": "$statusCode == 200"}]}
    assert bound(LIST | criteria)[1] == []
    assert bound({"stepId": "smoke", "operationId": "smoke"} | criteria)[1] == [
        ("unsupported", "Step smoke: the status 202 passes too: a plan takes any 2xx for success.")
    ]


def test_workflows_that_double_a_value_at_each_level_are_refused():
    def level(number):
        wide = [{"name": "v", "value": ["$inputs.v"] * 30}]
        return {
            "workflowId": f"w{number}",
            "steps": [{"stepId": "s", "workflowId": f"w{number + 1}", "parameters": wide}],
        }

    last = {"workflowId": "w7", "steps": [add({"name": "$inputs.v"})]}
    start = {"stepId": "s", "workflowId": "w0", "parameters": [{"name": "v", "value": 1}]}
    tool, _ = bound(start, others=[*map(level, range(7)), last][::-1])
    assert "limit of 100,000 values" in tool.metadata.workflow.problems[0]


def test_a_document_is_inspected_with_the_api_beside_it():
    (report,) = inspect(ROOT / "examples" / "shop.arazzo.yaml", validate=False)
    assert (report.source, report.tools, report.issues) == ("shop-workflows", 1, [])
    with pytest.raises(SourceError, match="without `workflows`"):
        inspect({"arazzo": "1.0.0", "sourceDescriptions": [{}]})


KEYS = """stepId operationId operationPath workflowId parameters name in value requestBody payload replacements target
outputs successCriteria condition onSuccess reference x-toolpath-select type context""".split()
WORDS = [
    "addHive",
    "getHive",
    "flow",
    "path",
    "hiveId",
    "/a/0",
    "$inputs.a#/b",
    "$inputs.",
    "$steps.list.outputs.id",
    "{$url}",
]
ANY = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
)


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(KEYS), ANY, max_size=4), ANY)
def test_a_misshapen_step_runs_or_is_named(step, inputs):
    tool, warnings = bound(LIST, {"stepId": "odd", "operationId": "addHive"} | step, inputs=inputs)
    assert len(tool.metadata.workflow.steps) == 2 or "broken_workflow" in dict(warnings)


def selector(path, kind="jsonpath"):
    return {"context": "$steps.list.outputs.all", "selector": path, "type": kind}


@pytest.mark.parametrize(
    "value",
    [
        selector("$[0].id"),
        selector("$[0]['id']", {"type": "jsonpath", "version": "rfc9535"}),
        selector("/0/id", "jsonpointer"),
    ],
)
def test_a_selector_of_one_value_is_a_reference(value):
    tool, warnings = bound(LIST, get(value), add({"site": {"x": value}}), outputs={"id": value})
    assert (arguments(tool)[1:], warnings) == ([{"hiveId": "$list[0].id$"}, {"site": {"x": "$list[0].id$"}}], [])
    assert tool.metadata.workflow.outputs == {"id": "$list[0].id$"}


def test_a_step_runs_after_those_that_it_depends_on():
    tool, warnings = bound(get("$steps.list.outputs.id", dependsOn=["list"]), add({}), LIST)
    assert ([step.label for step in tool.metadata.workflow.steps], warnings) == (["add", "list", "get"], [])


@pytest.mark.parametrize(
    "step",
    [
        get(selector("$[?@.name == 'North'].id")),
        get(selector("$[*].id")),
        get(selector("/hive/id", "xpath")),
        get(1, dependsOn=["get"]),
        get(1, dependsOn=["$workflows.other.steps.list"]),
        add({}, replacements=[{"target": "/name", "targetSelectorType": "xpath", "value": "North"}]),
    ],
)
def test_what_a_plan_cannot_do_of_version_1_1_is_a_fault(step):
    tool, warnings = bound(LIST, step)
    assert (len(tool.metadata.workflow.faults), warnings[0][0]) == (1, "broken_workflow")


def test_a_replacement_reaches_into_a_list_and_needs_its_place():
    def replaced(target):
        return bound(add({"site": {"a/b": [1, 2]}}, replacements=[{"target": target, "value": 9}]))[0]

    assert arguments(replaced("/site/a~1b/1")) == [{"site": {"a/b": [1, 9]}}]
    for target in ("/site/a~1b/2", "site"):
        assert "has no place" in replaced(target).metadata.workflow.faults[0]
