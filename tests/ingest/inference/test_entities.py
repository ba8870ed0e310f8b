from pathlib import Path

from apis import api, inferred
from helpers import array, operation, parameter, record, spec
from toolpath_ingest.inference.old_infer import infer
from toolpath_ingest.readers.sources import ReadOptions, read_sources


def tools(source, **options):
    found = [tool for each in read_sources(source, ReadOptions(**options)) for tool in each.tools]
    infer(found)
    return found


def test_entities():
    album = record(
        "SimplifiedAlbumObject", id="string", name="string", artists=array(record("Artist", id="string", name="string"))
    )
    paging = [parameter("cursor"), parameter("request_id"), parameter("X-Api-Key", "header")]
    paths = {
        "/albums/{id}": {"get": operation("album", returns=album, parameters=[parameter("id", "path")])},
        "/artists/{artistID}": {"get": operation("artist", parameters=[parameter("artistID", "path")])},
        "/new": {"get": operation("new", returns=record(data=record(items=array(album))), parameters=paging)},
        "/counts": {"get": operation("counts", returns=array(record("Album", id="boolean")))},
    }
    contracts = {tool.name: tool.metadata.api_contract for tool in tools(spec(paths))}

    def fields(values):
        return {getattr(each, "path", None) or each.name: each.field for each in values if each.field}

    assert fields(contracts["album"].consumes) == {"id": "album.id"}
    assert fields(contracts["album"].produces) == {"artists[].id": "artist.id"}
    assert fields(contracts["new"].produces) == {
        "data.items[].id": "album.id",
        "data.items[].artists[].id": "artist.id",
    }
    assert [(each.role, each.field) for each in contracts["new"].consumes] == [
        ("context", None),
        ("context", None),
        ("auth", None),
    ]
    assert fields(contracts["counts"].produces) == {}


def test_a_key_named_for_its_role():
    folder = record(id="string", parent_id="string", owner_id="string")
    paths = {
        "/folders/{id}": {"get": operation("folder", returns=array(folder), parameters=[parameter("id", "path")])},
        "/users/{id}": {"get": operation("user", parameters=[parameter("id", "path")])},
    }
    assert tools(spec(paths))[0].metadata.api_contract.produces[2].field == "user.id"


def test_graphql_goes_by_its_types():
    found = inferred(Path(__file__).parents[2] / "fixtures" / "apiary" / "apiary.graphql")
    assert found.gives("hives") == {"edges[].node.id": "hive.id", "edges[].node.keeper.id": "keeper.id"}
    assert found.takes("inspectHive") == {"input.hiveId": "hive.id"}
    assert found.takes("renameHive") == {"id": "hive.id"}
    assert found.output("search", "keeper.id").selector == {"__typename": "Keeper"}


def test_inference_can_run_again_on_what_it_stored():
    user = record("User", id="string", login="string")
    repository = record("Repository", id="string", name="string", owner=user)
    found = api(
        {
            "GET /users/{username}": {"returns": user},
            "GET /repos/search": {"returns": array(repository)},
            "GET /repos/{owner}/{repo}": {"returns": repository},
            "POST /transfers": {"body": record(to=record(user_id="string"))},
        }
    )
    assert found.gives("GET /repos/search")["[].owner.login"] == "repository.owner user.username"
    stored = [tool.model_validate_json(tool.model_dump_json()) for tool in found.tools]
    infer(stored)
    assert stored == found.tools
