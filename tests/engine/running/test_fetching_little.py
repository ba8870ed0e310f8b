"""How many requests a find takes, where the API offers a shorter way than one call for each parent or key."""

import threading
import time

import pytest

from helpers import array, operation, parameter, record, spec
from toolpath import RunError, RunState

TEAMS = [{"id": n, "name": f"Team {n}"} for n in range(1, 6)]
PEOPLE = [{"id": n, "name": f"Person {n}", "bio": f"Bio {n}"} for n in range(1, 201)]
JOBS = [
    {"id": n, "name": f"Job {n}", "team_id": n % 5 + 1, "person_id": n % 45 + 1, "state": "done" if n % 2 else "open"}
    for n in range(1, 101)
]
BADGES = [{"id": n, "name": f"Badge {n}", "person_id": n} for n in range(1, 201)]

JOB = record("Job", id="integer", name="string", team_id="integer", person_id="integer", state="string")
TEAM, PERSON = parameter("team_id", "path"), record("Person", id="integer", name="string", bio="string")
PAGED = [parameter("offset", kind="integer"), parameter("limit", kind="integer", maximum=50)]
DAY = {"type": "string", "format": "date"}
WINDOW = [parameter(name, required=True, format="date") for name in ("from", "to")]
IDS = parameter("ids", kind="array", required=True, items={"type": "integer"}, maxItems=15)


def page(row):
    return record(items=array(row), total="integer")


def get(name, result, *parameters):
    return {"get": operation(name, None, result, parameters)}


WORKS = spec(
    {
        "/teams": get("listTeams", array(record("Team", id="integer", name="string"))),
        "/teams/{team_id}/jobs": get("listJobs", page(JOB), TEAM, parameter("state"), *PAGED),
        "/teams/{team_id}/desks": get("listDesks", page(record("Desk", id="integer", name="string")), TEAM, *PAGED),
        "/people/{person_id}": get("getPerson", PERSON, parameter("person_id", "path", "integer")),
        "/people": get("getPeople", array(PERSON), IDS),
        "/shifts": get("listShifts", array(record("Shift", id="integer", at=DAY)), *WINDOW),
        "/badges": get(
            "listBadges",
            page(record("Badge", id="integer", name="string", person_id="integer")),
            parameter("person_ids"),
            parameter("sort", enum=["id", "-id"]),
            *PAGED,
        ),
        "/awards": {"post": operation("giveAward", None, None, body=record(team_id="integer", badge_id="integer"))},
    },
    title="Works",
)
FACTS = {
    "listShifts": {"parameters": {"from": {"filters": "at", "op": "gte"}, "to": {"filters": "at", "op": "lte"}}},
    "getPeople": {"returns": [{"entity": "person", "at": "[]", "covers": "one"}]},
    "listJobs": {"parameters": {"team_id": {"is": "team.id", "widest": "~"}}},
    "listBadges": {"parameters": {"person_ids": {"is": "person.id", "filters": "person_id", "op": "in", "joins": ","}}},
}
OPEN_JOBS = {"find": "job", "where": {"state": "open"}, "take": "all"}


class Works:
    def __init__(self, filters=True):
        self.calls, self._filters = [], filters

    def __call__(self, tool, given):
        self.calls.append((tool.name, given))
        match tool.name:
            case "listTeams":
                return TEAMS
            case "giveAward":
                return given
            case "getPerson":
                return PEOPLE[given["person_id"] - 1]
            case "getPeople":
                return [PEOPLE[key - 1] for key in given["ids"]] if self._filters else PEOPLE
            case "listJobs":
                rows = [each for each in JOBS if given["team_id"] in ("~", str(each["team_id"]))]
                rows = [each for each in rows if given.get("state") in (None, each["state"])]
            case "listDesks":  # each team numbers its own
                rows = [{"id": n, "name": f"Desk {given['team_id']}.{n}"} for n in range(60)]
            case "listBadges":
                keys = given.get("person_ids") if self._filters else None
                rows = [each for each in BADGES if keys is None or str(each["person_id"]) in keys.split(",")]
                rows = rows[::-1] if self._filters and given.get("sort") == "-id" else rows
        return {"items": rows[given.get("offset", 0) :][: given.get("limit", 10)], "total": len(rows)}

    def made(self, name):
        return [given for called, given in self.calls if called == name]


@pytest.fixture(scope="module")
def catalog(new_catalog):
    made = new_catalog(WORKS)
    made.apply_map({"works": {"tools": FACTS}})
    return made


def test_a_wildcard_parent_stands_for_every_parent(catalog):
    assert catalog.query({"find": "job"}, works := Works()) == JOBS
    assert [(name, given["team_id"]) for name, given in works.calls] == [("listJobs", "~")] * 2


def test_keys_go_to_a_batch_read_each_once_and_within_its_limit(catalog):
    rows = catalog.query({"find": "person", "of": OPEN_JOBS}, works := Works())
    assert sorted(rows, key=lambda row: row["id"]) == PEOPLE[:45]
    assert ([len(given["ids"]) for given in works.made("getPeople")], works.made("getPerson")) == ([15, 15, 15], [])


def test_a_batch_read_gives_just_the_rows_that_were_asked_for(catalog):
    find, works = {"find": "person", "of": OPEN_JOBS}, Works()
    assert len(catalog.query(find, Works(filters=False))) == 45
    with pytest.raises(RunError, match="getPeople gave no person for"):
        catalog.query(find, lambda tool, given: works(tool, given)[:10] if "ids" in given else works(tool, given))


@pytest.mark.parametrize(("filters", "requests"), [(True, 3), (False, 12)])
def test_a_joins_keys_go_to_a_filter_that_takes_a_list_and_are_tested_again(catalog, filters, requests):
    find = {"find": "badge", "of": {"find": "person", "of": OPEN_JOBS, "take": "all"}}
    rows = catalog.query(find, works := Works(filters))
    assert (sorted(rows, key=lambda row: row["id"]), len(works.made("listBadges"))) == (BADGES[:45], requests)


def test_a_count_adds_up_the_totals_of_each_parent(catalog):
    assert catalog.query({"find": "desk"}, works := Works(), sql="SELECT count(*) n FROM desk") == [{"n": 300}]
    assert len(works.made("listDesks")) == len(TEAMS)


def test_the_pages_under_all_parents_are_counted_before_any_is_read(catalog):
    assert len(catalog.query({"find": "desk"}, Works(), max_requests=11)) == 300
    with pytest.raises(RunError, match="needs 11 requests or more"):
        catalog.query({"find": "desk"}, works := Works(), max_requests=10)
    assert len(works.calls) == 6


def test_a_list_that_two_tables_share_is_read_and_counted_once(catalog):
    tables = {"a": {"find": "badge"}, "b": {"find": "badge", "where": {"id": {"gt": 7}}}}
    assert catalog.query(tables, Works(), sql="SELECT count(*) n FROM a JOIN b USING (id)", max_requests=4) == [
        {"n": 193}
    ]


def test_rows_that_share_a_key_under_different_parents_stay_apart(catalog):
    assert len(catalog.query({"find": "desk"}, Works())) == 300


def test_the_first_few_rows_are_one_small_page(catalog):
    assert catalog.query({"find": "badge", "take": 3}, works := Works()) == BADGES[:3]
    assert works.calls == [("listBadges", {"limit": 20})]


@pytest.mark.parametrize(("sorts", "requests"), [(True, 1), (False, 4)])
def test_the_top_rows_are_one_page_where_the_server_sorts(catalog, sorts, requests):
    rows = catalog.query({"find": "badge", "sort": "-id", "take": 3}, works := Works(sorts))
    assert (rows, len(works.calls)) == (BADGES[:-4:-1], requests)


def test_a_condition_goes_to_the_server_and_a_met_total_ends_the_list(catalog):
    assert catalog.query(OPEN_JOBS, works := Works()) == JOBS[1::2]
    assert works.calls == [("listJobs", {"team_id": "~", "state": "open", "limit": 50})]


def test_one_day_fills_both_bounds_of_a_window_with_a_margin(catalog):
    sent, shifts = [], [{"id": 1, "at": "2026-01-02"}, {"id": 2, "at": "2026-01-03"}]
    rows = catalog.query(
        {"find": "shift", "where": {"at": "2026-01-02"}}, lambda _, given: sent.append(given) or shifts
    )
    assert (rows, sent) == (shifts[:1], [{"from": "2026-01-01", "to": "2026-01-04"}])


@pytest.mark.parametrize("sql", ["* FROM a", "a.* FROM a NATURAL JOIN b", "a.* FROM a JOIN b USING (NAME)"])
def test_sql_gets_the_columns_that_it_does_not_name(catalog, sql):
    tables = {name: {"find": "team"} for name in "ab"}
    assert catalog.query(tables, Works(), sql=f"SELECT {sql}") == TEAMS
    assert catalog.query(tables, Works(), sql="SELECT count(*) n FROM a NATURAL JOIN b") == [{"n": 5}]


class Meeting(Works):
    """Each of the `meets` tests holds for some calls, which wait until all of them are under way."""

    def __init__(self, width, *meets):
        super().__init__()
        self.width, self.threads, self.active, self.most = width, set(), [], 0
        self._meets = [(test, threading.Barrier(2, timeout=20)) for test in meets]

    def concurrency(self, tool):
        return self.width

    def execute(self, tool, given):
        self.active.append(tool.name)
        self.most = max(self.most, len(self.active))
        self.threads.add(threading.current_thread())
        assert tool.effect == "read" or self.active == [tool.name]
        for test, barrier in self._meets:
            if test(tool.name, given):
                barrier.wait()
        time.sleep(0.002)
        self.active.remove(tool.name)
        return self(tool, given)


JOBS_AND_BADGES = {"j": {"find": "job"}, "b": {"find": "badge"}}
COUNTS = "SELECT (SELECT count(*) FROM j) AS j, (SELECT count(*) FROM b) AS b"


def award(team, badge):
    finds = {"team_id": {"find": "team", **team}, "badge_id": {"find": "badge", **badge}}
    return [{"name": "giveAward", "arguments": finds}]


def test_two_tables_are_read_side_by_side_and_so_are_their_later_pages(catalog):
    works = Meeting(10, lambda _, given: not given.get("offset"), lambda _, given: given.get("offset") == 50)
    assert catalog.query(JOBS_AND_BADGES, works, sql=COUNTS) == [{"j": 100, "b": 200}]
    assert len(works.calls) == 2 + 4


@pytest.mark.parametrize("width", [1, 3])
def test_all_lookups_share_their_sources_limit_and_one_at_a_time_means_the_callers_thread(catalog, width):
    works = Meeting(width)
    tables = {"j": {"find": "desk"}, "b": {"find": "badge"}}
    assert catalog.query(tables, works, sql=COUNTS) == [{"j": 300, "b": 200}]
    assert works.most <= width and len(works.calls) == 1 + 10 + 4
    assert width > 1 or works.threads == {threading.current_thread()}


def test_two_finds_of_a_write_are_read_side_by_side_and_reported_in_order(catalog):
    works = Meeting(10, lambda name, given: name != "giveAward" and not given.get("offset"))
    *events, end = catalog.run(award({"name": "Team 2"}, {"name": "Badge 170"}), works, approve=True)
    assert (end.result, end.touched) == ({"team_id": 2, "badge_id": 170}, ["team Team 2 (2)", "badge Badge 170 (170)"])
    assert [event.step for event in events[1:]] == [0, 0, 1, 1, 2, 2]


def test_what_was_read_ahead_of_a_pause_is_not_read_again(catalog):
    calls = [
        "teams = listTeams()",
        'desks = listDesks(team_id="$teams[?].id$")',
        "badges = listBadges()",
        'giveAward(team_id="$desks.items[0].id$", badge_id="$badges.items[0].id$")',
    ]
    works = Meeting(10, lambda name, _: name in ("listTeams", "listBadges"))
    pause = catalog.run(calls, works, approve=True).finish()
    saved = RunState.model_validate_json(pause.state.model_dump_json())
    end = catalog.run(saved, again := Works(), approve=True, answers={pause.question: 1}).finish()
    assert (end.result, [name for name, _ in again.calls]) == (
        {"team_id": 0, "badge_id": 1},
        ["listDesks", "giveAward"],
    )


def test_no_lookup_overtakes_a_write(catalog):
    calls = [
        "a = listTeams()",
        "b = listBadges()",
        'giveAward(team_id="$a[0].id$", badge_id="$b.items[0].id$")',
        "c = listTeams()",
        'giveAward(team_id="$c[1].id$", badge_id=1)',
    ]
    assert catalog.run(calls, works := Meeting(10), approve=True).finish().type == "plan_completed"
    assert [name for name, _ in works.calls][2:] == ["giveAward", "listTeams", "giveAward"]


def test_the_first_find_that_fails_is_the_error_and_no_thread_outlives_the_run(catalog):
    works = Meeting(10)
    end = catalog.run(award({"name": "Nobody"}, {"name": "Nothing"}), works, approve=True).finish()
    assert (end.code, end.message[:7], works.made("giveAward")) == ("no_match", "No team", [])
    assert not any(each.is_alive() for each in works.threads - {threading.current_thread()})
