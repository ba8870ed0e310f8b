"""How much of an entity each tool returns."""

import pytest

from apis import api, choice, inferred
from helpers import array, parameter, record

FILE = record("File", id="string", name="string", bytes="integer")
USER = record("User", id="string", email="string")
ONE = {"GET /files/{id}": {"returns": FILE}}


def listing(name, summary="List files", **parts):
    return api(ONE | {name: {"returns": array(FILE), "summary": summary, **parts}})


@pytest.mark.parametrize(
    ("path", "parts", "covers"),
    [
        ("/files", {}, "all"),
        ("/files/recent", {}, "all recent"),
        ("/recent-files", {}, "all recent"),
        ("/trash", {}, "all trash"),
        ("/files", {"summary": "List recently opened files"}, "all recent"),
        ("/files", {"summary": "List files that are shared"}, "all shared"),
        ("/files", {"summary": "List shared and private files"}, "all"),
        ("/files", {"description": "Returns only the latest 50."}, "some"),
        ("/files", {"description": "Files of the last 30 days."}, "some"),
        ("/files/search", {"parameters": [parameter("q", required=True)]}, "matches"),
        ("/files/search", {"parameters": [parameter("q")]}, "all"),
    ],
)
def test_a_list_covers_what_its_words_allow(path, parts, covers):
    found = listing(f"GET {path}", **parts)
    assert found.returns(f"GET {path}") == [f"file [] {covers}"]
    whole = [{"entity": "file", "at": "[]", "covers": "all"}]
    assert found.doubts().get((f"GET {path}",)) == (None if covers in ("all", "matches") else whole)


@pytest.mark.parametrize(
    ("path", "summary"),
    [("/me/files", "List"), ("/users/@me/files", "List"), ("/files/mine", "List"), ("/files", "List my files")],
)
def test_the_callers_own_list(path, summary):
    (alone,) = listing(f"GET {path}", summary).facts(f"GET {path}").returns
    assert (alone.covers, alone.own, alone.as_) == ("all", True, None)
    others = {"GET /teams/{id}/files": {"returns": array(FILE)}}
    found = api(ONE | others | {f"GET {path}": {"returns": array(FILE), "summary": summary}})
    assert found.returns(f"GET {path}") == ["file [] all mine"]


@pytest.mark.parametrize("path", ["/me", "/user", "/users/me", "/users/current", "/whoami"])
def test_the_signed_in_user(path):
    found = api({f"GET {path}": {"returns": USER}, "GET /users/{id}": {"returns": USER}})
    assert found.knowledge.map.me == "op0"


def test_a_role_names_its_list():
    lists = {f"GET /teams/{{id}}/{name}": {"returns": array(USER)} for name in ("users", "watchers")}
    found = api({"GET /users/{id}": {"returns": USER}} | lists)
    assert [found.returns(name) for name in lists] == [["user [] all"], ["user [] all watchers"]]


@pytest.mark.parametrize(
    ("parts", "order"),
    [({"description": "Newest first."}, "-created"), ({"summary": "List top files"}, "rank"), ({}, None)],
)
def test_the_rows_own_order(parts, order):
    assert listing("GET /files", **parts).facts("GET /files").returns[0].order == order


@pytest.mark.parametrize(
    ("beside", "description", "covers"),
    [({}, "", "all"), ({"comment_count": "integer"}, "", "some"), ({}, "The first three only.", "some")],
)
def test_a_list_inside_a_row_may_be_shortened(beside, description, covers):
    comments = array(record(id="string", text="string")) | {"description": description}
    found = api(
        {"GET /posts/{id}": {"returns": record(id="string", comments=comments, **beside)}, "DELETE /comments/{id}": {}}
    )
    assert found.returns("GET /posts/{id}") == ["post one", f"comment comments[] {covers}"]


@pytest.mark.parametrize(
    ("hit", "parameters", "key", "picked"),
    [
        (record(id="string"), [parameter("type", enum=["file", "user"])], "given", {"type": "user"}),
        (record(id="string", kind=choice("file", "user")), [], "when", {"kind": "user"}),
    ],
)
def test_a_search_lists_several_entities(hit, parameters, key, picked):
    search = {"returns": array(hit), "parameters": [parameter("q", required=True), *parameters]}
    found = api(ONE | {"GET /users/{id}": {"returns": USER}, "GET /search": search})
    assert found.returns("GET /search") == ["file [] matches", "user [] matches"]
    assert getattr(found.facts("GET /search").returns[1], key) == picked


def test_a_search_with_a_list_for_each_entity():
    result = record(users=record(items=array(USER)), files=record(items=array(FILE)))
    kinds = parameter("type", kind="array", required=True, items=choice("file", "user"))
    search = {"returns": result, "parameters": [parameter("q", required=True), kinds]}
    users, _ = api(ONE | {"GET /users/{id}": {"returns": USER}, "GET /search": search}).facts("GET /search").returns
    assert (users.entity, users.at, users.given, users.as_) == ("user", "users.items[]", {"type": ["user"]}, None)


def test_a_filter_by_type_does_not_change_what_is_listed():
    comments = {"returns": array(record(id="string")), "parameters": [parameter("type", enum=["file", "user"])]}
    found = api(ONE | {"GET /users/{id}": {"returns": USER}, "GET /comments": comments})
    assert found.returns("GET /comments") == ["comment [] all"]


def test_what_a_list_lacks_or_spells_otherwise():
    found = api(ONE | {"GET /files": {"returns": array(record(file_id="string", name="string"))}})
    (rows,) = found.facts("GET /files").returns
    assert (rows.fields, rows.lacks) == ({"id": "file_id"}, ["bytes"])


def test_a_list_with_no_schema_is_a_doubt():
    found = api(ONE | {"GET /files": {}})
    assert found.returns("GET /files") == []
    assert found.doubts() == {("GET /files",): [{"entity": "file", "at": "[]", "covers": "all"}]}


def test_a_read_that_takes_me_for_a_key():
    key = parameter("id", "path", description='The id of a user, or "me".')
    found = api({"GET /users/{id}": {"returns": USER, "parameters": [key]}})
    assert (found.knowledge.map.me, found.facts("GET /users/{id}").parameters["id"].value) == ("op0", "me")


def test_a_row_beside_much_about_the_call():
    reply = record(service="string", resource="string", operation="string", data=FILE)
    assert api({"GET /files/{id}": {"returns": reply}}).returns("GET /files/{id}") == ["file data one"]


def test_folders_among_files():
    files = array(record(id="string", name="string", type=choice("file", "folder")))
    found = api({"GET /files": {"returns": files}, "DELETE /files/{id}": {}, "DELETE /folders/{id}": {}})
    assert found.returns("GET /files") == ["file [] all", "folder [] all"]
    assert found.facts("GET /files").returns[1].when == {"type": "folder"}


def test_rows_with_no_id():
    found = api({"GET /sizes": {"returns": record(sizes=array(record(slug="string", memory="integer")))}})
    assert (found.returns("GET /sizes"), found.entities["size"].key) == (["size sizes[] all"], ["slug"])


def test_an_admins_list_serves_only_where_there_is_no_other():
    admins = {"GET /admin/files": {"returns": array(FILE)}}
    assert api(ONE | admins).returns("GET /admin/files") == ["file [] all"]
    found = api(ONE | admins | {"GET /files/search": {"returns": array(FILE), "parameters": [parameter("q")]}})
    assert found.returns("GET /admin/files") + found.returns("GET /files/search") == [
        "file [] all admin",
        "file [] all",
    ]


def test_values_that_only_a_description_lists():
    said = 'File state, Recognized values are open, closed and all. Defaults to "open"'
    found = listing("GET /files", parameters=[parameter("state", description=said)])
    assert (found.returns("GET /files"), found.facts("GET /files").parameters["state"].widest) == (
        ["file [] all"],
        "all",
    )


def test_a_list_inside_the_latest_row_is_not_the_whole_list():
    post = record("Post", id="string", title="string", tags=array(record("Tag", id="string", name="string")))
    found = api({"GET /posts/{id}": {"returns": post}, "GET /posts/latest": {"returns": post}, "DELETE /tags/{id}": {}})
    assert found.returns("GET /posts/{id}") == ["post one", "tag tags[] all"]
    assert found.returns("GET /posts/latest") == ["post one latest", "tag tags[] some"]


def test_a_list_inside_a_row_is_partial_where_the_summary_narrows_it():
    folder = record("Folder", id="string", files=array(FILE))
    found = api(ONE | {"GET /folders/{id}": {"returns": folder, "summary": "Get a folder with its last files"}})
    assert "file files[] some" in found.returns("GET /folders/{id}")


@pytest.mark.parametrize(("name", "covers"), [("history", "some"), ("trash", "all")])
def test_a_list_inside_a_row_is_in_doubt_beside_one_that_may_have_more(name, covers):
    folder = {"GET /folders/{id}": {"returns": record("Folder", id="string", files=array(FILE))}}
    found = api(ONE | folder | {f"GET /folders/{{id}}/{name}": {"returns": array(FILE)}})
    assert f"file files[] {covers}" in found.returns("GET /folders/{id}")


def test_an_opening_that_lists_nothing_narrows_no_list():
    assert listing("GET /files", description="Draft files are free.").returns("GET /files") == ["file [] all"]


def test_a_kind_with_no_list_of_its_own_is_found_among_others():
    entry = record("File", id="string", name="string", type=choice("file", "folder", "link"))
    found = api(
        {
            "GET /files": {"returns": array(entry)},
            "GET /files/{id}": {"returns": entry},
            "GET /folders/{id}": {"returns": record("Folder", id="string", name="string")},
        }
    )
    kinds = {each.entity: each.when for each in found.facts("GET /files").returns}
    assert kinds == {"file": {"type": ["file", "link"]}, "folder": {"type": "folder"}}


def test_a_list_inside_a_row_is_an_entity_if_a_tool_takes_its_ids():
    pipeline = record("Pipeline", id="string", stages=array(record(id="string", name="string")))
    found = api(
        {"GET /pipelines/{id}": {"returns": pipeline}, "POST /deals": {"body": record(pipeline_stage_id="string")}}
    )
    assert found.returns("GET /pipelines/{id}") == ["pipeline one", "stage stages[] all"]
    assert found.takes("POST /deals") == {"pipeline_stage_id": "stage.id"}


def test_a_nested_connection_whose_default_hides_rows_is_a_doubt(tmp_path):
    schema = tmp_path / "hives.graphql"
    schema.write_text("""
        type Query { hive(id: ID!): Hive }
        type Hive { id: ID!, frames(first: Int, after: String, activeOnly: Boolean = true): FrameConnection }
        type FrameConnection { nodes: [Frame], pageInfo: PageInfo }
        type PageInfo { hasNextPage: Boolean, endCursor: String }
        type Frame { id: ID!, name: String }
    """)
    found = inferred(schema)
    assert "frame frames.nodes[] some" in found.returns("hive")
    assert any("`activeOnly`" in each.reason for each in found.knowledge.doubts)


def test_a_list_inside_a_row_is_whole_beside_a_field_with_its_singular_name():
    option = record("Option", id="string", name="string")
    poll = record("Poll", id="string", name="string", option="string", options=array(option))
    found = api({"GET /polls/{id}": {"returns": poll}, "PUT /polls/{id}/options/{option_id}": {"returns": option}})
    assert "option options[] all" in found.returns("GET /polls/{id}")
