"""Lists that leave rows or fields out unless they are asked otherwise."""

import pytest

from apis import api, inferred
from helpers import array, operation, parameter, record, spec

FILE = record("File", id="string", name="string", content="string", token="string", bytes="integer")


def tenanted(nouns, parent="project", is_made_under_it=True, **described):
    owner = record(parent.title(), id="string", name="string")
    operations = {f"GET /{parent}s": {"returns": array(owner)}, f"GET /{parent}s/{{id}}": {"returns": owner}}
    for noun in nouns:
        row = record(noun.title(), id="string", name="string", **{f"{parent}_id": "string"})
        body = record(name="string", **{f"{parent}_id": "string"}) | {"required": [f"{parent}_id"] * is_made_under_it}
        operations[f"GET /{noun}s"] = {"returns": array(row), "parameters": [parameter(f"{parent}_id", **described)]}
        operations[f"GET /{noun}s/{{id}}"] = {"returns": row}
        operations[f"POST /{noun}s"] = {"returns": row, "body": body}
    found = api(operations)
    return found.facts("GET /models").parameters[f"{parent}_id"].required, found.entities["model"].belongs_to


THREE = ["model", "pipeline", "artifact"]


def test_a_tenant_that_partitions_the_api_is_scanned_one_by_one():
    assert tenanted(THREE) == (True, ["project"])
    assert tenanted(["model"], description="Defaults to the current project.") == (True, ["project"])
    assert tenanted(["model"], parent="calendar", default="primary") == (True, ["calendar"])


@pytest.mark.parametrize(
    "options",
    [
        {"nouns": ["model"]},
        {"parent": "customer"},
        {"is_made_under_it": False},
        {"description": "Only the rows of this project."},
    ],
)
def test_any_other_optional_key_is_a_plain_filter(options):
    assert tenanted(**{"nouns": THREE} | options)[0] is None


def files(*parameters, path="/files", **parts):
    found = api(
        {
            "GET /files/{id}": {"returns": FILE},
            f"GET {path}": {"returns": array(FILE), "parameters": [*parameters], **parts},
        }
    )
    return found.facts(f"GET {path}")


@pytest.mark.parametrize(
    ("name", "default", "sent"),
    [
        ("hydrate", False, True),
        ("include_details", None, True),
        ("with_content", None, True),
        ("briefRepresentation", True, False),
        ("hydrate", True, None),
        ("compact", False, None),
        ("include_token", False, None),
        ("with_weather", False, None),
    ],
)
def test_a_flag_that_fills_in_fields_is_sent(name, default, sent):
    (returns,) = files(parameter(name, kind="boolean", default=default)).returns
    assert returns.given == (None if sent is None else {name: sent})


@pytest.mark.parametrize(
    ("description", "default", "widest"),
    [
        ("A comma-separated list of any combination of `own`, `shared`", None, "own,shared"),
        ("Comma-separated. One or more of: own, shared, or linked", "own", "own,shared,linked"),
        ("Filter by a comma-separated list of any of own, shared", None, None),
    ],
)
def test_kinds_that_can_be_combined_are_all_asked_for(description, default, widest):
    assert files(parameter("types", description=description, default=default)).parameters["types"].widest == widest


@pytest.mark.parametrize(
    ("criterion", "covers"),
    [
        (parameter("lat", kind="number"), "some"),
        (parameter("criteria", kind="object", required=True, additionalProperties=True), "some"),
        (parameter("owner"), "all"),
    ],
)
def test_a_search_with_no_criterion_is_not_taken_to_list_everything(criterion, covers):
    assert files(criterion, path="/files/search").returns[0].covers == covers


REFERENCE = {"$ref": "#/components/schemas/Folder"}


@pytest.mark.parametrize(
    ("members", "description", "name"),
    [
        ({"children": array(REFERENCE)}, "", "roots"),
        ({"subFolders": array(REFERENCE)}, "", "roots"),
        ({"parent_id": "string"}, "Returns the folders directly under the root.", "roots"),
        ({"parent_id": "string"}, "", None),
        ({"children": array("string")}, "", None),
    ],
)
def test_the_list_of_a_tree_may_hold_only_its_roots(members, description, name):
    paths = {
        "/folders": {"get": operation("listFolders", "List folders", array(REFERENCE), description=description)},
        "/folders/{id}": {"get": operation("getFolder", "Get a folder", REFERENCE, [parameter("id", "path")])},
    }
    schemas = {"Folder": record(id="string", name="string", **members)}
    found = inferred(spec(paths) | {"components": {"schemas": schemas}})
    assert found.facts("GET /folders").returns[0].as_ == name


def test_the_callers_list_stays_the_plain_one_where_all_lists_are_the_callers():
    folder = record("Folder", id="string", name="string")
    found = api(
        {
            "GET /me/folders": {"returns": array(folder)},
            "GET /me/folders/{id}/files": {"returns": array(FILE)},
            "GET /me/files": {"returns": array(FILE)},
        }
    )
    assert found.returns("GET /me/files") == ["file [] all"]


@pytest.mark.parametrize(
    ("name", "schema", "widest"),
    [
        ("recursive", {"kind": "boolean"}, True),
        ("mine", {"kind": "boolean", "default": True}, False),
        ("includeDrafts", {"enum": ["yes", "no"], "default": "no"}, "yes"),
        ("completed", {"kind": "integer", "enum": [0, 1], "default": 0}, [0, 1]),
        ("period", {"enum": ["week", "all_time"], "default": "week"}, "all_time"),
        ("affiliation", {"default": "owner", "description": "Comma-separated: owner, guest"}, "owner,guest"),
        ("min_bytes", {"kind": "integer", "default": 3}, 0),
    ],
)
def test_a_default_that_narrows_a_list_is_lifted(name, schema, widest):
    assert files(parameter(name, **schema)).parameters[name].widest == widest


def test_a_list_that_nothing_widens_is_not_the_plain_one():
    assert files(parameter("days", kind="integer", default=7)).returns[0].covers == "some"
    assert files(parameter("exclude", default="expired")).returns[0].covers == "some"
    assert files(description="Archived files are not included.").returns[0].covers == "some"
    flag = parameter("include_archived", kind="boolean")
    assert files(flag, description="Archived files are not included.").returns[0].covers == "all"


def test_the_full_view_is_asked_for():
    assert files(parameter("view", enum=["VIEW_BASIC", "VIEW_FULL"])).returns[0].given == {"view": "VIEW_FULL"}


def test_what_a_parent_takes_by_key_does_not_belong_to_it():
    found = api(
        {
            "GET /files/{id}": {"returns": FILE},
            "GET /albums/{id}/files": {"returns": array(FILE)},
            "POST /albums/{id}/files": {"body": record(uris=array("string"))},
        }
    )
    assert found.entities["file"].belongs_to is None


@pytest.mark.parametrize(
    ("name", "description", "selects"),
    [
        ("$select", "", True),
        ("fields", "Comma-separated fields to return. Default: id,name", True),
        ("fields", "Which fields to include in a partial response.", None),
    ],
)
def test_fields_are_selected_only_where_the_syntax_is_sure(name, description, selects):
    assert getattr(files(parameter(name, description=description)).parameters.get(name), "selects", None) == selects


def test_a_key_is_unique_within_a_tenant_that_every_tool_takes():
    calendar = [parameter("calendar_id", default="primary")]
    found = api(
        {
            "GET /calendars": {"returns": array(record("Calendar", id="string", name="string"))},
            "GET /events": {"returns": array(record("Event", id="string", title="string")), "parameters": calendar},
            "DELETE /events/{id}": {"parameters": calendar},
        }
    )
    assert found.entities["event"].within == ["calendar"]


@pytest.mark.parametrize(
    ("description", "root"),
    [('The root folder has the alias "root".', "root"), ("Use `0` for the root.", "0"), ("A folder's ID.", None)],
)
def test_a_tree_is_walked_from_the_root_that_the_document_names(description, root):
    folder = record("Folder", id="string", name="string")
    listing = {"returns": array(folder), "parameters": [parameter("parent_folder_id", description=description)]}
    facts = api({"GET /folders/{id}": {"returns": folder}, "GET /folders": listing}).facts("GET /folders")
    assert (facts.parameters["parent_folder_id"].value, facts.parameters["parent_folder_id"].required) == (
        root,
        bool(root) or None,
    )
