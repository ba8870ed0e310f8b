"""Rows that no single list holds: a tree that is walked from its root, and a list in several parts."""

import pytest
import yaml

from goals import call, find
from helpers import array, operation, parameter, record, spec
from toolpath import FindError

ENTRY, NAMED = record(id="string", type="string", name="string"), record(id="string", name="string")
FOLDER = parameter("folder", "path")
PATHS = {
    "/folders/{folder}/items": {"get": operation("ls", returns=array(ENTRY), parameters=[FOLDER, parameter("q")])},
    "/folders/{folder}/links": {"get": operation("links", returns=array(NAMED), parameters=[FOLDER])},
    "/folders/{folder}/files/{file}": {"delete": operation("rm", parameters=[FOLDER, parameter("file", "path")])},
    "/people": {"get": operation("people", returns=record(online=array(NAMED), away=array(NAMED)))},
    "/rooms": {"get": operation("rooms", returns=array(NAMED), parameters=[parameter("kind")])},
}
MAP = """
parameters: {folder: {is: folder.id}, file: {is: file.id}}
entities:
  folder: {key: id, name: name}
  file: {key: id, name: name, within: folder}
  link: {key: id, name: name}
  person: {key: id, name: name}
  room: {key: id, name: name}
tools:
  ls:
    returns:
    - {entity: folder, at: "[]", covers: all, when: {type: folder}}
    - {entity: file, at: "[]", covers: all, when: {type: file}}
    parameters: {folder: {value: root}, q: {searches: [name]}}
  links: {returns: [{entity: link, at: "[]", covers: all}], parameters: {folder: {value: root}}}
  people: {returns: [{entity: person, at: "online[]", covers: all}, {entity: person, at: "away[]", covers: all}]}
  rooms:
    returns:
    - {entity: room, at: "[]", covers: all, given: {kind: open}}
    - {entity: room, at: "[]", covers: all, given: {kind: private}}
"""
TREE = {
    "root": [("a", "folder", "Work"), ("1", "file", "notes")],
    "a": [("b", "folder", "Old"), ("1", "file", "plan")],
    "b": [("2", "file", "notes")],
}


@pytest.fixture(scope="module")
def drive(new_catalog):
    catalog = new_catalog(spec(PATHS, title="Drive"))
    catalog.apply_map({"drive": yaml.safe_load(MAP)})
    return catalog


def server(tool, given):
    if tool.name == "people":
        return {"online": [{"id": "1", "name": "Ada"}], "away": [{"id": "2", "name": "Bob"}]}
    if tool.name == "rooms":
        return [{"id": given["kind"], "name": "Lobby"}]
    rows = [dict(zip(("id", "type", "name"), each, strict=True)) for each in TREE[given["folder"]]]
    return [each for each in rows if given.get("q", "") in each["name"]]


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ({"file": find("file", "notes", take="all")}, [["root", "1"], ["b", "2"]]),
        ({"file": find("file", of=find("folder", "Old"))}, [["b", "2"]]),
        ({"folder": "a", "file": find("file")}, [["a", "1"]]),
    ],
)
def test_a_file_is_found_at_any_depth_and_written_in_its_own_folder(drive, arguments, wanted):
    sent = []

    def executor(tool, given):
        return server(tool, given) if tool.effect == "read" else sent.append([given["folder"], given["file"]])

    assert drive.run([call("rm", **arguments)], executor, approve=True).finish().type == "plan_completed"
    assert sent == wanted


@pytest.mark.parametrize(
    ("entity", "ids"),
    [("folder", ["a", "b"]), ("file", ["1", "1", "2"]), ("person", ["1", "2"]), ("room", ["open", "private"])],
)
def test_a_query_has_every_row(drive, entity, ids):
    assert sorted(row["id"] for row in drive.query(find(entity), server)) == ids


def test_the_roots_list_is_not_taken_for_all_where_it_cannot_be_walked(drive):
    with pytest.raises(FindError, match="lists the link rows of one folder"):
        drive.query(find("link"), server)
