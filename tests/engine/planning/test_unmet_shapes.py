"""Shapes of APIs that the planner was not built on: which field a find tests, and which it passes."""

import pytest

from goals import call, find
from helpers import array, lines, operation, parameter, record, spec
from toolpath_cypher.errors import BindingError

TENANT = parameter("tenant-id", "header", required=True)


def choice(*values):
    return {"type": "string", "enum": list(values)}


def collection(plural, thing, *filters):
    listing = operation(f"list_{plural}", returns=array(thing), parameters=[TENANT, *filters])
    deleting = operation(f"delete{thing['title']}", parameters=[parameter("id", "path"), TENANT])
    return {f"/{plural}": {"get": listing}, f"/{plural}/{{id}}": {"delete": deleting}}


@pytest.fixture(scope="module")
def school(new_catalog):
    user = record("User", id="integer", login="string", email="string", name=record(first="string", last="string"))
    worker = record(
        "Worker",
        id="string",
        available="boolean",
        activity_name="string",
        activity_sid="string",
        employment_start_date="string",
        probation=record(start_date="string"),
        site_admin="boolean",
        permissions=record(admin="boolean"),
    )
    order = record(
        "Order",
        id="string",
        total="number",
        net_pay="number",
        balance=record(amount="number", currency="string"),
        payments=array(record(amount="number")),
        ship_to=record(name="string", city_locality="string"),
        merged_at="string",
        created_at="string",
        begin_air_date="string",
        end_air_date="string",
        stars_count="integer",
        plan=record(id="string", usage_type="string", status="string"),
        head=record(ref="string"),
    )
    run = record("Run", id="string", status="string", conclusion="string")
    paths = {
        **collection("users", user),
        **collection("workers", worker),
        **collection("orders", order, parameter("starredBy", kind="integer")),
        **collection("runs", run, parameter("status") | {"schema": choice("failure", "queued")}),
        **collection("hooks", record("Hook", id="string", url="string", config=record(url="string"))),
        **collection("categories", record("Category", id="string", category="string", parent_name="string")),
        **collection("forms", record("Form", id="string", name="string", fields=array(record(name="string")))),
        **collection("models", record("Model", id="string", created="integer")),
        **collection("leaves", record("Leave", id="string", description="string")),
        **collection("assets", record("Asset", id="string", mime_type="string", size="integer")),
        **collection("time_off_requests", record("TimeOffRequest", id="string", days="integer")),
        "/profiles/{username}": {"put": operation("editProfile", parameters=[parameter("username", "path")])},
        "/invitations": {"post": operation("invite", body=record(email="string", reviewers=array("string")))},
    }
    return new_catalog(spec(paths))


def written(catalog, *calls):
    return " ".join(lines(catalog.resolve(list(calls)).steps)).replace('\\"', '"')


def deletion(kind, wanted):
    return call(f"delete{kind}", id=wanted, **{"tenant-id": "t"})


@pytest.mark.parametrize(
    ("kind", "wanted", "expected"),
    [
        ("User", find("user", "Ada Byron"), '[?name.first+name.last=="Ada Byron"]'),
        ("Category", find("category", "Food"), '[?category=="Food"]'),
        ("Form", find("form", "Survey"), '[?name=="Survey"]'),
        ("Model", find("model", "big-1"), '[?id=="big-1"]'),
        ("Leave", find("leave", "Ski trip"), 'list_leaves("tenant-id"="t")'),
        ("Worker", find("worker", where={"activity": "Lunch"}), 'activity_name,activity_sid=="Lunch"'),
        ("Worker", find("worker", sort="start date", take=1), "sort employment_start_date"),
        ("Worker", find("worker", where={"admin": True}), "permissions.admin==true"),
        ("Order", find("order", sort="amount", take=1), "sort total"),
        ("Order", find("order", sort="balance", take=1), "sort balance.amount"),
        ("Order", find("order", sort="date", take=1), "sort created_at"),
        ("Order", find("order", sort="air date", take=1), "sort begin_air_date"),
        ("Order", find("order", where={"recipient": "Ada"}), 'ship_to.name=="Ada"'),
        ("Order", find("order", where={"destination city": "Bonn"}), 'ship_to.city_locality=="Bonn"'),
        ("Order", find("order", where={"merged": True}), "merged_at!=null"),
        ("Order", find("order", where={"merged": False}), "merged_at==null"),
        ("Order", find("order", where={"stars": 0}), 'list_orders("tenant-id"="t")'),
        ("Order", find("order", where={"usage type": "metered"}), 'plan.usage_type=="metered"'),
        ("Order", find("order", where={"branch": "fix"}), 'head.ref=="fix"'),
        ("Run", find("run", where={"status": "failed"}), 'check status,conclusion=="failure"'),
        ("Hook", find("webhook", where={"url": {"contains": "old"}}), "config.url contains"),
    ],
)
def test_a_word_is_bound_to_the_field_that_it_means(school, kind, wanted, expected):
    assert expected in written(school, deletion(kind, wanted))


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("Order", find("order", sort="pay date", take=1)),
        ("Order", find("order", where={"status": "open"})),  # only its plan has one
        ("Worker", find("nurse", take="all")),
        ("Worker", find("intern", where={"available": True}, take="all")),
        ("Asset", find("video", sort="-size", take=1)),  # its `mime_type` may say so
        ("TimeOffRequest", find("stale request", where={"days": 2})),
    ],
)
def test_a_find_is_refused_sooner_than_misread(school, kind, wanted):
    with pytest.raises(BindingError):
        school.resolve([deletion(kind, wanted)])


@pytest.mark.parametrize(
    ("kind", "wanted", "note"),
    [
        ("Worker", find("agent", where={"available": True}, take="all"), "'agent' is taken to mean any worker."),
        ("TimeOffRequest", find("leave request", where={"days": 2}), "is taken to mean any time off request."),
    ],
)
def test_another_word_for_the_thing_is_accepted_and_noted(school, kind, wanted, note):
    (diagnostic,) = school.resolve([deletion(kind, wanted)]).diagnostics
    assert diagnostic.message.endswith(note)


def test_a_parameter_that_is_no_key_takes_what_its_name_and_type_say(school):
    plan = school.resolve([call("invite", email=find("user", "ada"), reviewers=[find("user", "bob")])])
    arguments = plan.steps[-1].arguments
    assert (arguments["email"][-7:], arguments["reviewers"][0][-7:]) == (".email$", ".login$")


@pytest.fixture(scope="module")
def cluster(new_catalog):
    space, name = parameter("namespace", "path"), parameter("name", "path")
    namespace, pod = record("Namespace", name="string", title="string"), record("Pod", name="string", node="string")
    role = record("Role", id="string", name="string")
    paths = {
        "/namespaces": {"get": operation("listNamespaces", returns=array(namespace))},
        "/namespaces/{name}": {"delete": operation("deleteNamespace", parameters=[name])},
        "/namespaces/{namespace}/pods": {"get": operation("listPods", returns=array(pod), parameters=[space])},
        "/namespaces/{namespace}/pods/{name}": {"delete": operation("deletePod", parameters=[space, name])},
        "/roles/{name}/children": {"get": operation("listChildren", returns=array(role), parameters=[name])},
        "/roles-by-id/{id}": {"delete": operation("deleteRole", parameters=[parameter("id", "path")])},
    }
    return new_catalog(spec(paths))


@pytest.mark.parametrize(("name", "first"), [("prod", 'listPods(namespace="prod")'), ("Web Shop", "listNamespaces()")])
def test_a_parent_whose_name_is_its_key_is_not_looked_up(cluster, name, first):
    plan = cluster.resolve([call("deletePod", name=find("pod", "api", of=find("namespace", name)))])
    assert lines(plan.steps)[0] == f"var1 = {first}"
    assert plan.steps[-1].arguments["namespace"] == plan.steps[-2].arguments["namespace"]


def test_a_thing_is_not_looked_for_among_its_own_children(cluster):
    with pytest.raises(BindingError):
        cluster.resolve([call("deleteRole", id=find("role", "auditor"))])


@pytest.fixture(scope="module")
def chat(new_catalog):
    room = record("Conversation", id="string", name="string")
    channel = parameter("channel") | {"description": "Conversation ID."}
    messages = record(messages=array(record(ts="string", text="string")))
    sizes = array(record("Size", slug="string", memory="integer"))
    posted = record(channel={"type": "string", "description": "Channel ID."}, timestamp="string", size="string")
    paths = {
        "/conversations.list": {"get": operation("listRooms", returns=record(channels=array(room)))},
        "/conversations.info": {"get": operation("getRoom", returns=record(channel=room), parameters=[channel])},
        "/conversations.history": {
            "get": operation("history", summary="List messages", returns=messages, parameters=[channel])
        },
        "/sizes": {"get": operation("listSizes", returns=sizes)},
        "/pins.add": {"post": operation("pin", body=posted)},
    }
    return new_catalog(spec(paths))


def test_a_thing_with_no_key_is_found_within_the_calls_own_things(chat):
    made = call("pin", channel=find("channel", "general"), timestamp=find("message", sort="-time", take=1))

    def server(tool, arguments):
        if tool.name == "listRooms":
            return {"channels": [{"id": "C1", "name": "random"}, {"id": "C2", "name": "general"}]}
        if tool.name == "history":
            return {"messages": [{"ts": f"{arguments['channel'][1]}{at}.5", "text": "Hi"} for at in (1, 3, 2)]}
        return arguments

    assert chat.run([made], server, approve=True).finish().result == {"channel": "C2", "timestamp": "23.5"}


def test_a_parameter_named_after_an_unlinked_thing_takes_its_key(chat):
    assert "[?where memory==4].slug$" in written(chat, call("pin", size=find("size", where={"memory": 4})))


def test_an_unlinked_thing_gives_nothing_that_the_parameter_does_not_name(chat):
    with pytest.raises(BindingError):
        chat.resolve([call("pin", size=find("message", take=1))])


def test_a_folder_is_found_in_a_list_of_files(new_catalog):
    file, key = record("File", id="string", name="string", type=choice("file", "folder")), parameter("id", "path")
    paths = {
        "/files": {"get": operation("listFiles", returns=array(file))},
        "/files/{id}": {"get": operation("getFile", returns=file, parameters=[key])},
        "/folders/{id}": {"delete": operation("deleteFolder", parameters=[key])},
    }
    made = call("deleteFolder", id=find("folder", "Tax"))
    assert '[?name=="Tax" | where type=="folder"].id$' in written(new_catalog(spec(paths)), made)


def test_my_posts_are_not_those_that_i_liked(new_catalog):
    posts = array(record("Post", id="string", created_at="string"))
    user = parameter("user_id", "path") | {"description": "A user's ID, or **self**."}
    paths = {
        "/users/{user_id}": {"get": operation("getUser", returns=record("User", id="string"), parameters=[user])},
        "/users/self/posts/liked": {"get": operation("listLiked", returns=posts)},
        "/users/{user_id}/posts/recent": {"get": operation("listRecent", returns=posts, parameters=[user])},
        "/posts/{id}": {"delete": operation("deletePost", parameters=[parameter("id", "path")])},
    }
    made = call("deletePost", id=find("post", of=find("me"), sort="-created", take=1))
    assert written(new_catalog(spec(paths)), made).startswith('var1 = listRecent(user_id="self")')


def test_those_with_a_manager_are_not_the_managers(new_catalog):
    manager = record(id="string", name="string", status="string", grade="integer")
    statuses = {"marital_status": choice("single", "married"), "job_status": choice("active", "left")}
    employee = record("Employee", id="string", name="string", manager=manager, team_id="string", **statuses)
    teams = collection("teams", record("Team", id="string", name="string"))
    catalog = new_catalog(spec(collection("employees", employee, parameter("manager_id")) | teams))
    wanted = {"manager": find("employee", "Ada"), "status": "active", "team": "QA"}
    plan = written(catalog, deletion("Employee", find("employee", where=wanted, take="all")))
    assert all(each in plan for each in ('job_status=="active"', "list_teams(", "take all].id$"))


def test_a_name_is_that_of_a_thing_under_the_owner_beside_it(new_catalog):
    org, repo = parameter("org", "path"), parameter("repo", "path")
    repos = array(record("Repo", name="string", language="string"))
    paths = {
        "/repos": {"get": operation("listAllRepos", returns=repos)},
        "/orgs/{org}": {"get": operation("getOrg", returns=record("Org", name="string"), parameters=[org])},
        "/orgs/{org}/repos": {"get": operation("listOrgRepos", returns=repos, parameters=[org])},
        "/repos/{org}/{repo}": {"put": operation("watch", parameters=[org, repo])},
    }
    made = call("watch", org="acme", repo=find("repo", where={"language": "Go"}, take="all"))
    assert written(new_catalog(spec(paths)), made).startswith('var1 = listOrgRepos(org="acme")')


def test_a_filter_gets_neither_a_name_for_an_id_nor_a_flag_for_a_date(new_catalog):
    filters = [parameter("team_id"), parameter("done_on"), parameter("done", kind="boolean")]
    teams = collection("teams", record("Team", id="string", name="string"))
    catalog = new_catalog(spec(collection("tasks", record("Task", id="string"), *filters) | teams))
    plan = written(catalog, deletion("Task", find("task", where={"done": False, "team": "Web"}, take="all")))
    assert 'team_id="$var1[?name=="Web"].id$", done=false' in plan


def test_a_list_that_requires_its_paging_is_read_whole(new_catalog):
    paging = [parameter(name, kind="integer", required=True) for name in ("count", "offset")]
    ticket = record("Ticket", id="integer", state="string", status=choice("INPROGRESS", "CLOSED"))
    catalog = new_catalog(spec(collection("tickets", ticket, *paging)))
    tickets = [{"id": at, "state": "ON_HOLD" if at == 140 else "NEW", "status": "INPROGRESS"} for at in range(150)]

    def server(tool, arguments):
        return tickets[arguments["offset"] :][: arguments["count"]] if tool.effect == "read" else arguments["id"]

    made = deletion("Ticket", find("ticket", where={"state": "on hold", "status": "in progress"}))
    assert catalog.run([made], server, approve=True).finish().result == "140"


def test_an_update_keeps_the_keys_that_it_requires_but_was_not_given(new_catalog):
    order, body = record("Order", id="string", name="string", shop_id="string"), record(shop_id="string")
    paths = collection("orders", order) | collection("shops", record("Shop", id="string"))
    editing = operation("updateOrder", parameters=[parameter("id", "path")], body=body | {"required": ["shop_id"]})
    paths["/orders/{id}"]["patch"] = editing
    plan = written(new_catalog(spec(paths)), call("updateOrder", id=find("order", "Lunch")))
    assert 'shop_id="$var1[?name=="Lunch"].shop_id$"' in plan


def test_a_full_name_gives_the_owner_too(new_catalog):
    made = call("deleteLabel", id=find("label", "bug", of=find("repository", "acme/site")))
    address = [parameter("owner", "path"), parameter("repo", "path")]
    repo = record("Repo", name="string", owner=record(login="string"))
    labels = array(record("Label", id="string", name="string"))
    paths = {
        "/repos/{owner}/{repo}": {"get": operation("getRepo", returns=repo, parameters=address)},
        "/repos/{owner}/{repo}/labels": {"get": operation("listLabels", returns=labels, parameters=address)},
        "/labels/{id}": {"delete": operation("deleteLabel", parameters=[parameter("id", "path")])},
    }
    assert written(new_catalog(spec(paths)), made).startswith('var1 = listLabels(owner="acme", repo="site")')


def test_a_parent_that_the_api_does_not_list_is_sent_by_name(new_catalog):
    catalog = new_catalog(spec(collection("routes", record("Route", id="string"), parameter("domain"))))
    made = deletion("Route", find("route", of=find("inbound domain", "in.example.com")))
    assert 'domain="in.example.com"' in written(catalog, made)


def test_a_kind_means_its_parents_own_namesake(new_catalog):
    key, issue = parameter("id", "path"), parameter("issue_id", "path")
    on_commit = record("CommitComment", id="string", line="integer", path="string", body="string")
    on_issue = record("IssueComment", id="string", pinned="boolean", votes="integer", body="string")
    paths = {
        "/comments": {"get": operation("listComments", returns=array(on_commit))},
        "/comments/{id}": {"delete": operation("deleteComment", parameters=[key])},
        "/issues/{issue_id}/comments": {
            "get": operation("listIssueComments", returns=array(on_issue), parameters=[issue]),
            "post": operation("comment", returns=on_issue, parameters=[issue], body=record(quote="string")),
        },
        "/issues/{issue_id}/comments/{id}": {"delete": operation("deleteIssueComment", parameters=[issue, key])},
    }
    made = call("comment", issue_id="7", quote=find("comment", take=1, get="body"))
    assert written(new_catalog(spec(paths)), made).startswith('var1 = listIssueComments(issue_id="7")')
