"""A write waits for the finds after it, and rests on no field that its list never shows."""

import copy

import pytest
import yaml

from helpers import array, operation, parameter, record, spec
from toolpath import RunError

NOTE = record(
    "Note",
    id="integer",
    name="string",
    folder_id="integer",
    rank={"type": "number", "default": 2.5},
    tags=array("string"),
    due={"type": ["string", "null"]},
    owner={"type": ["string", "null"]},
)
FOLDER = record("Folder", id="integer", name="string")
PEN = record("Pen", id="integer", name="string")
KEY = [parameter("id", "path", "integer")]
PATHS = {
    "/notes": {
        "get": operation("listNotes", returns=array(NOTE)),
        "post": operation("createNote", returns=NOTE, body=record(name="string")),
    },
    "/notes/{id}": {
        "patch": operation("updateNote", parameters=KEY, body=record(name="string")),
        "delete": operation("deleteNote", parameters=KEY),
    },
    "/notes/{id}/restore": {"post": operation("restoreNote", parameters=KEY)},
    "/folders": {
        "get": operation("listFolders", returns=array(FOLDER)),
        "post": operation("createFolder", returns=FOLDER, body=record(name="string")),
    },
    "/folders/{id}/import": {"post": operation("runImport", parameters=KEY, returns=FOLDER)},
    "/folders/{id}": {"delete": operation("deleteFolder", parameters=KEY)},
    "/pens": {
        "get": operation("listPens", returns=array(PEN)),
        "post": operation("createPen", returns=PEN, body=record(name="string")),
    },
    "/login": {"post": operation("logIn")},
    "/share": {"post": operation("share", body=record(notes=array("integer") | {"maxItems": 2}, n=array("integer")))},
}
MAP = "tools: {share: {parameters: {notes: {is: note.id}}}}"
NOTES = [
    {"id": 1, "name": "a", "tags": ["keep", "old"]},
    {"id": 2, "name": "b", "tags": ["old"]},
    {"id": 3, "name": "b", "tags": []},
]


@pytest.fixture(scope="module")
def desk(new_catalog):
    catalog = new_catalog(spec(PATHS, title="Desk"))
    catalog.apply_map({"desk": yaml.safe_load(MAP)})
    return catalog


class Server:
    def __init__(self, notes=NOTES, hidden=()):
        self.notes, self.hidden, self.written = copy.deepcopy(notes), hidden, []

    def __call__(self, tool, given):
        if tool.name == "listNotes":
            return [dict(each) for each in self.notes if each["id"] not in self.hidden]
        if tool.name == "listFolders":
            return [{"id": 2}]
        self.written.append([*given.values()])
        match tool.name:
            case "createNote":
                self.notes.append({"id": 9, **given})
            case "updateNote":
                self.notes[given["id"] - 1] |= given
            case "deleteNote":
                self.hidden = (*self.hidden, given["id"])
            case "restoreNote" | "logIn" | "runImport":
                self.hidden = ()
        return {}


def call(tool, **arguments):
    return {"name": tool, "arguments": arguments}


def note(name=None, **keys):
    return {"find": "note", **({"name": name} if name else {}), **keys}


def delete(name=None, **keys):
    return call("deleteNote", id=note(name, **keys))


@pytest.mark.parametrize(
    "first",
    [delete("a"), call("deleteNote", id=1), call("updateNote", id=1, name="x"), call("createFolder", name="x")],
    ids=str,
)
def test_a_later_find_that_fails_stops_the_run_before_its_first_write(desk, first):
    server = Server()
    end = desk.run([first, delete("c")], server, approve=True).finish()
    assert (end.code, end.tool, server.written) == ("no_match", "deleteNote", [])


@pytest.mark.parametrize(
    ("first", "later", "key"),
    [
        (call("createNote", name="new"), note("new"), 9),
        (call("createNote", name="new"), note(where={"id": {"gt": 5}}), 9),
        (call("updateNote", id=2, name="new"), note("new"), 2),
        (call("restoreNote", id=1), note("a"), 1),
        (call("logIn"), note("a"), 1),
        (call("runImport", id=1), note("a"), 1),
        (delete("b", sort="id", take=1), note("b"), 3),
        (delete(sort="id", take=1), note(sort="id", take=1), 3),
    ],
    ids=str,
)
def test_a_find_sees_the_writes_before_it(desk, first, later, key):
    server = Server(hidden=[1])
    end = desk.run([first, call("deleteNote", id=later)], server, approve=True).finish()
    assert (end.type, server.written[1:]) == ("plan_completed", [[key]])


def test_the_early_reads_do_not_use_up_the_limit_on_requests(desk):
    end = desk.run([call("deleteNote", id=2), delete("a")], Server(), approve=True, max_requests=3).finish()
    assert end.type == "plan_completed"


@pytest.mark.parametrize("folder", [note("a", get="folder_id"), {"find": "folder", "of": note("a")}], ids=str)
def test_a_foreign_key_is_reported_as_the_row_that_it_refers_to(desk, folder):
    server = Server([{"id": 1, "name": "a", "folder_id": 2}])
    assert desk.run([call("deleteFolder", id=folder)], server, approve=True).finish().touched == ["folder 2"]


def test_a_row_that_omits_a_field_has_its_default_everywhere(desk):
    server = Server([{"id": 1, "rank": 1}, {"id": 2}, {"id": 3, "rank": 2}])
    assert desk.query(note(where={"rank": {"gt": 2}}, get="rank"), server) == [{"rank": 2.5}]
    assert desk.query(note(), server, sql="SELECT sum(rank) AS n FROM note") == [{"n": 5.5}]
    desk.run([delete(sort="-rank", take=1)], server, approve=True).finish()
    assert server.written == [[2]]


def test_no_match_says_when_the_name_is_a_key(desk):
    assert "give it as `id`" in desk.run([delete("2")], Server(), approve=True).finish().message


def test_a_later_list_that_is_too_long_stops_the_run_before_its_first_write(desk):
    calls = [call("createPen", name="x"), call("share", notes=note(take="all"))]
    assert (desk.run(calls, server := Server(), approve=True).finish().code, server.written) == ("too_many_items", [])


@pytest.mark.parametrize(("gone", "written"), [(1, [[1], [3]]), (2, [[2], [3]]), (3, [[3]])])
def test_a_choice_is_made_before_the_first_write_and_keeps_to_its_row(desk, gone, written):
    run = desk.run([call("deleteNote", id=gone), delete("b")], server := Server(), approve=True)
    assert (run.finish().labels, server.written) == (["b (2), tags old", "b (3), tags empty"], [])
    run.resume(1).finish()
    assert server.written == written


@pytest.mark.parametrize("where", [{"due": None}, {"due": [None, "x"]}, {"tags": {"count": 0}}], ids=str)
@pytest.mark.parametrize("answer", [True, False])
def test_a_write_asks_before_it_takes_a_field_that_no_row_shows_for_empty(desk, where, answer):
    run = desk.run([delete(where=where, take="all")], server := Server([{"id": 1}, {"id": 2}]), approve=True)
    assert run.finish().message.startswith("No row of listNotes shows")
    assert server.written == []
    run.resume(answer).finish()
    assert server.written == [[1], [2]] * answer


def test_one_row_that_shows_a_field_is_evidence_for_the_others(desk):
    server = Server([{"id": 1, "due": "today"}, {"id": 2}])
    desk.run([delete(where={"due": None}, take="all")], server, approve=True).finish()
    assert server.written == [[2]]


def test_a_read_takes_such_a_field_for_empty_unless_the_server_writes_its_nulls(desk):
    undue = note(where={"due": None}, get="id")
    assert desk.query(undue, Server([{"id": 1}])) == [{"id": 1}]
    with pytest.raises(RunError, match="No row of listNotes shows due"):
        desk.query(undue, Server([{"id": 1, "owner": None}]))


@pytest.mark.parametrize(("notes", "is_noted"), [(NOTES, True), (NOTES[1:], False)])
def test_a_write_says_how_it_read_ne_where_a_list_has_the_value_among_others(desk, notes, is_noted):
    run = desk.run([delete(where={"tags": {"ne": "keep"}}, take="all")], server := Server(notes))
    assert ("no member equals it" in run.finish().message) == is_noted
    assert (bool(run.resume(True).finish().notes), server.written) == (is_noted, [[2], [3]])


@pytest.mark.parametrize(
    ("arguments", "written"),
    [
        ({"notes": [note("b", take="all"), note(id=2)]}, [[[2, 3]]]),
        ({"notes": [note("a"), note("a")]}, [[[1, 1]]]),
        ({"n": [note("b", take="all", get="id"), 2]}, [[[2, 3, 2]]]),
        ({"notes": note(take="all")}, []),
    ],
    ids=str,
)
def test_found_keys_fill_a_list_once_each_and_within_its_limit(desk, arguments, written):
    end = desk.run([call("share", **arguments)], server := Server(), approve=True).finish()
    assert server.written == written
    assert written or end.code == "too_many_items"
