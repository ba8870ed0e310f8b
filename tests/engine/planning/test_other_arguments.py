"""A find agrees with the other arguments of its call, and its lookups ask for what they read."""

import pytest
import yaml

from goals import call, find
from helpers import array, cypher, operation, parameter, paths_of, record, spec
from toolpath import FindError

NAMED = record(id="integer", name="string")
ISSUE = record(id="integer", name="string", rev="integer", label_id="integer", at="string")
SEAT = record(id="integer", user_id="integer", role="string", made_in="integer", used_in="integer")
OWNER = record(type={"type": "string", "enum": ["users", "projects"]}, id="integer")
SCOPES = [parameter("project", kind="integer"), parameter("region")]
OPERATIONS = {
    "GET /projects": operation("listProjects", returns=array(NAMED)),
    "GET /projects/{project}/issues": operation("listIssues", returns=array(ISSUE), parameters=[parameter("after")]),
    "GET /projects/{project}/labels": operation("listLabels", returns=array(NAMED)),
    "GET /projects/{project}/watchers": operation("listWatchers", returns=array("integer")),
    "GET /users": operation(
        "listUsers", returns=array(record(id="integer", name="string", age="integer")), parameters=[parameter("show")]
    ),
    "GET /seats": operation("listSeats", returns=array(SEAT)),
    "DELETE /users/{user}": operation("deleteUser"),
    "DELETE /projects/{project}/users/{user}": operation("removeUser"),
    "DELETE /projects/{project}/labels/{tag}": operation("deleteLabel"),
    "PUT /projects/{project}/issues/{issue}": operation(
        "updateIssue", body=record(tag="integer", blocker="integer", rev="integer", owner=OWNER, cc="string")
    ),
    "POST /projects/{project}/issues/{issue}/links": operation(
        "link", body=record(target_project="integer", target_issue="integer", target_issues=array("integer"))
    ),
    "GET /notes": operation("listNotes", returns=array(NAMED), parameters=[*SCOPES, parameter("q", minLength=3)]),
    "DELETE /notes/{note}": operation("deleteNote", parameters=SCOPES),
    "DELETE /seats": operation(
        "deleteSeat", parameters=[parameter("seat", kind="integer", required=True), parameter("role", required=True)]
    ),
    "POST /swaps": operation("swap", body=record(left="integer", right="integer", issue="integer")),
}
MAP = """
parameters:
  project: {is: project.id}
  issue: {is: issue.id}
  tag: {is: label.id}
  note: {is: note.id}
  seat: {is: seat.id}
  user: {is: user.id}
  target_project: {is: project.id}
  target_issue: {is: issue.id}
  target_issues: {is: issue.id}
  blocker: {is: issue.id}
  left: {is: project.id}
  right: {is: project.id}
  cc: {is: user.id, joins: ","}
entities:
  project: {key: id, name: name}
  issue: {key: id, name: name, within: project, fields: {label_id: {is: label.id}, at: {type: time, unit: s}}}
  label: {key: id, name: name, within: project}
  note: {key: id, name: name}
  user: {key: id, name: name}
  seat: {key: id, name: [], fields: {user_id: {is: user.id}, made_in: {is: note.id}, used_in: {is: note.id}}}
tools:
  listNotes: {returns: [{entity: note, at: "[]", covers: all}], parameters: {q: {searches: [name]}}}
  listIssues: {parameters: {after: {filters: at, op: gt}}}
  listUsers: {parameters: {show: {selects: true}}}
  listWatchers: {returns: [{entity: user, at: "[]", covers: all, as: watchers, fields: {id: ""}}]}
  updateIssue: {parameters: {rev: {value: $issue.rev}}}
"""
USERS = [
    {"id": 1, "name": "Ada", "age": 30},
    {"id": 2, "name": "Bob", "age": None},
    {"id": 3, "name": "Cy", "age": 9},
]
ISSUES = {
    1: [{"id": 1, "name": "Bug", "rev": 11, "label_id": 1}, {"id": 2, "name": "Slow", "rev": 12, "label_id": 1}],
    2: [{"id": 1, "name": "Typo", "rev": 21, "label_id": 2}, {"id": 2, "name": "Bug", "rev": 22, "label_id": 2}],
}
SLOW, GUEST = find("issue", "Slow"), find("seat", where={"role": "guest"})


@pytest.fixture(scope="module")
def tracker(new_catalog):
    catalog = new_catalog(spec(paths_of(OPERATIONS), title="Tracker"))
    catalog.apply_map({"tracker": yaml.safe_load(MAP)})
    return catalog


def run(catalog, made):
    sent = []

    def server(tool, given):
        match tool.name:
            case "listProjects":
                return [{"id": 1, "name": "Site"}, {"id": 2, "name": "Blog"}]
            case "listIssues":
                return ISSUES[given["project"]]
            case "listLabels":
                return [{"id": given["project"], "name": "ui"}]
            case "listUsers":
                return [{name: each[name] for name in given.get("show", "id").split(",")} for each in USERS]
            case "listNotes":
                return [{"id": given.get("project", 1) + 10 * ("region" in given), "name": "x"}]
            case "listWatchers":
                return [2, 3]
            case "listSeats":
                return [{"id": 8, "user_id": 1, "role": "admin"}, {"id": 9, "user_id": 3, "role": "guest"}]
        return sent.append([*given.values()])

    return catalog.run([made], server, approve=True).finish(), sent, server


@pytest.mark.parametrize(
    ("made", "wanted"),
    [
        (call("link", project=1, issue=1, target_project=2, target_issue=find("issue", "Bug")), [[1, 1, 2, 2]]),
        (call("link", project=1, issue=1, target_project=2, target_issue=SLOW), []),
        (call("link", project=1, issue=1, target_project=2, target_issues=[find("issue", "Bug")]), [[1, 1, 2, [2]]]),
        (call("link", project=1, issue=1, target_project=2, target_issues=find("issue", "Typo")), [[1, 1, 2, [1]]]),
        (call("link", project=2, issue=1, target_issue=find("issue", "Bug")), [[2, 1, 2]]),
        (
            call("link", issue=SLOW, target_project=find("project", "Blog"), target_issue=find("issue", "Typo")),
            [[1, 2, 2, 1]],
        ),
        (call("updateIssue", issue=find("issue", "Typo"), tag=find("label", "ui")), [[2, 1, 2, 21]]),
        (call("updateIssue", issue=SLOW, blocker=find("issue", "Bug")), [[1, 2, 1, 12]]),
        (call("updateIssue", project=1, issue=1, blocker=SLOW), [[1, 1, 2, 11]]),
        (call("updateIssue", issue=SLOW, cc=[find("user", "Ada"), find("user", "Cy")]), [[1, 2, 12, "1,3"]]),
        (call("deleteLabel", tag=find("issue", "Typo", get="label_id")), [[2, 2]]),
        (call("deleteNote", project=2, note=find("note", "x")), [[2, 2]]),
        (call("deleteNote", region=find("user", "Ada", get="name"), note=find("note", "x")), [[11, "Ada"]]),
        (call("deleteNote", region="eu", note=find("note", "x")), [[11, "eu"]]),
        (call("deleteNote", note=find("note", "x", of=find("project", "Blog"))), [[2, 2]]),
        (call("deleteNote", project=1, note=find("note", "x", of=find("project", "Blog"))), []),
        (call("deleteLabel", project=1, tag=find("issue", get="label_id", take="all")), [[1, 1]]),
        (call("deleteSeat", role="guest", seat=find("seat", take="all")), [[9, "guest"]]),
        (call("deleteSeat", role="admin", seat=GUEST), []),
        (call("removeUser", project=1, user=GUEST), [[1, 3]]),
        (call("removeUser", project=1, user=find("user", "Cy") | {"as": "watchers"}), [[1, 3]]),
        (call("removeUser", project=1, user=find("user", "Ada") | {"as": "watchers"}), []),
        (call("deleteUser", user=find("user", where={"age": None}, take="all")), [[2]]),
    ],
)
def test_what_is_written(tracker, made, wanted):
    end, sent, _ = run(tracker, made)
    assert sent == wanted
    assert end.type == ("plan_completed" if wanted else "plan_failed")


@pytest.mark.parametrize(
    ("made", "said"),
    [
        (call("swap", left=1, right=2, issue=SLOW), "left and right could each be the parent"),
        (call("updateIssue", issue=SLOW, owner={"type": "users", "id": find("project", "Site")}), "type is 'users'"),
        (call("updateIssue", issue=SLOW, owner={"type": "App::User", "id": find("project", "Site")}), "type is 'User'"),
        (call("updateIssue", issue=SLOW, tag=find("label", take="all")), "would overwrite"),
        (call("deleteNote", note=find("note", where={"seats": {"count": 0}})), "several ways: made_in, used_in"),
        (call("deleteUser", user=GUEST), "takes user.id"),
        (call("deleteUser", user={"find": "user", "of": [], "take": "all"}), "empty list"),
    ],
)
def test_what_is_refused(tracker, made, said):
    with pytest.raises(FindError, match=said):
        tracker.resolve([made])


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [({"id": "$p[1].id$"}, [[2]]), ({"where": {"id": {"ne": "$p[0].id$"}}, "take": "all"}, [[2], [3]])],
)
def test_a_find_may_refer_to_an_earlier_call(tracker, keys, wanted):
    _, sent, server = run(tracker, call("listProjects"))
    calls = [call("listProjects", label="p"), call("deleteUser", user=find("user", **keys))]
    assert tracker.run(calls, server, approve=True).finish().type == "plan_completed"
    assert sent == wanted
    with pytest.raises(FindError, match="cannot refer to an earlier call"):
        tracker.resolve([calls[0], call("deleteUser", user=find("user", "$p[0].name$"))])


def test_a_suggestion_keeps_both_tests_of_one_field(tracker):
    with pytest.raises(FindError) as error:
        tracker.resolve([call("deleteUser", user=find("user", where={"age": 9, "agee": 30}))])
    assert error.value.suggestion is None


def test_sql_gets_the_columns_that_have_to_be_asked_for(tracker):
    *_, server = run(tracker, call("deleteUser", user=1))
    assert tracker.query(find("user"), server, sql="SELECT sum(age) AS years FROM user") == [{"years": 39}]


def test_a_time_goes_to_a_plain_parameter_as_its_field_spells_it(tracker):
    recent = find("issue", where={"at": {"gt": "2026-01-01T00:00:00Z"}}, take="all")
    assert tracker.resolve([call("link", project=1, issue=recent)]).steps[0].arguments["after"] == "1767225600"


def test_a_parent_that_is_drawn_in_browser_counts_at_once(tracker):
    ends = "MATCH (a:Resource {toolpath_key: $catalog + 'tracker/seat'}), (b:Resource {toolpath_key: $catalog + $b}) "
    made = call("removeUser", project=1, user=GUEST)
    cypher(ends + "CREATE (a)-[:WITHIN]->(b)", tracker, b="tracker/user")
    with pytest.raises(FindError, match="takes user"):
        tracker.resolve([made])
    cypher(ends + "MATCH (a)-[edge:WITHIN]->(b) DELETE edge", tracker, b="tracker/user")
    assert tracker.resolve([made]).steps
