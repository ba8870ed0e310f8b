"""Which of an entity's keys a value is."""

import pytest

from apis import api, inferred
from helpers import array, operation, parameter, record, spec


def test_each_key_of_an_entity_is_its_own_field():
    board = record("Dashboard", id="integer", uid="string", slug="string")
    found = api(
        {
            "GET /dashboards": {"returns": array(board)},
            "GET /dashboards/uid/{uid}": {"returns": board},
            "GET /dashboards/id/{id}": {"parameters": [parameter("id", "path", "integer")]},
            "GET /dashboards/by-slug/{slug}": {},
        }
    )
    assert found.takes("GET /dashboards/uid/{uid}") == {"uid": "dashboard.uid"}
    assert found.takes("GET /dashboards/by-slug/{slug}") == {"slug": "dashboard.slug"}
    assert found.gives("GET /dashboards") == {f"[].{key}": f"dashboard.{key}" for key in ("id", "uid", "slug")}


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
    found = api(
        {
            "GET /images": {"returns": array(record(id="string", name="string"))},
            f"DELETE /images/{{{name}}}": {"parameters": [parameter(name, "path", description=description)]},
        }
    )
    assert found.takes(f"DELETE /images/{{{name}}}") == {name: fields}


@pytest.mark.parametrize(
    ("parameter_name", "member"),
    [("mbid", "mbid"), ("ean", "ean"), ("id", "artistid"), ("artist-id", "resourceId"), ("id", "performer_id")],
)
def test_a_key_under_another_name(parameter_name, member):
    artist = record(**{member: "string"}, name="string")
    item = f"GET /artists/{{{parameter_name}}}"
    found = api({"GET /artists": {"returns": array(artist)}, item: {"returns": artist}})
    assert found.gives("GET /artists") == {f"[].{member}": found.takes(item)[parameter_name]}


def test_a_second_id_is_another_key():
    client = record("Client", id="string", clientId="string")
    found = api(
        {
            "GET /clients": {"returns": array(client), "parameters": [parameter("clientId")]},
            "DELETE /clients/{id}": {},
        }
    )
    assert found.gives("GET /clients") == {"[].id": "client.id", "[].clientId": "client.client_id"}
    assert found.takes("GET /clients") == {"clientId": "client.client_id"}


def test_a_description_says_whose_id_it_is():
    user = record("User", accountId="string", displayName="string")
    account = parameter("accountId", required=True, description="The account ID of the user.")
    found = api(
        {
            "GET /user/search": {"returns": array(user)},
            "GET /user/groups": {"parameters": [account]},
            "PUT /lead": {"body": record(leadAccountId="string")},
        }
    )
    assert found.gives("GET /user/search") == {"[].accountId": "user.id"}
    assert found.takes("PUT /lead") == {"leadAccountId": "user.id"}


@pytest.mark.parametrize(
    ("returns", "path"),
    [(array("string"), "[]"), (record(accounts=array("string")), "accounts[]"), (record(ids=array("string")), "ids[]")],
)
def test_a_list_of_bare_ids(returns, path):
    found = api({"GET /accounts": {"returns": returns}, "GET /accounts/{account}": {"returns": record(id="string")}})
    assert found.gives("GET /accounts") == {path: "account.id"}


def test_a_thing_with_a_sha_is_no_envelope_and_has_no_other_id():
    commit = record("Commit", sha="string", commit=record(message="string"))
    found = api(
        {
            "GET /commits": {"returns": array(commit)},
            "GET /commits/{sha}/pulls": {},
            "POST /reviews": {"body": record(commit_id="string")},
        }
    )
    assert found.gives("GET /commits")["[].sha"] == found.takes("POST /reviews")["commit_id"] == "commit.sha"


def test_a_manager_is_an_employee_where_there_are_no_users():
    found = api(
        {
            "GET /employees": {"returns": array(record("Employee", id="string", name="string"))},
            "PATCH /employees/{id}": {"body": record(manager_id="string")},
        }
    )
    assert found.takes("PATCH /employees/{id}")["manager_id"] == "employee.id"


def test_the_schema_of_a_lists_items_says_whose_ids_they_are():
    members = record(members=array({"$ref": "#/components/schemas/UserId"}))
    paths = {
        "/users/{id}": {"get": operation("getUser", returns=record(id="string"), parameters=[parameter("id", "path")])},
        "/rooms.members": {"get": operation("listMembers", returns=members)},
    }
    found = inferred(spec(paths, components={"schemas": {"UserId": {"type": "string"}}}))
    assert found.gives("GET /rooms.members") == {"members[]": "user.id"}


def test_the_id_that_an_address_names_comes_before_another():
    invoice = record("Invoice", invoice_id="string", invoice_uuid="string")
    found = api({"GET /invoices": {"returns": array(invoice)}, "GET /invoices/{invoice_uuid}/pdf": {}})
    assert found.output("GET /invoices", "invoice.id").path == "[].invoice_uuid"


def test_the_id_that_is_all_a_deed_takes_is_of_a_thing_that_exists(tmp_path):
    schema = tmp_path / "blog.graphql"
    schema.write_text(
        "type Post { id: ID! } type Query { posts: [Post] }"
        " type Mutation { publishPost(id: ID!): Post createPost(id: ID!): Post }"
    )
    blog = inferred(schema)
    assert (blog.takes("publishPost"), blog.takes("createPost")) == ({"id": "post.id"}, {})
