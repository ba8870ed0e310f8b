"""Calls with finds, resolved and run against a stand-in."""

import json
import operator
import random

import pytest

from forge import ADA, BOB, BOBBY, BUG, DEBUG, DOCS, Forge, forge_spec, issue
from goals import call, find
from helpers import array, cypher, lines, operation, parameter, record, spec
from toolpath import Plan, ToolpathError
from toolpath_cypher.errors import BindingError

SITE = {"owner": "ada", "repo": "site"}
ME = find("me")
BOBS = find("user", where={"login": {"starts": "bob"}}, take="all")
IN_SITE = find("repository", "site", of=ME)


@pytest.fixture(scope="module")
def forge(new_catalog):
    return new_catalog(forge_spec())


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
        ({"where": {"status": "done"}, "take": "all"}, [3, 7]),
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
        ({"where": {"created by": "bob"}}, [1]),
        (
            {"where": {"author": {"ne": BOBS}}, "take": "all"},
            [2, 3, 4, 6, 7],
        ),
        ({"find": "closed issue", "take": "all"}, [3, 7]),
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
    ("keys", "said"),
    [
        ({"where": {"colour": "red"}}, "shows id, number, title, state, votes"),
        ({"sort": "colour", "take": 1}, "shows id, number, title, state, votes"),
        ({"where": {"state": "purple"}}, "open, closed"),
        ({"as": "purple"}, "No list or relation is called 'purple'"),
        ({"find": "stale ticket", "take": "all"}, "which issue is 'stale'"),
        ({"find": "nuisance", "take": "all"}, "which issue is 'nuisance'"),
        ({"colour": "red"}, "fields go in `where`"),
    ],
    ids=str,
)
def test_what_cannot_be_bound_is_an_error_that_says_what_is_on_offer(forge, keys, said):
    with pytest.raises(BindingError, match=said):
        forge.resolve([close(**keys)])


def test_a_condition_is_sent_and_checked_too(forge, server):
    def careless(tool, arguments):
        return server(tool, arguments | {"state": "all"})

    plan = forge.resolve([close(where={"state": "closed"}, take="all")])
    forge.run(plan, careless, approve=True).finish()
    assert (plan.steps[0].arguments["state"], numbers(server)) == ("closed", [3, 7])


def test_no_match_and_several_matches_are_answers(run, server):
    assert "The nearest of 7: Login fails" in run(close("Login fail")).message
    assert sorted(each["number"] for each in run(close("Flaky")).options) == [4, 5]
    assert server.writes == []


def test_only_a_read_takes_a_searchs_top_result_and_says_so(run, server):
    assert "stands in" in run(call("userRepos", username=find("user", "Lovelace"))).notes[0]
    assert run(call("follow", username=find("user", "Lovelace"))).code == "no_match"


def test_lookups_only_read_and_a_write_shows_what_it_touches(run, server):
    pause = run(call("deleteFlow", id=find("flow", sort="name", take="all")), approve=False)
    assert all(part in pause.message for part in ("in 2 calls", '"f1"', '"etl"', '"f2"', '"report"'))
    assert server.writes == []


def test_a_plan_with_finds_prints_saves_and_runs_later(forge, server, tmp_path):
    plan = forge.resolve([close(where={"assignee": ME, "votes": {"lt": 5}}, sort="-created", take=1)])
    assert "GET /repos/{owner}/{repo}/issues" in plan.to_tree()
    drawn = json.dumps(cypher(forge.explain(plan)), default=str)
    assert all(step.name in drawn for step in plan.steps)
    plan.save(tmp_path / "plan.json")
    forge.run(Plan.load(tmp_path / "plan.json"), server, approve=True).finish()
    assert numbers(server) == [1]


def test_a_find_follows_the_graph(own_shop):
    calls = [call("deleteProduct", product_id=find("product", "Mug"))]
    assert own_shop.resolve(calls).steps[0].name == "listProducts"
    cypher("MATCH (:ToolSchema {toolpath_key: $catalog + 'listProducts'})-[e:PRODUCES]->() DELETE e", own_shop)
    assert own_shop.resolve(calls).steps[0].name != "listProducts"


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
        (call("removeCollaborator", **SITE, username=find("collaborator", take="all")), "listCollaborators"),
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
    assert last(call("getPull", **SITE, index=find("pull request", where={"head": "fast"})))["index"] == 8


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


# Shapes that the forge lacks.


@pytest.fixture(scope="module")
def mailer(new_catalog):
    contact = record("Contact", id="integer", name="string")
    contact_id, season = parameter("contact_id", "path", "integer"), parameter("season_number", "path", "integer")
    ids = parameter("contact_ids") | {"description": "A comma-separated list of contact ids."}
    message = record(to=array(record(contact_id="integer", role="string")), extra={"type": "object"})
    old, new = (
        record("Limit", id="string", tag="string"),
        record("GlobalLimit", id="string", name="string", size="integer"),
    )
    limit_id = parameter("id", "path") | {"description": "The ID of the limit"}
    paths = {
        "/contacts": {"get": operation("listContacts", returns=array(contact))},
        "/contacts/{contact_id}": {"get": operation("getContact", returns=contact, parameters=[contact_id])},
        "/cards": {"get": operation("getCards", parameters=[ids])},
        "/messages": {"post": operation("sendMessage", body=message)},
        "/macros": {"post": operation("createMacro", body=record(rule=record(find="string", replace="string")))},
        "/seasons/{season_number}/episodes": {
            "get": operation("listEpisodes", returns=array(record(id="integer", name="string")), parameters=[season])
        },
        "/episodes/{id}": {"get": operation("getEpisode", parameters=[parameter("id", "path", "integer")])},
    }
    for prefix, name, schema in (("", "Limit", old), ("/v2", "NewLimit", new)):
        paths[f"{prefix}/limits"] = {"get": operation(f"list{name}s", returns=array(schema))}
        paths[f"{prefix}/limits/{{id}}"] = {"get": operation(f"get{name}", returns=schema, parameters=[limit_id])}
    return new_catalog(spec(paths))


EVERYONE = find("contact", take="all")


@pytest.mark.parametrize(
    ("made", "sent"),
    [
        (
            call("sendMessage", to=[{"contact_id": EVERYONE, "role": "cc"}]),
            {"to": [{"contact_id": 1, "role": "cc"}, {"contact_id": 2, "role": "cc"}]},
        ),
        (call("sendMessage", extra={"contact": find("contact", "Bo")}), {"extra": {"contact": 2}}),
        (call("getCards", contact_ids=EVERYONE), {"contact_ids": "1,2"}),
        (call("createMacro", rule={"find": "contact"}), {"rule": {"find": "contact"}}),
    ],
    ids=["list of objects", "open object", "commas", "plain data"],
)
def test_where_a_find_may_stand(mailer, made, sent):
    def server(tool, arguments):
        return [{"id": 1, "name": "Al"}, {"id": 2, "name": "Bo"}] if tool.name == "listContacts" else arguments

    assert mailer.run([made], server, approve=True).finish().result == sent


def test_a_condition_may_be_a_lookups_own_parameter(mailer):
    plan = mailer.resolve([call("getEpisode", id=find("episode", "Pilot", where={"season_number": 2}))])
    assert lines(plan.steps)[0] == "var1 = listEpisodes(season_number=2)"


def test_the_parameter_says_which_of_two_namesakes_is_meant(mailer):
    for name in ("Limit", "NewLimit"):
        assert mailer.resolve([call(f"get{name}", id=find("limit", take=1))]).steps[0].name == f"list{name}s"


def test_a_word_of_the_things_own_schema_narrows_nothing(mailer):
    assert mailer.resolve([call("getNewLimit", id=find("global limit", take="all"))]).steps[0].name == "listNewLimits"


# Shapes of APIs that the planner was not built on.


@pytest.fixture(scope="module")
def office(new_catalog):
    emails, phones = array(record(id="string", email="string")), array(record(id="string", number="string"))
    user = record("User", id="string", login="string", name="string", emails=emails, phone_numbers=phones)
    labels = {"type": "object", "additionalProperties": {"type": "string"}}
    region = record(name="string", slug="string", category_name="string")
    made = {"created_at": "string", "created_by": "string"}
    file = record("File", id="string", filename="string", bytes="integer", labels=labels, region=region, **made)
    status = {"type": "string", "enum": ["SENT", "DRAFT"]}
    fax = record("Fax", id="string", to="string", status=status, owner_id="string", input_file_id="string")
    contact = record("Contact", id="string", name="string", is_customer="boolean", fax_id="string")
    filters = {"faxes": [parameter("To"), parameter("Status")], "contacts": [parameter("owner_id"), parameter("city")]}
    headers = [parameter("tenant-id", "header", required=True), parameter("Idempotency-Key", "header")]
    reviewers = record(reviewers=array("string") | {"description": "The logins of those to ask."})
    paths = {"/reviews": {"post": operation("askForReview", parameters=headers, body=reviewers)}}
    for plural, thing in (("users", user), ("files", file), ("faxes", fax), ("contacts", contact)):
        listing = operation(f"list_{plural}", returns=array(thing), parameters=[*headers, *filters.get(plural, ())])
        deleting = operation(f"delete{thing['title']}", parameters=[parameter("id", "path"), *headers])
        paths |= {f"/{plural}": {"get": listing}, f"/{plural}/{{id}}": {"delete": deleting}}
    paths["/users/{login}/card"] = {"get": operation("getCard", parameters=[parameter("login", "path")])}
    return new_catalog(spec(paths))


def deletion(office, kind, wanted, **headers):
    return lines(office.resolve([call(f"delete{kind}", id=wanted, **headers)]).steps)


@pytest.mark.parametrize(
    ("kind", "wanted", "written"),
    [
        ("File", find("file", where={"labels.app": "web"}), 'labels.app=="web"'),
        ("File", find("file", where={"name": {"contains": "pdf"}}), "filename contains"),
        ("File", find("file", where={"size": {"gt": 5}}), "bytes>5"),
        ("File", find("file", where={"region": "fra1"}), 'where region.name,region.slug=="fra1"'),
        ("File", find("file", sort="-created", take=1), "sort -created_at"),
        ("User", find("user", "ada@example.com"), "emails.email"),
        ("User", find("user", where={"phone": "+1555"}), "phone_numbers.number"),
        ("Fax", find("fax", where={"to": "+1555", "status": "sent"}), 'To="+1555", Status="SENT"'),
        ("Fax", find("fax", of=find("user", "Ada"), take="all") | {"as": "owner"}, "where owner_id=="),
        ("Fax", find("fax", of=find("file", "a.pdf")) | {"as": "input"}, "where input_file_id=="),
        ("Contact", find("customer", take="all"), "is_customer==true"),
    ],
)
def test_a_word_is_bound_to_the_field_that_it_means(office, kind, wanted, written):
    assert written in " ".join(deletion(office, kind, wanted)).replace('\\"', '"')


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("User", find("collaborator", take="all")),
        ("User", find("admin", sort="name", take=1)),
        ("Fax", find("fax", where={"city": "Bonn"}, take="all")),  # only contacts, which mention faxes, have a city
    ],
)
def test_a_find_is_refused_sooner_than_widened(office, kind, wanted):
    with pytest.raises(BindingError):
        deletion(office, kind, wanted)


def test_lookups_take_the_calls_tenant_but_not_its_idempotency_key(office):
    lookup, _ = deletion(office, "File", find("file", "a.pdf"), **{"tenant-id": "t1", "Idempotency-Key": "k"})
    assert lookup == 'var1 = list_files("tenant-id"="t1")'


def test_a_tenant_that_is_left_out_is_asked_once(office):
    assert len(office.resolve([call("deleteFile", id=find("file", "a.pdf"))]).slots) == 1


def test_people_fill_a_parameter_that_says_it_takes_logins(office):
    assert ".login$" in lines(office.resolve([call("askForReview", reviewers=[find("person", "Ada")])]).steps)[-1]


@pytest.fixture(scope="module")
def bank(new_catalog):
    key = parameter("id", "path", "integer")
    amounts = {"current_balance": "number", "safe_balance": "number"}
    paths = {
        "/me": {"get": operation("getMe", returns=record("User", id="integer", name="string"))},
        "/users/{id}": {"put": operation("editUser", parameters=[key])},
    }
    for plural, title in (("accounts", "Account"), ("savings_accounts", "SavingsAccount")):
        things = array(record(title, id="integer", title="string", timestamp="string", **amounts))
        own = key | {"description": f"One of the {plural}."}
        paths[f"/users/{{id}}/{plural}"] = {"get": operation(f"list{title}s", returns=things, parameters=[key])}
        paths[f"/{plural}/{{id}}"] = {"delete": operation(f"delete{title}", parameters=[own])}
    return new_catalog(spec(paths))


def test_where_users_cannot_be_listed_a_thing_is_my_own(bank):
    assert deletion(bank, "Account", find("account", "Cash"))[0] == "var1 = getMe()"


def test_a_short_word_does_not_pass_on_another_things_id(bank):
    assert "listSavingsAccounts" in deletion(bank, "SavingsAccount", find("account", "Cash"))[1]


def test_a_things_one_date_is_its_age_and_a_value_is_the_current_one(bank):
    oldest = find("account", where={"created": {"lt": "2024-01-01"}}, sort="balance", take=1)
    assert all(each in deletion(bank, "Account", oldest)[-1] for each in ("where timestamp<", "sort current_balance"))


def test_a_thing_is_read_through_its_attributes_and_relationships(new_catalog):
    made_by = record(created_by=record(data=record("User", id="string")))
    attributes = record(content="string", due_date="string", current_cost="number", current_cost_date="string")
    todo = record("Todo", id="string", attributes=attributes, relationships=made_by)
    paths = {}
    for plural, thing in (("users", record("User", id="string", name="string")), ("todos", todo)):
        paths[f"/{plural}"] = {"get": operation(f"list_{plural}", returns=array(thing))}
        deleting = operation(f"delete{thing['title']}", parameters=[parameter("id", "path")])
        paths[f"/{plural}/{{id}}"] = {"delete": deleting}
    catalog = new_catalog(spec(paths))
    wanted = find("task", "Call", of=find("user", "Ada"), where={"cost": 3}) | {"as": "creator"}
    *_, written = deletion(catalog, "Todo", wanted)
    assert all(each in written for each in ("attributes.content==", "created_by.data.id==", "current_cost==3"))
    with pytest.raises(BindingError):
        deletion(catalog, "Todo", find("todo", where={"created": {"lt": "2024-01-01"}}))


@pytest.fixture(scope="module")
def chat(new_catalog):
    key, user = parameter("id", "path"), record("User", id="string", name="string")
    room = record("Room", id="string", room_id="string", name="string", host_user_id="string")
    star = record(room="string", message=record(name="string"))
    email = parameter("email", required=True)
    paths = {
        "/rooms": {
            "get": operation("listRooms", returns=array(room)),
            "post": operation("createRoom", returns=record("NewRoom", id="string")),
        },
        "/rooms/{id}": {"delete": operation("deleteRoom", returns=record("OldRoom", id="string"), parameters=[key])},
        "/stars": {"get": operation("listStars", returns=array(star))},
        "/users/by_email": {"get": operation("getUserByEmail", returns=user, parameters=[email])},
        "/users/{id}": {"delete": operation("deleteUser", parameters=[key])},
    }
    return new_catalog(spec(paths))


def test_an_address_that_says_id_takes_the_id(chat):
    assert deletion(chat, "Room", find("room", "Lobby"))[-1].endswith('].id$")')


@pytest.mark.parametrize("wanted", [find("user", "Bob Stone"), find("member", of=find("room", "Lobby"), take="all")])
def test_a_name_is_no_email_and_a_host_is_not_everyone(chat, wanted):
    with pytest.raises(BindingError):
        deletion(chat, "User", wanted)


def test_a_user_is_looked_for_among_members_however_many_things_mention_one(new_catalog):
    user, guild = record("User", id="string", username="string"), parameter("guild_id", "path")
    members = operation("listMembers", returns=array(record(nick="string", user=user)), parameters=[guild])
    paths = {
        "/users/{user_id}": {"get": operation("getUser", returns=user, parameters=[parameter("user_id", "path")])},
        "/guilds/{guild_id}/members": {"get": members},
        "/guilds/{guild_id}/bans/{user_id}": {
            "put": operation("ban", parameters=[guild, parameter("user_id", "path")])
        },
    }
    for noun in (f"{first}{last}o" for first in "bcdfg" for last in ("al", "em", "in", "or", "ut", "ax")):
        paths[f"/{noun}s"] = {"get": operation(f"list_{noun}s", returns=array(record(id="string", user=user)))}
    plan = new_catalog(spec(paths)).resolve([call("ban", guild_id="1", user_id=find("user", "ada"))])
    assert plan.steps[0].name == "listMembers"


def test_a_thing_is_not_as_old_as_what_points_at_it(catalog):
    message = record("Message", id="string", timestamp="string", edited_timestamp="string")
    invite = record("Invite", code="string", created_at="string", target_message_id="string")
    paths = {
        "/messages": {"get": operation("listMessages", returns=array(message))},
        "/invites": {"get": operation("listInvites", returns=array(invite))},
        "/messages/{message_id}": {"delete": operation("deleteMessage", parameters=[parameter("message_id", "path")])},
    }
    catalog.ingest(spec(paths))
    calls = [{"name": "deleteMessage", "arguments": {"message_id": {"find": "message", "sort": "-created", "take": 1}}}]
    assert catalog.resolve(calls).steps[-1].arguments == {"message_id": "$var1[?sort -timestamp | take 1].id$"}
    with pytest.raises(ToolpathError, match="created"):
        catalog.restrict(allow=["listInvites", "deleteMessage"]).resolve(calls)


def test_the_name_to_get_is_the_key_where_that_is_a_name(catalog):
    paths = {
        "/zones": {"get": operation("listZones", returns=array(record("Zone", slug="string", displayName="string")))},
        "/zones/{slug}": {"delete": operation("deleteZone", parameters=[parameter("slug", "path")])},
    }
    catalog.ingest(spec(paths))
    calls = [{"name": "deleteZone", "arguments": {"slug": {"find": "zone", "take": "all", "get": "name"}}}]
    assert catalog.resolve(calls).steps[-1].arguments == {"slug": "$var1[*].slug$"}


def test_a_list_of_items_with_no_type_is_a_choice(catalog):
    either = {"items": [record(id="string", name="string"), record(id="string", user="string")]}
    catalog.ingest(spec({"/rooms": {"get": operation("listRooms", returns=record(rooms=array(either)))}}))
    assert "rooms[].id" in [each.path for each in catalog.tool("listRooms").metadata.api_contract.produces]


def test_a_name_is_not_sent_as_that_of_the_things_holder(new_catalog, tmp_path):
    schema = tmp_path / "forge.graphql"
    schema.write_text("""
        type Label { id: ID!, name: String! }
        type Repository { id: ID!, name: String!, labels: [Label!]! }
        type Query { repository(name: String!): Repository }
        type Mutation { deleteLabel(labelId: ID!): Boolean }
    """)
    label = find("label", "bug", of=find("repository", "site"))
    lookup, *_ = new_catalog(schema).resolve([call("deleteLabel", labelId=label)]).steps
    assert lookup.arguments["name"] == "site"


# Random finds against random data, held against a plain reading of them.

TITLES = ["Login", "login", "Login 2", "Logout", "Typo"]
ORDERINGS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "gte": operator.ge}


def random_conditions(rng):
    """Each with its field, its test as a find writes it, and the same as a function."""
    state, word, user, votes = rng.choice(["open", "closed"]), rng.choice(["log", "out"]), rng.choice([ADA, BOB]), 6
    sign, label = rng.choice(list(ORDERINGS)), rng.choice([BUG, DOCS])
    conditions = [
        ("status", state, lambda each: each["state"] == state),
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
