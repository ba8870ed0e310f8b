"""Routes over a stated map: rows keep their parents, and a route that could miss a row is none."""

import re
import threading

import pytest

from goals import call, find
from helpers import array, lines, operation, parameter, record, spec
from toolpath import FindError, ToolpathError

DAGS = [{"dag_id": name, "max_runs": 2} for name in ("etl", "report", "idle")]
RUNS = [
    {"dag": dag, "run_id": run, "state": state, "archived": run == "old", "data": {"text": f"{dag} {run}"}}
    for dag, run, state in [
        ("etl", "daily", "queued"),
        ("etl", "old", "queued"),
        ("etl", "backfill", "failed"),
        ("report", "daily", "queued"),
        ("report", "weekly", "done"),
    ]
]
NOTES = [{"id": 1, "title": "O'Brien", "size": 3}, {"id": 2, "title": "Tea", "size": 9}]
TASKS = [{"id": 7, "name": "Sweep", "project_id": 1, "tag_ids": [5]}, {"id": 8, "name": "Mop", "project_id": 2}]
RUN = record(run_id="string", state={"type": "string", "enum": ["queued", "failed", "done"]}, archived="boolean")
DAG, KEY, TENANT = (
    parameter("dag_id", "path"),
    parameter("id", "path", "integer"),
    parameter("tenant", "header", required=True),
)
NAMED = array(record(id="integer", name="string"))
OPERATIONS = {
    "GET /dags": ("listDags", array(record(dag_id="string", max_runs="integer")), []),
    "DELETE /dags/{dag_id}": ("deleteDag", None, [DAG]),
    "GET /dags/{dag_id}/runs": ("listRuns", array(RUN), [DAG, parameter("archived", kind="boolean", default=False)]),
    "GET /dags/{dag_id}/runs/{run_id}": ("getRun", RUN, [DAG, parameter("run_id", "path")]),
    "DELETE /dags/{dag_id}/runs/{run_id}": ("deleteRun", None, [DAG, parameter("run_id", "path")]),
    "GET /notes": (
        "listNotes",
        array(record(id="integer", title="string", size="integer")),
        [parameter("filter"), TENANT, parameter("If-Match", "header")],
    ),
    "DELETE /notes/{id}": ("deleteNote", None, [KEY, TENANT, parameter("If-Match", "header")]),
    "GET /projects": ("listProjects", NAMED, []),
    "DELETE /projects/{id}": ("deleteProject", None, [KEY]),
    "GET /tags": ("listTags", NAMED, []),
    "GET /tags/{id}/tasks": ("listTagged", array(record(id="integer", name="string", project_id="integer")), [KEY]),
    "GET /tasks/recent": ("listRecent", array(record(id="integer", name="string", project_id="integer")), []),
    "DELETE /tasks/{id}": ("deleteTask", None, [KEY]),
    "GET /bills": (
        "listBills",
        array(record(id="integer", project_id="integer")),
        [parameter(each, kind="integer") for each in ("project_id", "not_project_id")],
    ),
    "GET /cards": ("getCards", None, [parameter("tag_ids")]),
}


def lists(entity, **more):
    return {"returns": [{"entity": entity, "at": "[]", "covers": "all", **more}]}


MAP = {
    "entities": {
        "dag": {"key": "dag_id", "name": "dag_id"},
        "run": {"key": "run_id", "name": "run_id", "within": "dag", "fields": {"data.text": {"type": "string"}}},
        "note": {"key": "id", "name": "title"},
        "task": {"key": "id", "name": "name", "belongs_to": "project", "fields": {"project_id": {"is": "project.id"}}},
    },
    "tools": {
        "listRuns": lists("run", lacks=["data"])
        | {"parameters": {"archived": {"filters": "archived", "widest": [False, True]}}},
        "listNotes": {"parameters": {"filter": {"speaks": "odata"}}},
        "listTagged": lists("task"),
        "listRecent": lists("task", **{"as": "recent"}),
        "listBills": {"parameters": {"not_project_id": {"is": "project.id", "filters": "none"}}},
        "getCards": {"parameters": {"tag_ids": {"is": "tag.id", "joins": ","}}},
    },
}


@pytest.fixture(scope="module")
def ops(new_catalog):
    paths = {}
    for address, (name, returns, parameters) in OPERATIONS.items():
        method, path = address.split()
        paths.setdefault(path, {})[method.lower()] = operation(name, returns=returns, parameters=parameters)
    ids = array(record(tag_id="integer", role="string"))
    paths["/mails"] = {"post": operation("send", body=record(to=ids, rule=record(find="string")))}
    catalog = new_catalog(spec(paths, title="Ops"))
    catalog.apply_map({"ops": MAP})
    return catalog


def answer(tool, given):
    runs = [each for each in RUNS if each["dag"] == given.get("dag_id")]
    return {
        "listDags": DAGS,
        "listRuns": [{**each, "data": None} for each in runs if each["archived"] == given.get("archived", False)],
        "getRun": next((each for each in runs if each["run_id"] == given.get("run_id")), None),
        "listNotes": NOTES,
        "listTags": [{"id": 5, "name": "home"}, {"id": 6, "name": "work"}],
        "listTagged": TASKS[:1] * (given.get("id") == 5),
        "listRecent": TASKS[1:],
    }.get(tool.name, given)


def written(ops, made):
    """The arguments of each call of the tool."""
    calls = []

    def server(tool, given):
        calls.extend([" ".join(map(str, given.values()))] * (tool.name == made["name"]))
        return answer(tool, given)

    end = ops.run([made], server, approve=True).finish()
    return sorted(calls) if end.type == "plan_completed" else getattr(end, "labels", None) or end.code


@pytest.mark.parametrize(
    ("given", "keys", "wanted"),
    [
        ({}, {"name": "backfill"}, ["etl backfill"]),
        ({}, {"id": "weekly"}, ["report weekly"]),
        ({}, {"where": {"state": "queued"}, "take": "all"}, ["etl daily", "etl old", "report daily"]),
        ({}, {"name": "daily"}, ["daily, dag_id etl", "daily, dag_id report"]),
        ({}, {"where": {"data.text": "report daily"}}, ["report daily"]),
        ({"dag_id": "report"}, {"name": "daily"}, ["report daily"]),
        ({"dag_id": "report"}, {"id": "weekly", "where": {"state": "done"}}, ["report weekly"]),
        ({"dag_id": "report"}, {"id": "weekly", "where": {"state": "failed"}}, "no_match"),
        ({"dag_id": "report"}, {"id": "weekly", "name": "daily"}, "no_match"),
        ({"dag_id": "report"}, {"id": "weekly", "skip": 1}, "no_such_item"),
        ({"dag_id": "report"}, {"name": "backfill", "of": find("dag", "etl")}, "no_match"),
        ({"dag_id": find("dag", take="all")}, {"name": "weekly"}, ["report weekly"]),
        ({"dag_id": find("dag", "etl")}, {"name": "daily", "of": find("dag", "etl")}, ["etl daily"]),
    ],
    ids=str,
)
def test_a_child_is_written_only_under_its_own_parent(ops, given, keys, wanted):
    assert written(ops, call("deleteRun", **given, run_id=find("run", **keys))) == wanted


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({"where": {"runs": {"count": 0}}, "take": "all"}, ["idle"]),
        ({"sort": "-runs.count", "take": 1}, ["etl"]),
        ({"of": find("run", "weekly")}, ["report"]),
    ],
    ids=str,
)
def test_children_are_counted_from_their_own_lists(ops, keys, wanted):
    assert written(ops, call("deleteDag", dag_id=find("dag", **keys))) == wanted


@pytest.mark.parametrize(
    ("made", "said"),
    [
        (call("deleteTask", id=find("task", "Mop")), 'listRecent serves only `"as": "recent"`'),
        (call("deleteTask", id=find("task", take="all")), "listTagged lists the task rows of one tag"),
        (call("deleteProject", id=find("task", "Mop", as_="recent")), "takes project.id, and the find is for ops/task"),
        (call("deleteDag", dag_id=find("dag", where={"runs": 0})), "To test its size, write `count`"),
        (call("deleteDag", dag_id=find("security dag", "etl")), "no entity `security dag`"),
    ],
    ids=["named list", "some parents", "a child for its parent", "a count", "a rival"],
)
def test_what_could_reach_the_wrong_rows_is_refused(ops, made, said):
    with pytest.raises(FindError, match=re.escape(said)):
        ops.resolve([made])


def test_a_list_serves_the_find_that_names_it(ops):
    assert written(ops, call("deleteTask", id=find("task", "Mop", as_="recent"))) == ["8"]
    assert written(ops, call("deleteTask", id=find("task", of=find("tag", "home")))) == ["7"]


def test_a_parent_goes_only_to_the_parameter_that_means_it(ops):
    sent = []
    ops.query(find("bill", of=find("project", id=1)), lambda tool, given: sent.append(given) or [])
    assert sent == [{"project_id": 1}]


def test_a_filter_expression_is_quoted_and_lookups_take_only_lasting_headers(ops):
    wanted = find("note", "O'Brien", where={"size": {"lte": 5}})
    lookup, _ = ops.resolve([call("deleteNote", id=wanted, tenant="t", **{"If-Match": "7"})]).steps
    assert lookup.arguments == {"filter": "size le 5 and title eq 'O''Brien'", "tenant": "t"}


def test_a_header_that_is_left_out_is_asked_once(ops):
    plan = ops.resolve([call("deleteNote", id=find("note", "Tea"))])
    assert [step.arguments["tenant"] for step in plan.steps] == ["$tenant$"] * 2
    assert len(plan.slots) == 1


@pytest.mark.parametrize(
    ("made", "sent"),
    [
        (
            call("send", to=[{"tag_id": find("tag", take="all"), "role": "cc"}]),
            {"to": [{"tag_id": key, "role": "cc"} for key in (5, 6)]},
        ),
        (call("getCards", tag_ids=find("tag", take="all")), {"tag_ids": "5,6"}),
        (call("send", rule={"find": "tag"}), {"rule": {"find": "tag"}}),
    ],
    ids=["list of objects", "commas", "plain data"],
)
def test_where_a_find_may_stand(ops, made, sent):
    assert ops.run([made], answer, approve=True).finish().result == sent


def test_the_same_lookup_is_made_once(ops):
    calls = [call("getRun", run_id=find("run", "backfill")), call("deleteRun", run_id=find("run", "weekly"))]
    assert [line.split()[2].partition("(")[0] for line in lines(ops.resolve(calls).steps)] == [
        "listDags",
        "listRuns",
        "getRun",
        "deleteRun",
    ]


@pytest.mark.parametrize("width", [1, 3])
def test_lookups_run_side_by_side_only_where_the_executor_allows(ops, width):
    meeting, threads = threading.Barrier(width, timeout=20), set()

    class Server:
        def concurrency(self, tool):
            return width

        def execute(self, tool, given):
            if tool.name == "listRuns" and not given["archived"]:
                meeting.wait()
            threads.add((tool.name, threading.current_thread() is threading.main_thread()))
            return answer(tool, given)

    end = ops.run([call("deleteRun", run_id=find("run", take="all"))], Server(), approve=True).finish()
    assert len(end.result) == len(RUNS)
    assert {name for name, is_main in threads if not is_main} == ({"listRuns"} if width > 1 else set())


def test_a_calls_own_key_goes_to_a_lookup_as_the_list_that_it_takes(new_catalog):
    dags = parameter("dag_ids") | {"schema": array("string")}
    runs = array(record(run_id="string", dag_id="string"))
    paths = {
        "/dags": {"get": operation("listDags", returns=array(record(dag_id="string")))},
        "/runs": {"get": operation("listRuns", returns=runs, parameters=[dags])},
        "/dags/{dag_id}/runs/{run_id}": {
            "delete": operation("deleteRun", parameters=[DAG, parameter("run_id", "path")])
        },
    }
    made = call("deleteRun", dag_id="etl", run_id=find("run", take="all"))
    assert new_catalog(spec(paths)).resolve([made]).steps[0].arguments == {"dag_ids": ["etl"]}


def test_an_empty_filter_is_no_answer_where_the_list_cannot_be_read_without_it(new_catalog):
    parameters = [parameter("name"), parameter("limit", kind="integer", maximum=2)]
    catalog = new_catalog(spec({"/tags": {"get": operation("listTags", returns=NAMED, parameters=parameters)}}))
    tags = [{"id": number, "name": name} for number, name in enumerate(["Home", "Work", "Play"])]

    def server(tool, given):
        return [each for each in tags if given.get("name") in (None, each["name"])][:2]

    assert catalog.query(find("tag", "Play"), server) == tags[2:]
    with pytest.raises(ToolpathError, match="may have one in another case"):
        catalog.query(find("tag", "play"), server)


def test_a_name_is_not_compared_with_a_key_that_the_map_joins_to_nothing(new_catalog):
    bills = array(record(id="integer", crm_ref="string"))
    catalog = new_catalog(spec({"/bills": {"get": operation("listBills", returns=bills)}}, title="Till"))
    rows = [{"id": 1, "crm_ref": "c-7"}, {"id": 2, "crm_ref": "Walk in"}]

    def billed(value):
        return catalog.query(find("bill", where={"crm_ref": value}), lambda *_: rows)

    assert billed("c-7") == rows[:1]
    with pytest.raises(FindError, match="looks like a name"):
        billed("Acme")
    assert billed({"starts": "Walk in"}) == rows[1:]


def test_a_question_gets_rows_where_another_row_holds_only_their_keys(ops):
    rows = {"listBills": [{"id": 4, "project_id": 2}], "listProjects": [{"id": 1, "name": "A"}, {"id": 2, "name": "B"}]}
    found = ops.query(find("project", of=find("bill", id=4)), lambda tool, _: rows[tool.name])
    assert found == [{"id": 2, "name": "B"}]


def test_a_part_of_a_compound_key_picks_its_row_whatever_else_it_may_be(new_catalog):
    address = [parameter("owner", "path"), parameter("repo", "path")]
    user, issue = record(login="string"), record(number="integer", title="string")
    paths = {
        "/users": {"get": operation("listUsers", returns=array(user))},
        "/repos": {"get": operation("listRepos", returns=array(record(name="string", owner=user)))},
        "/repos/{owner}/{repo}/issues": {"get": operation("listIssues", returns=array(issue), parameters=address)},
        "/repos/{owner}/{repo}/issues/{number}": {
            "delete": operation("deleteIssue", parameters=[*address, parameter("number", "path", "integer")])
        },
    }
    catalog = new_catalog(spec(paths, title="Forge"))
    keys = {"parameters": {"owner": {"is": ["repo.owner.login", "user.login"]}, "repo": {"is": "repo.name"}}}
    entities = {"repo": {"key": [["owner.login", "name"]]}, "user": {"key": "login", "name": "login"}}
    catalog.apply_map({"forge": {"entities": entities, "tools": {"listIssues": keys, "deleteIssue": keys}}})
    made = call("deleteIssue", owner=find("user", "ada"), repo="site", number=find("issue", "Typo"))
    *_, listing, deleting = catalog.resolve([made]).steps
    assert listing.arguments == {"owner": deleting.arguments["owner"], "repo": "site"}


def test_a_parent_may_be_found_by_its_own_child(catalog):
    site, row = parameter("site_id", "path"), record(id="string", name="string")
    paths = {"/sites": {"get": operation("listSites", returns=array(record(id="string", groups=array(row))))}}
    for name in ("groups", "users"):
        paths[f"/sites/{{site_id}}/{name}"] = {"get": operation(f"list_{name}", None, array(row), [site])}
        one = operation(f"get_{name}", None, row, [site, parameter("id", "path")])
        paths[f"/sites/{{site_id}}/{name}/{{id}}"] = {"get": one}
    catalog.ingest(spec(paths))
    arguments = {"site_id": find("site", of=find("group", name="ops")), "id": find("user", name="ada")}
    steps = catalog.resolve([{"name": "get_users", "arguments": arguments}]).steps
    assert [each.name for each in steps] == ["listSites", "list_groups", "list_users", "get_users"]


def test_lists_under_every_parent_are_not_taken_for_all_rows_without_evidence(new_catalog):
    paths = {
        "/shelves": {"get": operation("listShelves", returns=NAMED)},
        "/shelves/{id}/books": {"get": operation("listShelved", returns=NAMED, parameters=[KEY])},
        "/books/{id}": {"delete": operation("deleteBook", parameters=[KEY])},
    }
    catalog = new_catalog(spec(paths, title="Library"))
    made = [call("deleteBook", id=find("book", "Emma"))]
    with pytest.raises(FindError, match="belongs_to: shelf") as refusal:
        catalog.resolve(made)
    assert refusal.value.suggestion == [call("deleteBook", id=find("book", "Emma", of=find("shelf", take="all")))]
    catalog.apply_map({"library": {"entities": {"book": {"belongs_to": "shelf"}}}})
    assert [step.name for step in catalog.resolve(made).steps] == ["listShelves", "listShelved", "deleteBook"]


def test_the_maps_values_are_sent_with_a_plain_key_too(new_catalog):
    version, rows = parameter("If-Match", "header"), array(record(id="integer", name="string", version="integer"))
    paths = {
        "/pages": {"get": operation("listPages", returns=rows)},
        "/pages/{id}": {"delete": operation("deletePage", parameters=[KEY, version, parameter("reason")])},
    }
    catalog, sent = new_catalog(spec(paths, title="Wiki")), []
    values = {"If-Match": {"value": "$page.version"}, "reason": {"value": "tidy"}}
    catalog.apply_map({"wiki": {"tools": {"deletePage": {"parameters": values}}}})

    def server(tool, given):
        return [{"id": 1, "name": "Home", "version": 7}] if tool.effect == "read" else sent.append(given)

    for key in (1, find("page", "Home")):
        catalog.run([call("deletePage", id=key)], server, approve=True).finish()
    assert [sorted(map(str, each.values())) for each in sent] == [["1", "7", "tidy"]] * 2


def test_an_id_is_the_usual_key_whichever_key_the_call_takes(new_catalog):
    paths = {
        "/bugs": {"get": operation("listBugs", returns=array(record(id="integer", number="integer")))},
        "/bugs/{number}": {"delete": operation("deleteBug", parameters=[parameter("number", "path", "integer")])},
    }
    catalog, sent = new_catalog(spec(paths, title="Bugs")), []
    catalog.apply_map({"bugs": {"entities": {"bug": {"key": ["id", "number"]}}}})

    def server(tool, given):
        return [{"id": 2, "number": 1}, {"id": 9, "number": 2}] if tool.effect == "read" else sent.append(given)

    catalog.run([call("deleteBug", number=find("bug", id=2))], server, approve=True).finish()
    assert sent == [{"number": 1}]
