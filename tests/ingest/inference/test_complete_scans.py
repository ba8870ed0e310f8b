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
        ("deep", {"kind": "boolean", "default": False, "description": "Also list files below"}, [False, True]),
        ("clean", {"kind": "boolean", "default": True, "description": "Only those with no virus"}, [False, True]),
        ("review_state", {"enum": ["due", "seen"], "default": "due"}, ["due", "seen"]),
        ("filter[trashed]", {"enum": ["with", "only"]}, "with"),
        ("query", {"default": "is:unresolved"}, ""),
        ("min_bytes", {"kind": "integer", "enum": [1, 2, 3], "default": 2}, 1),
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
    assert files(parameter("lookback", default="24h")).returns[0].covers == "some"


@pytest.mark.parametrize(
    ("name", "schema", "required"),
    [
        ("days", {"kind": "integer", "default": 7}, True),
        ("depth", {"kind": "integer", "default": 1, "description": "How many levels to descend"}, True),
        ("folder", {"default": "inbox"}, True),
        ("theme", {"default": "light"}, None),
        ("precision", {"kind": "integer", "default": 2, "description": "Decimal places"}, None),
        ("range", {"default": "7d", "description": "The time range"}, True),
        ("cluster", {"description": "If you do not specify one, the default cluster is assumed."}, True),
        ("content", {"description": "Defaults to that of the last upload"}, True),
        ("content", {"description": "If omitted, all files are listed."}, None),
        ("depth", {"kind": "integer", "default": 2, "description": "How deep to populate relations"}, None),
        ("radius", {"kind": "integer", "default": 25, "description": "Miles around `near`"}, None),
        ("timeout", {"kind": "integer", "default": 30}, None),
        ("locale", {"default": "en"}, None),
        ("validation", {"default": "strict", "description": "How to validate the query"}, None),
    ],
)
def test_a_default_that_may_hide_rows_makes_its_parameter_required(name, schema, required):
    facts = files(parameter(name, **schema), parameter("near")).parameters.get(name)
    assert (facts and facts.required) is required


@pytest.mark.parametrize(
    ("field", "schema", "is_pushed"),
    [
        ({"type": "number"}, {"kind": "number"}, True),
        ({"type": "number"}, {"kind": "integer"}, False),
        ({"type": "integer"}, {"kind": "integer", "description": "In cents"}, False),
        ({"type": "integer"}, {"kind": "integer", "description": "The upper bound (USD)"}, False),
        ({"type": "integer", "description": "The fee in cents"}, {"kind": "integer", "description": "In cents"}, True),
    ],
)
def test_a_filter_in_another_unit_than_its_field_is_not_pushed_down(field, schema, is_pushed):
    listing = {"returns": array(record("Fee", id="string", amount=field))}
    found = api({"GET /fees": listing | {"parameters": [parameter("max_amount", **schema)]}})
    assert ("max_amount" in found.facts("GET /fees").parameters) is is_pushed


def test_a_flag_that_a_row_omits_has_its_default():
    row = record("Fee", id="string", waived={"type": "boolean", "default": False})
    assert api({"GET /fees": {"returns": array(row)}}).entities["fee"].fields["waived"].default is False


def integers(*names, **schema):
    return [parameter(name, kind="integer", **schema) for name in names]


ROWS = array(record("Toot", id="integer", text="string", year="integer"))


@pytest.mark.parametrize(
    ("parameters", "returns", "paging"),
    [
        (integers("since", "per_page"), ROWS, {"by": "cursor", "parameter": "since", "next": "[].id"}),
        (integers("max_id", "since_id", "limit"), ROWS, {"by": "cursor", "parameter": "max_id", "next": "[].id"}),
        ([*integers("x_a_offset"), *integers("x_a_limit", description="Rows per page")], ROWS, {"by": "offset"}),
        (integers("_start", "_end"), ROWS, {"by": "offset", "parameter": "_start"}),
        (
            integers("menge", default=20) + integers("seite", default=1),
            ROWS,
            {"parameter": "seite", "size": "menge"},
        ),
        (integers("seite", "menge"), record(daten=ROWS, gesamt="integer"), {"by": "none", "total": "gesamt"}),
        (integers("year", "zip"), record(daten=ROWS, gesamt="integer"), {"by": "none", "total": None}),
    ],
)
def test_paging_with_unknown_names_is_told_by_its_structure(parameters, returns, paging):
    found = api({"GET /toots": {"returns": returns, "parameters": parameters}}).facts("GET /toots").paging
    assert {key: getattr(found, key) for key in paging} == paging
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


@pytest.mark.parametrize(
    ("description", "covers"),
    [
        ("If you don't provide any filters, it will show only files of the latest release.", "some"),
        ("By default, it returns only the main fields.", "all"),
    ],
)
def test_a_described_default_filter_that_no_parameter_lifts_is_a_doubt(description, covers):
    assert files(description=description).returns[0].covers == covers


@pytest.mark.parametrize(("description", "given"), [("Also return these", {"expand": ["bytes"]}), ("Expand", None)])
def test_extra_fields_are_asked_for_but_never_secrets(description, given):
    choices = {"type": "string", "enum": ["bytes", "token"]}
    assert files(parameter("expand", kind="array", items=choices, description=description)).returns[0].given == given


@pytest.mark.parametrize(
    ("cursor", "members", "place"),
    [
        (parameter("pageKey", description="A key of a page"), {"pageKey": "string"}, "pageKey"),
        (parameter("nextPage", description="From the response header `x-next-batch`"), {}, "header:x-next-batch"),
    ],
)
def test_a_cursor_is_found_by_its_parameters_name_or_description(cursor, members, place):
    found = api({"GET /files": {"returns": record(files=array(FILE), **members), "parameters": [cursor]}})
    assert found.facts("GET /files").paging.next == place


def test_a_read_by_optional_ids_is_no_list_beside_a_real_one():
    read = {"returns": array(FILE), "summary": "Read files", "body": record(fileId=array("string"))}
    found = api({"POST /list-files": {"returns": array(FILE), "summary": "List files"}, "POST /read-files": read})
    assert found.returns("POST /read-files") == ["file [] some"]


def test_a_list_under_part_of_a_rows_address_is_no_single_read():
    found = api({"GET /files/{drive_id}": {"returns": array(FILE)}, "GET /files/{drive_id}/{id}": {"returns": FILE}})
    assert found.facts("GET /files/{drive_id}").returns[0].covers == "all"
    assert "file.id" not in found.takes("GET /files/{drive_id}").values()


def test_a_pages_only_list_may_have_a_bookkeeping_name():
    found = api({"GET /files": {"returns": record(types=array(FILE), meta=record(page="integer"))}})
    assert found.returns("GET /files") == ["file types[] all"]


def test_an_operation_that_is_named_in_the_query_has_its_own_entity():
    licenses = array(record(id="string", name="string", url="string"))
    lists = {"files": array(FILE), "licenses": licenses}
    found = api({f"GET /rest?method={name}.list": {"returns": rows} for name, rows in lists.items()})
    assert found.returns("GET /rest?method=licenses.list") == ["license [] all"]
