"""Which field of its entity a parameter takes."""

import pytest

from apis import api, inferred, text
from helpers import array, operation, parameter, record, spec

URI = {"type": "string", "format": "uri"}


def test_each_key_of_an_entity_is_its_own_field():
    board = record("Dashboard", id="integer", uid="string", slug="string")
    paths = ["GET /dashboards/uid/{uid}", "GET /dashboards/id/{id}", "GET /dashboards/by-slug/{slug}"]
    found = api({"GET /dashboards": {"returns": array(board)}} | {key: {"returns": board} for key in paths})
    assert [[*found.takes(path).values()] for path in paths] == [
        ["dashboard.uid"],
        ["dashboard.id"],
        ["dashboard.slug"],
    ]
    assert sorted(found.entities["dashboard"].key) == ["id", "slug", "uid"]


@pytest.mark.parametrize(
    ("name", "description", "fields"),
    [
        ("imageIdOrName", "", "image.id image.name"),
        ("id", "ID or name of the image", "image.id image.name"),
        ("name", "Image name or ID", "image.name image.id"),
        ("image", "image name (not id!)", "image.name"),
        ("id", "The ID of the image. Its name is not accepted.", "image.id"),
    ],
)
def test_a_parameter_takes_a_name_or_an_id(name, description, fields):
    deleting = {f"DELETE /images/{{{name}}}": {"parameters": [parameter(name, "path", description=description)]}}
    found = api({"GET /images": {"returns": array(record(id="string", name="string"))}} | deleting)
    assert found.takes(*deleting) == {name: fields}


@pytest.mark.parametrize(
    ("name", "member"),
    [("mbid", "mbid"), ("ean", "ean"), ("id", "artistid"), ("artist-id", "resourceId"), ("pk", "id"), ("id", "_id")],
)
def test_a_key_under_another_name(name, member):
    artist, item = record(**{member: "string"}, name="string"), f"GET /artists/{{{name}}}"
    found = api({"GET /artists": {"returns": array(artist)}, item: {"returns": artist}})
    assert found.takes(item) == {name: f"artist.{member}"}


def test_a_compound_key():
    user = record("User", id="integer", login="string")
    repository = record("Repository", id="integer", name="string", owner=user)
    found = api({"GET /users/{username}": {"returns": user}, "GET /repos/{owner}/{repo}": {"returns": repository}})
    assert found.takes("GET /repos/{owner}/{repo}") == {"owner": "repository.owner.login", "repo": "repository.name"}
    assert found.entities["repository"].key == ["id", ["owner.login", "name"]]
    assert found.refers("repository") == {"owner.login": "user.login"}


def test_a_key_that_only_queries_take():
    user = record("User", accountId="string", displayName="string")
    found = api(
        {
            "GET /user": {"returns": user, "parameters": [parameter("accountId", required=True)]},
            "PUT /lead": {"body": record(leadAccountId="string")},
        }
    )
    assert found.takes("PUT /lead") == {"leadAccountId": "user.accountId"}


@pytest.mark.parametrize(
    ("member", "path"),
    [
        ({"url": URI}, "url"),
        ({"_links": record(self=record(href="string"))}, "_links.self.href"),
        ({"name": text("The resource name. Format: `projects/{project}/topics/{topic}`")}, "name"),
    ],
)
def test_a_key_that_ends_an_address(member, path):
    found = api({"GET /topics": {"returns": array(record(title="string", **member))}, "DELETE /topics/{topic_id}": {}})
    topic = found.entities["topic"]
    assert (topic.key, topic.fields["id"].last_segment_of, topic.name) == (["id"], path, ["title"])


def test_a_whole_resource_name():
    def whole(name, pattern):
        return {"parameters": [parameter(name, "path", pattern=pattern)]}

    topics = record(topics=array(record(name=text("The resource name."))), nextPageToken="string")
    found = api(
        {
            "GET /v1/{parent}/topics": whole("parent", "^projects/[^/]+$") | {"returns": topics},
            "POST /v1/{name}:pause": whole("name", "^projects/[^/]+/topics/[^/]+$"),
        }
    )
    name = found.facts("POST /v1/{name}:pause").parameters["name"]
    assert (name.is_, name.slashes, found.entities["topic"].within) == (["topic.name"], True, None)
    assert found.returns("GET /v1/{parent}/topics") == ["topic topics[] all"]


def test_a_link_declares_a_key():
    made = operation("make", "Create", record("Crate", id="string", seal="string"))
    made["responses"]["200"]["links"] = {"open": {"operationId": "open", "parameters": {"x": "$response.body#/seal"}}}
    opening = operation("open", "Open", parameters=[parameter("x")])
    found = inferred(spec({"/crates": {"post": made}, "/openings": {"post": opening}}))
    assert found.takes("POST /openings") == {"x": "crate.seal"}
    assert (("tools", "open", "parameters", "x", "is"), "declared") in found.knowledge.evidence


def test_the_id_that_is_all_an_action_takes_is_of_a_thing_that_exists(tmp_path):
    schema = tmp_path / "blog.graphql"
    schema.write_text(
        "type Post { id: ID! } type Query { posts: [Post] }"
        " type Mutation { publishPost(id: ID!): Post createPost(id: ID!): Post }"
    )
    blog = inferred(schema)
    assert (blog.takes("publishPost"), blog.takes("createPost")) == ({"id": "post.id"}, {})


def test_a_name_beside_another_placeholder_is_no_key_alone():
    repos = {"GET /repos": {"returns": array(record(id="integer", name="string"))}, "PUT /repos/{org}/{repo}": {}}
    assert api(repos).entities["repository"].key == ["id", ["org", "name"]]
    found = api(repos | {"GET /orgs/{org}": {"returns": record(login="string")}})
    assert found.entities["repository"].within == ["organization"]


def test_an_owner_may_be_any_entity_that_makes_such_rows():
    user = record("User", id="integer", login="string")
    repository = record("Repository", id="integer", name="string", owner=user)
    found = api(
        {
            "GET /users/{username}": {"returns": user},
            "GET /orgs/{org}": {"returns": record("Org", name="string", username="string")},
            "POST /orgs/{org}/repos": {"returns": repository},
            "GET /repos/{owner}/{repo}": {"returns": repository},
        }
    )
    assert found.takes("GET /repos/{owner}/{repo}")["owner"] == "repository.owner.login organization.name"
    assert found.refers("organization") == {}


def test_a_constant_in_a_path_takes_no_key():
    runs = {"returns": array(record("Run", id="string", job_id="string"))}
    wildcard = parameter("job_id", "path") | {"schema": {"type": "string", "enum": ["~"]}}
    found = api(
        {
            "GET /jobs": {"returns": array(record("Job", id="string"))},
            "GET /jobs/{job_id}/runs": runs,
            "GET /jobs/{job_id}/runs/list": runs | {"parameters": [wildcard]},
        }
    )
    assert found.takes("GET /jobs/{job_id}/runs") == {"job_id": "job.id"}
    assert found.takes("GET /jobs/{job_id}/runs/list") == {}


@pytest.mark.parametrize(
    ("name", "schema", "taken"),
    [
        ("id", {"format": "uuid"}, "issue.uuid"),
        ("id", {"kind": "integer", "description": "The internal ID (iid) of the issue"}, "issue.iid"),
        ("issue_name_or_id", {}, "issue.id issue.name"),
    ],
)
def test_a_parameters_format_and_description_say_which_id_it_takes(name, schema, taken):
    issue = record("Issue", id="integer", iid="integer", uuid="string", name="string")
    address = f"GET /issues/{{{name}}}"
    found = api({address: {"returns": issue, "parameters": [parameter(name, "path", **schema)]}})
    assert found.takes(address) == {name: taken}


@pytest.mark.parametrize(("name", "member"), [("user_pk", "user"), ("user_id", "user"), ("user_pk", "user_id")])
def test_a_membership_that_is_picked_by_its_user_takes_the_users_key(name, member):
    user, membership = record("User", id="integer"), record("Membership", id="integer", **{member: "integer"})
    picked = f"DELETE /teams/{{id}}/memberships/{{{name}}}"
    found = api(
        {
            "GET /users/{id}": {"returns": user},
            "GET /teams/{id}/memberships": {"returns": array(membership)},
            picked: {},
        }
    )
    assert found.takes(picked)[name] == f"membership.{member} user.id"


def test_bare_ids_are_of_the_entity_that_their_description_names():
    ids = parameter("ids", description="A list of task IDs")
    found = api(
        {
            "GET /tasks/{id}": {"returns": record("Task", id="integer")},
            "GET /projects/{id}/exports": {"returns": array(record("Export", id="integer")), "parameters": [ids]},
        }
    )
    assert found.takes("GET /projects/{id}/exports")["ids"] == "task.id"


def test_the_reply_to_an_action_is_no_row_of_its_collection():
    found = api(
        {
            "POST /traces/transfer": {"returns": record(destination_project_id="string"), "summary": "Transfer traces"},
            "DELETE /traces/{trace_id}": {},
            "GET /projects/{id}/traces": {"returns": array(record("Trace", id="string", latency="integer"))},
        }
    )
    assert found.takes("DELETE /traces/{trace_id}") == {"trace_id": "trace.id"}
    assert found.returns("GET /projects/{id}/traces") == ["trace [] all"]


@pytest.mark.parametrize(("description", "key"), [("Distinct from the span ID", "context.span_id"), ("", "id")])
def test_a_nested_id_is_the_key_only_if_the_plain_one_is_described_as_another(description, key):
    own = {"type": "string", "description": description.lower()}
    span = record("Span", id=own, context=record(span_id="string"))
    parameters = [parameter("span_id"), parameter("identifier")]
    found = api(
        {"GET /spans": {"returns": array(span), "parameters": parameters}, "GET /spans/{id}": {"returns": span}}
    )
    assert found.takes("GET /spans")["span_id"] == f"span.{key}"
    assert found.facts("GET /spans").parameters["span_id"].filters == key


def test_a_list_that_embeds_the_row_of_a_key_gives_that_rows_id():
    user = record("User", id="integer", name="string")
    found = api(
        {
            "GET /users/{id}": {"returns": user},
            "GET /teams/{id}/memberships": {"returns": array(record("Membership", id="integer", user=user))},
            "GET /teams/{id}/memberships/{user_pk}": {"returns": record("Membership", id="integer", user="integer")},
        }
    )
    assert found.facts("GET /teams/{id}/memberships").returns[0].fields == {"user": "user.id"}


def test_a_lookup_suffix_is_no_part_of_a_keys_name_and_a_name_may_be_translated():
    talk = record("Talk", code="string", name={"type": "object", "additionalProperties": {"type": "string"}})
    found = api({"GET /talks/{code__iexact}": {"returns": talk}}).entities["talk"]
    assert (found.key, found.name) == (["code"], ["name"])


def test_a_mutations_key_is_a_doubt_where_two_ids_fit(tmp_path):
    schema = tmp_path / "traces.graphql"
    schema.write_text("""
        type Query { traces: [Trace] }
        type Mutation { deleteTraces(traceIds: [ID!]!): Boolean }
        type Trace { id: ID!, traceId: ID! }
    """)
    found = inferred(schema)
    assert found.takes("deleteTraces") == {}
    assert [each.guess for each in found.knowledge.doubts] == [["trace.id"]]


def test_the_id_is_the_usual_key_where_another_is_taken_as_often():
    order = record("Order", id="integer", number="integer")
    found = api({"GET /orders/by-number/{number}": {"returns": order}, "DELETE /orders/{id}": {}})
    assert found.entities["order"].key == ["id", "number"]


def test_a_mutation_that_leads_with_a_noun_takes_that_nouns_id(tmp_path):
    schema = tmp_path / "shop.graphql"
    schema.write_text("""
        type Query { collections: [Collection], products: [Product] }
        type Mutation { collectionRemoveProducts(id: ID!, productIds: [ID!]!): Boolean }
        type Collection { id: ID! }
        type Product { id: ID! }
    """)
    assert inferred(schema).takes("collectionRemoveProducts") == {"id": "collection.id", "productIds": "product.id"}


def test_a_link_table_is_keyed_by_both_its_foreign_keys():
    link = record("ArticleTag", article_id="integer", tag_id="integer")
    ends = {f"GET /{noun}s/{{id}}": {"returns": record(noun.title(), id="integer")} for noun in ("article", "tag")}
    found = api(ends | {"GET /article_tags": {"returns": array(link)}})
    assert found.entities["article_tag"].key == [["article_id", "tag_id"]]
