"""The edges that inference leaves in the graph."""

from helpers import array, cypher, operation, parameter, record, spec


def item(name, returns=None):
    return {"get": operation(name, returns=returns, parameters=[parameter("id", "path")])}


def edges(catalog, pattern, columns):
    query = f"MATCH {pattern} WHERE field.toolpath_key STARTS WITH $catalog RETURN [{columns}] AS edge"
    return {tuple(row["edge"]) for row in cypher(query, catalog)}


def test_places_alternatives_and_selectors(catalog):
    team = record("Team", id="string", slug="string")
    either = parameter("id", "path", description="The ID or slug of the team")
    kinds = parameter("type", enum=["team", "user"])
    paths = {
        "/teams/{id}": {"get": operation("team", returns=team, parameters=[either])},
        "/users/{id}": item("user"),
        "/search": {"get": operation("search", returns=array(record(id="string")), parameters=[kinds])},
        "/pages": {"post": operation("page", body=record(data=record(teams=array(record(id="string")))))},
    }
    catalog.ingest(spec(paths), "crew")
    assert edges(catalog, "(tool)-[e:CONSUMES]->(field)", "tool.name, e.parameter, e.place, e.rank, field.name") == {
        ("team", "id", "id", 0, "team.id"),
        ("team", "id", "id", 1, "team.slug"),
        ("user", "id", "id", 0, "user.id"),
        ("page", "data", "data.teams[].id", 0, "team.id"),
    }
    assert edges(catalog, "(tool)-[e:PRODUCES]->(field)", "tool.name, e.path, e.selector, field.name") == {
        ("search", "[].id", '{"type": "team"}', "team.id"),
        ("search", "[].id", '{"type": "user"}', "user.id"),
    }


def test_embeddings_join_the_ids_that_names_leave_over(catalog):
    paths = {
        "/films": {"get": operation("films", returns=array(record("Film", id="string")))},
        "/movies/{id}/trailer": item("trailer"),
        "/order_items": {"get": operation("lines", returns=array(record("OrderLine", id="string")))},
        "/orders/{id}/receipt": item("receipt"),
    }
    catalog.ingest(spec(paths), "cinema")
    assert edges(catalog, "(offered)-[e:MAPS_TO]->(field)", "offered.name, e.evidence, field.name") == {
        ("film.id", "embedding", "movie.id")
    }
