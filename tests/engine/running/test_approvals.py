"""An approval covers exactly what it showed. `servers/test_runs.py` has the client that leaves halfway."""

import pytest

from forge import Forge, forge_spec, issue
from goals import call, find
from helpers import array, operation, parameter, record, spec
from toolpath import HttpExecutor, RunState
from toolpath.running.approval import AffectedRow, Write, approval_request

CLOSE_ALL = call("editIssue", owner="ada", repo="site", index=find("issue", take="all"), state="closed")
DELETE_ALL = call("deleteNote", id=find("note", take="all"))


@pytest.fixture(scope="module")
def notes(new_catalog):
    key = parameter("id", "path", "integer")
    once = parameter("Idempotency-Key", "header")
    listed = array(record("Note", id="integer", title="string"))
    colour = parameter("colour", required=True, enum=["red", "blue"])
    paths = {
        "/notes": {"get": operation("listNotes", returns=listed, parameters=[parameter("from_mark")])},
        "/notes/{id}": {
            "delete": operation("deleteNote", parameters=[key, once]),
            "put": operation("paintNote", parameters=[key, colour]),
        },
    }
    return new_catalog(spec(paths), forge_spec())


@pytest.fixture
def linked(api):
    """Three notes on two pages, of which only the `Link` header tells."""

    def page(request):
        if "from_mark" in request.target:
            return [{"id": 3, "title": "Third"}]
        link = {"Link": '</notes?from_mark=m>; rel="next"'}
        return 200, [{"id": 1, "title": "First"}, {"id": 2, "title": "Second"}], link

    api.replies["/notes"] = page
    return HttpExecutor(api.url)


def resumed(catalog, pause, executor, answer=True):
    """As another process would."""
    state = RunState.model_validate_json(pause.state.model_dump_json())
    return catalog.run(state, executor, answers={pause.question: answer}).finish()


def deletes(api):
    return [each for each in api.received if each.method == "DELETE"]


def test_it_shows_names_and_a_count(notes, linked):
    message = notes.run([DELETE_ALL], linked).finish().message
    assert all(part in message for part in ("in 3 calls", '1. id: 1 (note "First")', '3. id: 3 (note "Third")'))


def test_an_update_shows_the_old_value_that_a_lookup_read(notes):
    assert 'state: "closed" (was "open")' in notes.run([CLOSE_ALL], Forge()).finish().message


def test_a_key_that_stays_the_same_shows_no_old_value(notes):
    row = AffectedRow("issue", 7, None, {"repo": "site", "state": "open"}, argument="index")
    message = approval_request(Write(notes.tool("editIssue"), [{"repo": "site", "index": 7, "state": "open"}], [row]))
    assert ('repo: "site"\n' in message, 'state: "open" (was "open")' in message) == (True, True)


def test_a_thing_is_shown_by_its_own_name(notes):
    assert "Slow search" in notes.run([CLOSE_ALL], Forge()).finish().message


def test_items_that_are_added_during_a_pause_are_left_alone(notes):
    server = Forge()
    pause = notes.run([CLOSE_ALL], server).finish()
    server.issues += [issue(number, "New") for number in (8, 9, 10)]
    assert resumed(notes, pause, server).type == "plan_completed"
    assert sorted(each["index"] for each in server.writes) == [1, 2, 3, 4, 5, 6, 7]


def test_a_list_that_was_read_without_its_filter_is_not_read_again(notes):
    server = Forge()
    pause = notes.run([call("deleteRun", id=find("flow run", "otter"))], server).finish()
    server.runs[0]["name"], server.runs[1]["name"] = "gone", "Otter"
    resumed(notes, pause, server)
    assert server.writes == [{"id": "r0"}]


def test_a_state_that_would_write_something_else_asks_again(notes, linked, api):
    pause = notes.run([DELETE_ALL], linked).finish()
    pause.state.results[0].append({"id": 4, "title": "Fourth"})
    again = resumed(notes, pause, linked)
    assert (again.reason, len(again.options), deletes(api)) == ("approval", 4, [])


def test_a_pause_keeps_the_pages_that_a_link_named(notes, linked, api):
    resumed(notes, notes.run([DELETE_ALL], linked).finish(), linked)
    assert [each.target for each in deletes(api)] == ["/notes/1", "/notes/2", "/notes/3"]


def test_a_pause_before_the_second_page_keeps_its_link(notes, linked, api):
    calls = ["all = listNotes()", 'paintNote(id=1, colour="red")', 'deleteNote(id="$all[*].id$")']
    pause = resumed(notes, notes.run(calls, linked).finish(), linked)
    assert len(pause.options) == 3


def test_a_second_resume_is_refused_and_each_write_has_a_key_of_its_own(notes, linked, api):
    pause = notes.run([DELETE_ALL], linked).finish()
    assert resumed(notes, pause, linked).type == "plan_completed"
    assert resumed(notes, pause, linked).code == "already_resumed"
    keys = [each.headers["idempotency-key"] for each in deletes(api)]
    assert (len(set(keys)), len(keys), all(pause.state.id in key for key in keys)) == (3, 3, True)


def test_a_write_that_lost_its_connection_may_have_happened(notes, linked, api):
    api.replies["/notes/2"] = None
    end = notes.run([DELETE_ALL], linked, approve=True).finish()
    assert ("may have happened" in end.message, len(deletes(api))) == (True, 2)
    assert end.results["var2"] == [{}]  # the one that is known to be done


@pytest.mark.parametrize("answer", ["green", 7, {"find": "note"}], ids=str)
def test_a_wrong_value_is_asked_for_again(notes, linked, api, answer):
    pause = notes.run(notes.resolve([call("paintNote", id=1)]), linked, approve=True).finish()
    assert (resumed(notes, pause, linked, answer).question, api.received) == ("colour", [])


@pytest.mark.parametrize("answer", [3, -1, True, "First"], ids=str)
def test_a_choice_that_was_not_offered_is_asked_for_again(notes, linked, answer):
    pause = notes.run([call("deleteNote", id=find("note"))], linked).finish()
    assert resumed(notes, pause, linked, answer).reason == "choice"


@pytest.mark.parametrize(
    ("answer", "end"),
    [("Yes", "plan_completed"), (False, "plan_failed"), ("no", "plan_failed"), (1, "paused"), ("not yet", "paused")],
)
def test_an_answer_is_yes_or_no_or_is_asked_again(notes, linked, api, answer, end):
    pause = notes.run([DELETE_ALL], linked).finish()
    assert (resumed(notes, pause, linked, answer).type, bool(deletes(api))) == (end, answer == "Yes")


def test_a_name_that_no_lookup_read_is_not_shown(notes, linked):
    made_up = {"rows": [{"id": 1, "title": "Scratch"}]}
    message = notes.run(['deleteNote(id="$rows[*].id$")'], linked, answers=made_up).finish().message
    assert ("id: 1" in message, "Scratch" in message) == (True, False)


def test_a_write_names_a_subject_that_was_given_by_its_key(new_catalog):
    named, van = array(record(id="integer", name="string")), parameter("van_id", "path", "integer")
    paths = {
        "/vans": {"get": operation("listVans", returns=named)},
        "/drivers": {"get": operation("listDrivers", returns=named)},
        "/vans/{van_id}/transfer": {
            "post": operation("transferVan", parameters=[van], body=record(driver_id="integer"))
        },
    }
    call = {"name": "transferVan", "arguments": {"van_id": 14, "driver_id": {"find": "driver", "name": "Bo"}}}
    run = new_catalog(spec(paths)).run([call], lambda *_: [{"id": 2, "name": "Bo"}], approve=True)
    assert run.finish().touched == ["van 14", "driver Bo (2)"]
