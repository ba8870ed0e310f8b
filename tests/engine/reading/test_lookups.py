"""Prompts whose keys come from a named list, a position, an earlier request or a chained lookup."""

import pytest
from pydantic import BaseModel

from helpers import array, lines, operation, parameter, record, spec

FILM = record("Film", id="integer", title="string", runtime="integer", budget="integer")
PERSON = record("Person", id="integer", name="string", birthday="string", birthplace="string")
SCENE = record("Scene", scene_number="integer", name="string")
READS = {
    "/films/{film_id}": ("getFilm", FILM),
    "/films/search": ("searchFilms", array(FILM)),
    "/films/latest": ("latestFilm", FILM),
    "/films/{film_id}/reviews": ("listReviews", array(record("Review", id="integer", text="string"))),
    "/films/{film_id}/similar": ("listSimilarFilms", array(FILM)),
    "/films/{film_id}/cast": ("listCast", array(PERSON)),
    "/films/{film_id}/crew": ("listCrew", array(PERSON)),
    "/films/{film_id}/scenes/{scene_number}": ("getScene", SCENE),
    "/people/{person_id}": ("getPerson", PERSON),
    "/people/search": ("searchPeople", array(PERSON)),
    "/people/{person_id}/acted": ("listActed", array(FILM)),
    "/people/{person_id}/produced": ("listProduced", array(FILM)),
}


@pytest.fixture(scope="module")
def films(new_catalog):
    paths = {}
    for path, (name, returns) in READS.items():
        parameters = [parameter(each[1:-1], "path", "integer") for each in path.split("/") if "{" in each]
        parameters += [parameter("query", required=True)] * ("search" in path)
        paths[path] = {"get": operation(name, returns=returns, parameters=parameters)}
    paths["/films/{film_id}"]["delete"] = operation("deleteFilm", parameters=[parameter("film_id", "path", "integer")])
    return new_catalog(spec(paths))


@pytest.mark.parametrize(
    ("prompt", "chain", "guess"),
    [
        ("Reviews of a film produced by Ada Lind", ["searchPeople", "listProduced", "listReviews"], "`produced` list"),
        ("Who is the lead actor of Low Tide?", ["searchFilms", "listCast", "getPerson"], "`cast` list"),
        ("Reviews of the latest silent film", ["latestFilm", "listReviews"], "“latest silent”"),
    ],
)
def test_a_read_asks_before_it_takes_a_named_list(films, prompt, chain, guess):
    plan = films.plan(prompt, chain[-1])
    assert [step.name for step in plan.steps] == chain
    assert any(guess in each.message for each in plan.diagnostics if each.code == "unread")


@pytest.mark.parametrize("prompt", ["Delete Ada Lind's film", "Delete the latest silent film"])
def test_a_write_guesses_no_named_list(films, prompt):
    plan = films.plan(prompt, "deleteFilm")
    assert [step.name for step in plan.steps] == ["deleteFilm"]
    assert plan.steps[0].arguments == {"film_id": "$film_id$"}


def test_an_ordinal_fills_a_key_that_is_named_for_its_entity(films):
    (step,) = films.plan("Get the third scene of film 7", "getScene").steps
    assert step.arguments == {"film_id": 7, "scene_number": 3}


def test_a_later_read_is_about_the_earlier_thing(films):
    steps = films.plan("Get film 7 and list similar films").steps
    assert lines(steps) == ["var1 = getFilm(film_id=7)", "var2 = listSimilarFilms(film_id=7)"]


class Route(BaseModel):
    dock_id: str


class Port(BaseModel):
    approach: Route
    dock_id: str
    zone_id: str


def find_port(query: str | None = None) -> Port:
    """Look up a port."""


def list_ferries(origin_dock_id: str, destination_dock_id: str, origin_zone_id: str, destination_zone_id: str) -> str:
    """List the ferries between two ports."""


def test_each_end_of_a_trip_has_its_own_lookup(new_catalog):
    catalog = new_catalog([find_port, list_ferries])
    origin, destination, ferries = catalog.plan("List ferries from Oslo to Kiel", "list_ferries").steps
    assert (origin.arguments, destination.arguments) == ({"query": "Oslo"}, {"query": "Kiel"})
    assert [*ferries.arguments.values()] == ["$var1.dock_id$", "$var2.dock_id$", "$var1.zone_id$", "$var2.zone_id$"]
    _, ferries = catalog.plan("List ferries from Oslo", "list_ferries").steps
    assert ferries.arguments["destination_dock_id"] == "$destination_dock_id$"
