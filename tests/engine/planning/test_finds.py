"""Calls with finds, resolved and run against a stand-in."""

import json
import operator
import random

import pytest

from forge import ADA, BOB, BOBBY, BUG, DEBUG, DOCS, Forge, forge_spec, issue
from goals import call, find
from helpers import cypher, lines
from toolpath import FindError, Plan

SITE = {"owner": "ada", "repo": "site"}
ME = find("me")
BOBS = find("user", where={"login": {"starts": "bob"}}, take="all")
IN_SITE = find("repository", "ada/site")


@pytest.fixture(scope="module")
def forge(new_catalog):
    catalog = new_catalog(forge_spec())
    author = {"fields": {"user.login": {"as": "author"}}}
    catalog.apply_map({"forge": {"entities": {"issue": author, "comment": author}}})
    return catalog


@pytest.fixture
def server():
    return Forge()


@pytest.fixture
def run(forge, server):
    return lambda *calls, approve=True: forge.run(list(calls), server, approve=approve).finish()


@pytest.fixture
def last(run, server):
    """The arguments of the last call, in a run that must complete."""

    def arguments(*calls):
        end = run(*calls)
        assert end.type == "plan_completed", end.message
        return server.calls[-1][1]

    return arguments


def close(*name, **keys):
    return call("editIssue", **SITE, index=find("issue", *name, **keys), state="closed")


def numbers(server):
    return sorted(each["index"] for each in server.writes)


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({"name": "Login fails"}, [1]),
        ({"name": "typo"}, [3]),  # closed, and in another case
        ({"where": {"number": 6}}, [6]),
        ({"where": {"state": "Closed"}, "take": "all"}, [3, 7]),
        ({"where": {"state": {"ne": "open"}, "votes": {"gt": 0}}}, [3]),
        ({"where": {"votes": {"gte": 2, "lt": 4}}, "take": "all"}, [2, 3]),
        ({"where": {"votes": {"lte": 1}}, "take": "all"}, [1, 7]),
        ({"where": {"title": {"in": ["Typo", "Dark mode"]}}, "take": "all"}, [3, 7]),
        ({"where": {"title": {"contains": "fails"}}, "take": "all"}, [1, 2]),
        ({"where": {"title": {"starts": "slow"}}}, [6]),
        ({"where": {"label": {"contains": "bug"}}}, [1]),
        ({"where": {"assignee": None, "state": "open"}, "take": "all"}, [4, 5, 6]),
        ({"where": {"assignee": ME}}, [1]),
        ({"where": {"assignee": find("user", "Bob Stone")}}, [2]),
        ({"where": {"author": "bob"}}, [1]),
        ({"where": {"author": "bobby@example.com"}}, [5]),
        (
            {"where": {"author": {"ne": BOBS}}, "take": "all"},
            [2, 3, 4, 6, 7],
        ),
        ({"any": [{"labels": "docs"}, {"votes": {"gt": 4}, "author": "ada"}], "take": "all"}, [3, 6]),
        ({"not": {"state": "open", "assignee": None}, "take": "all"}, [1, 2, 3, 7]),
        ({"where": {"labels": {"count": {"gt": 0}}}, "take": "all"}, [1, 2, 3]),
        ({"where": {"milestone": "Beta"}}, [2]),  # the issue shows only its id
        ({"of": find("milestone", "Beta 2")}, [6]),
        ({"of": find("user", "bobby"), "as": "author"}, [5]),
        ({"of": [find("label", "debug"), find("milestone", id=7)]}, [2]),
        ({"sort": "-created", "take": 1}, [7]),
        ({"sort": "-votes", "take": 2}, [5, 6]),
        ({"sort": "votes", "skip": 1, "take": 1}, [1]),
    ],
    ids=str,
)
def test_each_key_picks_the_right_things(last, server, keys, wanted):
    last(close(**keys))
    assert numbers(server) == wanted


def test_take_with_no_sort_is_the_top_of_the_list_and_reads_no_further(forge, last, server):
    top = Forge()(forge.tool("listIssues"), {"state": "all"})[0]
    assert last(close(take=1))["index"] == top["number"]
    assert len(server.calls) == 2


def test_get_passes_on_another_field(last):
    assert last(call("createIssue", **SITE, title=find("user", "bob", get="email")))["title"] == "bob@example.com"


def test_several_results_fill_a_list(last):
    labels = find("label", where={"name": {"contains": "bug"}}, take="all")
    assert sorted(last(call("createIssue", **SITE, labels=labels))["labels"]) == [1, 2]


def test_the_same_find_is_looked_up_once(forge):
    plan = forge.resolve([call("createIssue", **SITE, assignees=[ME], title=find("me", get="email")), close("Typo")])
    assert [step.name for step in plan.steps] == ["me", "createIssue", "listIssues", "editIssue"]


def test_a_later_call_takes_an_earlier_result_by_label(last):
    made = call("createIssue", label="new", **SITE, labels=[find("label", "docs")])
    assert last(made, call("editIssue", **SITE, index="$new.number$", state="closed"))["index"] == 99


def test_a_bare_scope_is_settled_if_there_is_only_one(last, run):
    assert last(call("listTeams", org=find("organization"))) == {"org": "acme"}
    assert run(call("getUser", username=find("user"))).reason == "choice"


def test_an_open_scope_comes_from_the_way_to_the_find(last):
    edit = call("editIssue", index=find("issue", "Typo", of=find("repository", "dotfiles")), state="open")
    assert last(edit) == {"owner": "bob", "repo": "dotfiles", "index": 3, "state": "open"}


def test_a_find_cannot_name_another_parent_than_its_call(run, server):
    assert run(close("Typo", of=find("repository", "notes"))).code == "no_match"
    assert server.writes == []


@pytest.mark.parametrize(
    ("loose", "exact"),
    [
        ({"where": {"status": "open"}}, {"where": {"state": "open"}}),
        ({"where": {"state": "opened"}}, {"where": {"state": "open"}}),
        ({"find": "closed issue"}, {"where": {"state": "closed"}}),
        ({"where": {"closed": True}}, {"where": {"state": "closed"}}),
        ({"find": "isue", "name": "Typo"}, {"name": "Typo"}),
        ({"sort": "-voting", "where": {"labels": 2}}, {"sort": "-votes", "where": {"labels": {"count": 2}}}),
    ],
    ids=str,
)
def test_a_loose_name_is_refused_with_calls_that_work(forge, loose, exact):
    with pytest.raises(FindError) as refusal:
        forge.resolve([close(**loose)])
    assert refusal.value.suggestion == [close(**exact)]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"where": {"colour": "red"}}, "issue has no field `colour`. Nearest: "),
        ({"sort": "colour", "take": 1}, "issue has no field `colour`"),
        ({"where": {"state": "purple"}}, "'purple' is no value of issue.state"),
        ({"sort": "state", "take": 1}, "no known order"),
        ({"where": {"votes": "many"}}, "is a number"),
        ({"as": "purple"}, "no relation or list `purple`"),
        ({"find": "stale issue", "take": "all"}, "no entity `stale issue`"),
        ({"find": "nuisance", "take": "all"}, "no entity `nuisance`"),
        ({"find": "milestone", "name": "Beta"}, "takes issue.number"),
        ({"find": "comment", "take": 1, "get": "id"}, "`id` is comment.id"),
        ({"colour": "red"}, "fields go in `where`"),
    ],
    ids=str,
)
def test_no_suggestion_drops_a_word_or_changes_the_thing(forge, keys, said):
    with pytest.raises(FindError, match=said) as refusal:
        forge.resolve([close(**keys)])
    assert refusal.value.suggestion is None


def test_several_relations_are_listed(forge):
    with pytest.raises(FindError, match="Say with `as`") as refusal:
        forge.resolve([close(of=ME)])
    assert sorted(refusal.value.nearest) == ["assignee", "author"]


def test_a_condition_is_sent_and_checked_too(forge, server):
    def careless(tool, arguments):
        return server(tool, arguments | {"state": "all"})

    plan = forge.resolve([close(where={"state": "closed"}, take="all")])
    forge.run(plan, careless, approve=True).finish()
    assert (plan.steps[0].arguments["state"], numbers(server)) == ("closed", [3, 7])


def test_no_match_and_several_matches_are_answers(run, server):
    assert "The nearest of 7: Login fails" in run(close("Login fail")).message
    choice = run(close("Flaky"))
    assert choice.message == "2 are named 'Flaky'. Which issue is meant?"
    labels = [f"Flaky ({n}), owner ada, repo site, id 10{n}, created_at 2024-01-0{n}" for n in (4, 5)]
    assert sorted(choice.labels) == labels
    assert server.writes == []


def test_a_name_is_exact_and_a_search_is_confirmed_for_a_write(run, last):
    assert run(call("userRepos", username=find("user", "Lovelace"))).code == "no_match"
    assert last(call("getUser", username=find("user", search="Lovelace", take=1))) == {"username": "ada"}
    assert run(call("follow", username=find("user", search="Lovelace", take=1))).labels == ["Ada Lovelace (ada)"]


def test_lookups_only_read_and_a_write_shows_what_it_touches(run, server):
    pause = run(call("deleteFlow", id=find("flow", sort="name", take="all")), approve=False)
    assert all(part in pause.message for part in ("in 2 calls", '"f1"', '"etl"', '"f2"', '"report"'))
    assert server.writes == []
    assert run(call("deleteFlow", id=find("flow", "etl"))).touched == ["flow etl (f1)"]


def test_a_plan_with_finds_prints_saves_and_runs_later(forge, server, tmp_path):
    plan = forge.resolve([close(where={"assignee": ME, "votes": {"lt": 5}}, sort="-created", take=1)])
    assert "GET /repos/{owner}/{repo}/issues  (forge)" in plan.to_tree()
    assert {line[:9].strip() for line in plan.passes} == {"bind", "route", "push down"}
    drawn = json.dumps(cypher(forge.explain(plan)), default=str)
    assert all(step.name in drawn for step in plan.steps)
    plan.save(tmp_path / "plan.json")
    forge.run(Plan.load(tmp_path / "plan.json"), server, approve=True).finish()
    assert numbers(server) == [1]


def test_a_find_follows_the_graph(own_shop):
    calls = [call("deleteProduct", product_id=find("product", "Mug"))]
    assert own_shop.resolve(calls).steps[0].name == "listProducts"
    cypher("MATCH (:ToolSchema {toolpath_key: $catalog + 'listProducts'})-[e:RETURNS]->() DELETE e", own_shop)
    with pytest.raises(FindError, match="listBestsellers"):
        own_shop.resolve(calls)


# What real servers showed.


def test_me_is_the_owner(last):
    assert last(call("getRepo", owner=ME, repo="site")) == SITE


def test_a_name_means_one_thing_only_under_its_owner(last):
    starred = find("repository", of=ME, sort="-stars", take=1)
    assert last(call("deleteRepo", owner=ME, repo=starred)) == {"owner": "ada", "repo": "notes"}
    assert last(call("deleteRepo", owner="bob", repo=find("repository", "site")))["owner"] == "bob"


def test_a_name_means_one_thing_only_where_it_was_made(last, server):
    last(call("deletePoolQueue", pool_name="local", name=find("queue", "urgent")))
    assert server.calls[0] == ("listPoolQueues", {"pool_name": "local"})


def test_a_parameter_that_only_ranks_is_no_filter(last):
    repo = find("repository", "site", of=find("user", "bob"))
    assert last(call("deleteRepo", repo=repo)) == {"owner": "bob", "repo": "site"}


def test_a_key_in_a_body_is_looked_for_in_the_calls_own_scope(last):
    assert last(call("editIssue", **SITE, index=1, labels=[find("label", "bug")]))["labels"] == [1]


def test_an_author_is_not_the_owner_in_the_address(last):
    mine = find("comment", of=find("issue", id=1), where={"author": ME}, sort="-created", take=1)
    assert last(call("deleteComment", **SITE, id=mine))["id"] == 3


@pytest.mark.parametrize(
    ("person", "login"),
    [
        (find("user", of=find("issue", "Login fails", of=IN_SITE), as_="author"), "bob"),
        (find("user", of=find("repository", "dotfiles"), as_="owner"), "bob"),
        (find("comment", of=find("issue", "Typo", of=IN_SITE), sort="created", take=1, get="author"), "bobby"),
    ],
    ids=["author", "owner", "get"],
)
def test_the_person_in_a_role(last, person, login):
    assert last(call("follow", username=person)) == {"username": login}


@pytest.mark.parametrize(
    ("made", "lookup"),
    [
        (call("follow", username=find("user", of=ME, as_="follower", take="all")), "myFollowers"),
        (call("follow", username=find("user", of=ME, as_="following", take="all")), "myFollowing"),
        (
            call("removeCollaborator", **SITE, username=find("user", as_="collaborators", take="all")),
            "listCollaborators",
        ),
    ],
    ids=["followers", "following", "collaborators"],
)
def test_the_list_that_people_are_on(forge, made, lookup):
    assert forge.resolve([made]).steps[0].name == lookup


def test_what_i_starred_need_not_be_mine(last, server):
    last(call("getRepo", repo=find("repository", "dotfiles", of=ME, as_="starred")))
    assert server.called == ["myStars", "getRepo"]


def test_a_list_holds_the_things_of_its_plainest_address(last):
    assert last(call("getPull", **SITE, index=find("pull request", "Cache")))["index"] == 8


def test_an_object_is_not_known_by_another_things_id(last):
    assert last(call("getPull", **SITE, index=find("pull request", where={"head.ref": "fast"})))["index"] == 8


def test_a_parents_own_list_beats_a_search_in_it(last):
    assert last(call("getTeam", id=find("team", "Design", of=find("organization", "acme")))) == {"id": 5}


def test_a_tag_is_no_name(run):
    assert run(call("deleteFlow", id=find("flow", "old"))).code == "no_match"


def test_a_name_goes_to_the_filter_for_its_own_kind(last, server):
    assert last(call("deleteRun", id=find("flow run", "heron"))) == {"id": "r3"}
    assert server.calls[0] == ("readRuns", {"flow_runs": {"name": {"any_": ["heron"]}}})


def test_a_name_stands_for_a_parents_id(last, server):
    last(call("deleteRun", id=find("flow run", where={"flow": "report"}, take="all")))
    assert sorted(each["id"] for each in server.writes) == ["r1", "r4"]


@pytest.mark.parametrize(
    ("made", "sent"),
    [
        (call("deleteRun", id=find("flow run", "otter")), {"id": "r0"}),
        (call("follow", username=find("user", "bob stone")), {"username": "bob"}),
        (call("follow", username=find("user", "bob@example.com")), {"username": "bob"}),
    ],
    ids=["filter", "search", "address"],
)
def test_a_stricter_filter_hides_no_match(last, made, sent):
    assert last(made) == sent


def test_a_lookup_that_is_made_again_keeps_its_other_conditions_and_guesses_nothing(run, server):
    assert run(call("deleteRun", id=find("flow run", "otter", of=find("flow", "report")))).code == "no_match"
    assert "The nearest of 3: Ada Lovelace" in run(call("userRepos", username=find("user", "Ada Lovelice"))).message
    assert server.writes == []


# Random finds against random data, held against a plain reading of them.

TITLES = ["Login", "login", "Login 2", "Logout", "Typo"]
ORDERINGS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "gte": operator.ge}


def random_conditions(rng):
    """Each with its field, its test as a find writes it, and the same as a function."""
    state, word, user, votes = rng.choice(["open", "closed"]), rng.choice(["log", "out"]), rng.choice([ADA, BOB]), 6
    sign, label = rng.choice(list(ORDERINGS)), rng.choice([BUG, DOCS])
    conditions = [
        ("state", state, lambda each: each["state"] == state),
        ("votes", {sign: votes}, lambda each: ORDERINGS[sign](each["votes"], votes)),
        ("title", {"contains": word}, lambda each: word in each["title"].lower()),
        ("author", user["login"], lambda each: each["user"] == user),
        ("assignee", find("user", user["full_name"]), lambda each: each["assignee"] == user),
        ("label", label["name"], lambda each: label in each["labels"]),
    ]
    return rng.sample(conditions, rng.randint(0, 3))


def random_issue(rng, number):
    return issue(
        number,
        rng.choice(TITLES),
        state=rng.choice(["open", "closed"]),
        votes=rng.randint(0, 12),
        user=rng.choice([ADA, BOB, BOBBY]),
        assignee=rng.choice([ADA, BOB, BOBBY, None]),
        labels=rng.sample([BUG, DEBUG, DOCS], rng.randint(0, 2)),
    )


def meant(issues, keys):
    """What a find's writer means, of the issues that meet its conditions. Nothing, if that is in doubt."""
    if name := keys.get("name"):
        alike = [each for each in issues if each["title"].lower() == name.lower()]
        issues = [each for each in alike if each["title"] == name] or alike
    if "sort" in keys:
        issues = sorted(issues, key=lambda each: each["created_at"], reverse=keys["sort"].startswith("-"))
        issues = issues[keys["skip"] :][: keys["take"]]
    return sorted(each["number"] for each in issues) if "take" in keys or len(issues) == 1 else []


def test_no_condition_is_dropped_and_no_wrong_item_is_written(forge):
    written = 0
    for seed in range(40):
        rng = random.Random(seed)
        conditions = random_conditions(rng)
        ordered = {"sort": rng.choice(["created", "-created"]), "skip": rng.randint(0, 1), "take": rng.randint(1, 2)}
        keys = rng.choice([{}, {"name": rng.choice(TITLES)}]) | rng.choice([{}, {"take": "all"}, ordered])
        plan = forge.resolve([close(where={field: test for field, test, _ in conditions}, **keys)])
        for order in range(5):
            server = Forge(order)
            server.issues = [random_issue(rng, number) for number in range(1, rng.randint(2, 28))]
            forge.run(plan, server, approve=True).finish()
            passing = [each for each in server.issues if all(holds(each) for _, _, holds in conditions)]
            assert numbers(server) == meant(passing, keys), (seed, order, lines(plan.steps))
            written += bool(server.writes)
    assert written > 80
