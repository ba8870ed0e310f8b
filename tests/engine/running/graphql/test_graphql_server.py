"""Against a server that graphql-core itself validates and executes for."""

import json

import graphql
import pytest

from helpers import FIXTURES, Loopback
from toolpath import AuthProfile, HttpExecutor, RunError, SourceError
from toolpath.gateway.views import NameFilter, View
from toolpath_ingest.readers.sources import ReadOptions, read_sources

SCHEMA = graphql.build_schema((FIXTURES / "apiary" / "apiary.graphql").read_text(encoding="utf-8"))
LOGIN = {"Authorization": "Bearer honey"}


def page(items, first=None, after=None):
    """At most two items, whatever is asked for."""
    start = int(after or 0)
    part = items[start : start + min(first, 2)]
    marks = {"hasNextPage": start + len(part) < len(items), "endCursor": str(start + len(part))}
    return {"nodes": part, "edges": [{"cursor": "", "node": each} for each in part], "pageInfo": marks}


class Apiary:
    def __init__(self):
        frames = [{"id": f"f{number}", "name": f"Frame {number}"} for number in range(5)]
        self.keeper = {"__typename": "Keeper", "id": "k", "name": "Ada", "size": "tall"}
        self.all = [
            {"__typename": "Hive", "id": f"h{at}", "name": name, "size": at, "status": "ACTIVE"}
            | {"frames": lambda _, **paging: page(frames, **paging)}
            for at, name in enumerate(["Aster", "Borage", "Clover", "Dill", "Elder"])
        ]

    def hives(self, _, status=None, **paging):
        return page(self.all, **paging)

    def hive(self, _, id):
        if not (found := [each for each in self.all if each["id"] == id]):
            raise graphql.GraphQLError("No such hive.", extensions={"code": "NOT_FOUND"})
        return found[0]

    def search(self, _, text):
        return [each for each in [*self.all, self.keeper] if text.lower() in each["name"].lower()]

    def renameHive(self, info, id, name):
        return self.hive(info, id) | {"name": name}

    def inspectHive(self, info, input):
        return {"inspection": {"id": "i1", "note": input["note"], "hive": self.hive(info, input["hiveId"])}}

    def addNote(self, _, subjectId):
        return True

    def removeFrame(self, _, frameId):
        return True


def answer(request):
    if request.method == "GET":
        return 400, {"errors": [{"message": "Must provide a query."}]}, {}
    if request.headers.get("authorization") != LOGIN["Authorization"]:
        return 401, "Who are you?", {}
    body = json.loads(request.body)
    return graphql.graphql_sync(SCHEMA, body["query"], Apiary(), variable_values=body.get("variables")).formatted


@pytest.fixture(scope="module")
def server():
    with Loopback() as server:
        server.replies["/graphql"] = answer
        yield server


@pytest.fixture(scope="module")
def apiary(new_catalog, server):
    catalog = new_catalog()
    catalog.ingest(f"{server.url}/graphql", "apiary", headers=LOGIN)
    return catalog


@pytest.fixture(scope="module")
def executor():
    with HttpExecutor(auth=AuthProfile(token="honey")) as executor:
        yield executor


@pytest.fixture
def call(apiary, executor):
    return lambda name, /, **arguments: executor.execute(apiary.tool(name), arguments)


def last_body(server):
    return json.loads(server.received[-1].body)


def test_types_are_entities(apiary):
    def field_of(name, parameter):
        contract = apiary.tool(name).metadata.api_contract
        places = {each.name: each.field for each in contract.consumes} | {
            each.place: each.field for each in contract.nested
        }
        return places.get(parameter)

    produced = {each.path: each.field for each in apiary.tool("hives").metadata.api_contract.produces}
    assert produced["edges[].node.id"] == field_of("renameHive", "id") == field_of("hive", "id") == "hive.id"
    assert (produced["edges[].node.keeper.id"], field_of("inspectHive", "input.hiveId")) == ("keeper.id", "hive.id")


def test_values_travel_as_variables(call, server):
    name = '") { id } evil: removeFrame(frameId: "f1'
    assert call("renameHive", id="h1", name=name)["name"] == name
    assert "evil" not in last_body(server)["query"]


def test_the_caller_changes_the_selection_but_cannot_break_out_of_it(call):
    assert call("hive", id="h1", selection="name frames(first: 1) { nodes { id } }") == {
        "name": "Borage",
        "frames": {"nodes": [{"id": "f0"}]},
    }
    with pytest.raises(RunError, match="one list of fields"):
        call("hive", id="h1", selection='id } mutation { removeFrame(frameId: "f1")')


def test_members_of_a_union_keep_their_own_fields(call):
    assert [each["size"] for each in call("search", text="a")] == [0, 1, "tall"]


def test_errors_in_a_200_are_errors(call):
    with pytest.raises(RunError, match="No such hive") as raised:
        call("hive", id="h9")
    assert (raised.value.stage, raised.value.code) == ("api", "not_found")


def test_connections_page(apiary, executor, server):
    calls = [
        {"name": "hives", "label": "all"},
        {
            "name": "hive",
            "arguments": {"id": '$all.edges[?node.name=="Elder"].node.id$', "connection": "frames"},
            "label": "one",
        },
        {"name": "removeFrame", "arguments": {"frameId": '$one.frames.nodes[?name=="Frame 4"].id$'}},
    ]
    assert apiary.run(calls, executor, approve=True).finish().result is True
    assert last_body(server)["variables"] == {"frameId": "f4"}


ELDER = {"find": "hive", "name": "Elder"}


@pytest.mark.parametrize(
    ("name", "arguments", "sent"),
    [
        ("renameHive", {"id": ELDER, "name": "Fir"}, {"id": "h4", "name": "Fir"}),
        (
            "renameHive",
            {"id": {"find": "hive", "sort": "-size", "skip": 1, "take": 1}, "name": "Fir"},
            {"id": "h3", "name": "Fir"},
        ),
        ("addNote", {"subjectId": ELDER}, {"subjectId": "h4"}),
        ("inspectHive", {"input": {"hiveId": ELDER}}, {"input": {"hiveId": "h4"}}),
        ("removeFrame", {"frameId": {"find": "frame", "name": "Frame 3", "of": ELDER}}, {"frameId": "f3"}),
    ],
)
def test_a_find_works_for_a_mutations_id(apiary, executor, server, name, arguments, sent):
    end = apiary.run([{"name": name, "arguments": arguments}], executor, approve=True).finish()
    assert (end.type, last_body(server)["variables"]) == ("plan_completed", sent), end


@pytest.mark.parametrize(
    "reply", [(404, "Not here", {}), (200, "<html>GraphiQL</html>", {}), {"errors": [{"message": "?"}]}]
)
def test_an_endpoint_is_known_however_it_answers_a_get(server, reply):
    server.replies["/other"] = lambda request: reply if request.method == "GET" else answer(request)
    (source,) = read_sources(f"{server.url}/other", ReadOptions(LOGIN))
    assert (source.kind, len(source.tools)) == ("graphql", 8)


def test_a_server_without_introspection_says_so(apiary, server):
    server.replies["/closed"] = (400, {"errors": [{"message": "GraphQL introspection is not allowed."}]}, {})
    with pytest.raises(SourceError, match="Ingest its SDL"):
        apiary.ingest(f"{server.url}/closed")


BLOG = """
    type Post { id: ID! title: String! }
    type Tag { id: ID! name: String! }
    type Query { posts: [Post!]! tags: [Tag!]! }
    type Mutation { posts: PostMutations! post(id: ID!): PostOps }
    type PostMutations { delete(id: ID!): Post }
    type PostOps { removeTag(id: ID!): String }
"""


def test_finds_reach_a_mutation_inside_a_group(catalog, api, tmp_path):
    posts = [{"id": "p1", "title": "Spring"}, {"id": "p2", "title": "Autumn"}]
    queries = {"posts": posts, "tags": [{"id": "t1", "name": "bees"}, {"id": "t2", "name": "wax"}]}
    mutations = {
        "posts": {"delete": lambda _, id: next(each for each in posts if each["id"] == id)},
        "post": lambda _, id: None if id == "gone" else {"removeTag": lambda _, **tag: f"{tag['id']} off {id}"},
    }

    def blog(request):
        body = json.loads(request.body)
        root = mutations if body["query"].startswith("mutation") else queries
        schema = graphql.build_schema(BLOG)
        return graphql.graphql_sync(schema, body["query"], root, variable_values=body["variables"]).formatted

    def end_of(name, **arguments):
        calls = [{"name": name, "arguments": arguments}]
        return catalog.run(calls, HttpExecutor(f"{api.url}/graphql"), approve=True).finish()

    api.replies["/graphql"] = blog
    (tmp_path / "blog.graphql").write_text(BLOG)
    catalog.ingest(tmp_path / "blog.graphql")
    autumn = {"find": "post", "name": "Autumn"}
    assert end_of("posts_delete", id=autumn).result == posts[1]
    assert end_of("post_removeTag", post_id=autumn, id={"find": "tag", "name": "wax"}).result == "t2 off p2"
    assert "did not run, since `post` is null" in end_of("post_removeTag", post_id="gone", id="t1").message


def test_a_group_is_no_way_round_a_denied_mutation(catalog, tmp_path):
    (tmp_path / "blog.graphql").write_text(BLOG)
    catalog.ingest(tmp_path / "blog.graphql")
    offered = View(catalog, NameFilter(None, ["*delete*"])).catalog().tools()
    assert {tool.name for tool in offered} == {"posts", "tags", "post", "post_removeTag"}


@pytest.mark.parametrize(
    ("reply", "is_in_doubt"),
    [
        ({"data": {"renameHive": None}, "errors": [{"message": "null", "path": ["renameHive", "name"]}]}, True),
        ({"data": None, "errors": [{"message": "no", "path": ["renameHive", "name"], "type": "FORBIDDEN"}]}, True),
        ({"data": None, "errors": [{"message": "the mail server is down", "path": ["renameHive"]}]}, True),
        ({"data": None, "errors": [{"message": "timeout"}]}, True),
        ({"errors": [{"message": "oops", "extensions": {"code": "INTERNAL_SERVER_ERROR"}}]}, True),
        ("<html>Thanks</html>", True),
        ({"data": None, "errors": [{"message": "no", "path": ["renameHive"], "type": "NOT_FOUND"}]}, False),
        ({"data": None, "errors": [{"message": "Unknown field", "locations": []}]}, False),
        ({"errors": [{"message": "Syntax error"}]}, False),
    ],
)
def test_a_mutation_that_may_have_run_says_so(apiary, api, reply, is_in_doubt):
    api.replies["/graphql"] = reply
    with HttpExecutor(f"{api.url}/graphql", AuthProfile(headers=LOGIN)) as own, pytest.raises(RunError) as failure:
        own.execute(apiary.tool("renameHive"), {"id": "h1", "name": "Yarrow"})
    assert ("may have happened" in str(failure.value)) == is_in_doubt


RELAY = """
    interface Node { id: ID! }
    type Query { hives(first: Int, after: String): HiveConnection! node(id: ID!): Node }
    type Mutation { removeFrame(frameId: ID!): Boolean! }
    type Hive implements Node { id: ID! name: String! frames(first: Int, after: String): FrameConnection! }
    type Frame implements Node { id: ID! name: String! }
    type HiveConnection { nodes: [Hive!]! pageInfo: PageInfo! }
    type FrameConnection { nodes: [Frame!]! pageInfo: PageInfo! }
    type PageInfo { hasNextPage: Boolean! endCursor: String }
"""


def test_a_connection_that_only_node_reaches_is_listed(catalog, server, executor):
    schema, root = graphql.build_schema(RELAY), Apiary()
    root.node = lambda info, id: {"__typename": "Frame"} if id.startswith("f") else root.hive(info, id)

    def relay(request):
        body = json.loads(request.body or "{}")
        return graphql.graphql_sync(
            schema, body.get("query", ""), root, variable_values=body.get("variables")
        ).formatted

    server.replies["/relay"] = relay
    catalog.ingest(f"{server.url}/relay", "relay")
    assert {tool.name for tool in catalog.tools()} == {"hives", "node", "node_Hive", "removeFrame"}
    frame = {"find": "frame", "name": "Frame 4", "of": {"find": "hive", "name": "Dill"}}
    calls = [{"name": "removeFrame", "arguments": {"frameId": frame}}]
    assert catalog.run(calls, executor, approve=True).finish().result is True
    assert last_body(server)["variables"] == {"frameId": "f4"}
    with pytest.raises(RunError, match="another type than Hive"):
        executor.execute(catalog.tool("node_Hive"), {"id": "f1", "connection": "frames"})
    for denied in ("node", "node_Hive"):  # either can read what the other does
        visible = View(catalog, NameFilter(None, [denied])).catalog().tools()
        assert {tool.name for tool in visible} == {"hives", "removeFrame"}
