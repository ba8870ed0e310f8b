"""How a run reads trees and lists in parts, and which found values go into one call. No catalog is needed."""

import pytest

from helpers import array, operation, parameter, record, spec
from toolpath import Call, RunError, RunState
from toolpath.running.executor import Dispatcher
from toolpath.running.runner import Run, RunContext
from toolpath_ingest.model.map import Paging, Returns
from toolpath_ingest.readers.sources import ReadOptions, read_sources

LIST = operation("ls", "List files", record(items=array(record(id="string"))), [parameter("folder")])
MOVE = operation("move", "Move a file", None, body=record(file="string", to="string", folder="string"))
(SOURCE,) = read_sources(spec({"/files": {"get": LIST}, "/moves": {"post": MOVE}}), ReadOptions())
TOOLS = {tool.name: tool for tool in SOURCE.tools}
TOOLS["ls"].effect = "read"
TREE = {None: "AB", "A": "Cx", "B": "yA", "C": "zB"}  # a capital is a folder, and two of them are met twice


def tree(folder=None):
    return {"items": [{"id": each, "type": "folder" if each.isupper() else "file"} for each in TREE[folder]]}


def finish(reply, *calls, **limits):
    """Each call is its tool's name and its arguments. Their labels are `a`, `b` and so on."""
    steps = [Call(name=name, arguments=given, label=label) for (name, given), label in zip(calls, "abc", strict=False)]
    router = Dispatcher(lambda tool, given: given if tool.name == "move" else reply(**given))
    context = RunContext([TOOLS[each.name] for each in steps], router, True, False, lambda *_: None, lambda _: True)
    return Run(RunState(calls=steps, **limits), context).finish()


def moved(reply, selection, **limits):
    end = finish(reply, ("ls", {}), ("move", {"file": f"$a.items[?{selection}].id$"}), **limits)
    return [each["file"] for each in end.result] if end.type == "plan_completed" else end.code


WALK = 'walk folder=="id" | into type=="folder" | where type=="file"'


def test_a_tree_is_read_to_its_leaves_and_each_folder_once():
    files = f"$a.items[?{WALK} | take all]"
    end = finish(tree, ("ls", {}), ("move", {"file": f"{files}.id$", "folder": f"{files}.^folder$"}), max_requests=7)
    assert [each["folder"] + each["file"] for each in end.result] == ["Ax", "By", "Cz"]


@pytest.mark.parametrize("unit", ["rows", "pages", "requests"])
def test_a_tree_is_held_to_the_limits_of_one_list(unit):
    assert moved(tree, f"{WALK} | take 2", **{f"max_{unit}": 3}) == f"too_many_{unit}"


@pytest.mark.parametrize("held", [["items", "off"], ["items"], ["off"]], ids="+".join)
def test_a_list_in_parts_has_the_rows_of_each_part_that_is_there(held):
    assert moved(lambda: {part: [{"id": part}] for part in held}, 'with "off" | take all') == held


@pytest.mark.parametrize("tail", ["[?take all].id", ".id"])
def test_the_first_page_of_a_list_in_a_row_is_not_passed_on_as_the_whole(tail):
    reply = {"items": [{"lines": {"data": [{"id": "a"}], "has_more": True}}]}
    end = finish(lambda: reply, ("ls", {}), ("move", {"file": f"$a.items[?take all].lines.data{tail}$"}))
    assert end.code == "incomplete_list"


def test_an_object_of_records_in_a_row_is_a_list():
    reply = {"items": [{"own": {"a": {"size": 1}, "b": {"size": 2}}}, {"own": {}}, {"own": {"c": {"size": 3}}}]}
    path = '$a.items[?where "own.(count)"!=1 | take all].own[?take all].id$'
    assert [each["file"] for each in finish(lambda: reply, ("ls", {}), ("move", {"file": path})).result] == ["a", "b"]


@pytest.mark.parametrize(
    ("given", "selection", "wanted"),
    [("a", 'also folder=="b" | take all', ["a", "b"]), ("A", 'id=="A" | retry folder | take all', ["a"])],
)
@pytest.mark.parametrize("inner", ["node[?{} | itself]", "all[?{}]"])
def test_rows_inside_a_lists_items_are_scanned_as_their_selection_says(given, selection, wanted, inner):
    def reply(folder=None):
        return {"items": [{"node": {"id": each}, "all": [{"id": each}]} for each in "ab" if folder in (None, each)]}

    file = f"$a.items[?take any].{inner.format(selection)}.id$"
    assert [
        each["file"] for each in finish(reply, ("ls", {"folder": given}), ("move", {"file": file})).result
    ] == wanted


def test_a_write_asks_about_a_field_that_no_wrapped_row_shows():
    file = "$a.items[?take any].node[?where due==null | take all | itself].id$"
    end = finish(lambda: {"items": [{"node": {"id": "a"}}]}, ("ls", {}), ("move", {"file": file}))
    assert end.message.startswith("No row of ls shows due")


def test_a_join_ignores_case_only_in_an_email_address():
    reply = {"items": [{"id": "Dee@x", "by": "dee@X"}, {"id": "Ab", "by": "ab"}]}
    assert moved(lambda: reply, 'where id in @"a.items[?take all].by" | take all') == ["Dee@x"]


def test_an_object_is_not_sent_where_a_plain_value_is_due():
    assert moved(lambda: {"items": [{"id": {"number": 3}}]}, "take all") == "wrong_type"


ROOTS = ("ls", {}), ("ls", {"folder": "$a.items[?take all].id$"})


def test_two_finds_in_the_same_lists_may_lie_under_different_parents():
    one, several = '$b.items[?id=="x"].id$', '$b.items[?where type=="folder" | take all].id$'
    assert finish(tree, *ROOTS, ("move", {"file": one, "to": '$b.items[?id=="y"].id$'})).result == {
        "file": "x",
        "to": "y",
    }
    assert [each["file"] for each in finish(tree, *ROOTS, ("move", {"file": several, "to": one})).result] == ["C", "A"]


@pytest.mark.parametrize("past_end", [404, None])
def test_a_listed_parents_first_page_may_be_past_the_end(monkeypatch, past_end):
    def reply(folder=None):
        if folder == "A":
            raise RunError("api", "not_found", "It answered 404.", 404)
        return tree(folder)

    monkeypatch.setattr(TOOLS["ls"].metadata.facts, "paging", Paging(past_end=past_end))
    monkeypatch.setattr(TOOLS["ls"].metadata.facts, "returns", [Returns(entity="file", at="items[]")])
    end = finish(reply, *ROOTS, ("move", {"file": "$b.items[?take all].id$"}))
    assert [each["file"] for each in end.result] == ["y", "A"] if past_end else end.code == "not_found"


def test_a_write_whose_finds_fit_no_one_parent_fails():
    given = {"file": '$b.items[?id=="x"].id$', "to": '$b.items[?id=="y"].id$', "folder": "$a.items[?take all].id$"}
    assert finish(tree, *ROOTS, ("move", given)).code == "no_match"
