from collections import Counter

import pytest
from neo4j.graph import Node, Path, Relationship

from helpers import array, cypher, mcp_tool, operation, parameter, record, spec
from toolpath.lab.tour import tour_of


def parts_of(value):
    if isinstance(value, Node | Relationship):
        yield value
    elif isinstance(value, Path):
        yield from (*value.nodes, *value.relationships)
    elif isinstance(value, list):
        for item in value:
            yield from parts_of(item)


def drawn(query):
    """The nodes by name, and the edges."""
    parts = {part for row in cypher(query) for part in parts_of(list(row.values()))}
    nodes = {part["name"]: part for part in parts if isinstance(part, Node)}
    return nodes, [part for part in parts if isinstance(part, Relationship)]


def titled(tour, start):
    return next(query for title, query in tour.queries.items() if title.startswith(start))


@pytest.fixture(scope="module")
def kilns(new_catalog):
    """One tool gives a kiln's id by two paths, and no tool gives a glaze's."""
    kiln = record("Kiln", id="string")
    return new_catalog(
        spec(
            {
                "/kilns": {"get": operation("listKilns", returns=record(kilns=array(kiln), spare_kiln=kiln))},
                "/kilns/{kiln_id}": {"delete": operation("deleteKiln", parameters=[parameter("kiln_id", "path")])},
                "/glazes/{glaze_id}": {"get": operation("getGlaze", parameters=[parameter("glaze_id", "path")])},
            }
        )
    )


@pytest.mark.parametrize(
    ("title", "shown", "hidden"),
    [
        ("An overview", {"kiln", "kiln.id", "listKilns", "deleteKiln", "glaze"}, set()),
        ("One entity's tools", {"kiln", "listKilns", "deleteKiln"}, {"getGlaze"}),
        ("A plan", {"listKilns", "kiln.id", "deleteKiln"}, {"getGlaze"}),
        ("A find", {"kiln", "kiln.id", "listKilns"}, {"deleteKiln"}),
        ("An impact", {"listKilns", "kiln.id", "deleteKiln"}, {"getGlaze"}),
        ("The tools with no producer", {"getGlaze", "glaze.id"}, {"deleteKiln"}),
    ],
)
def test_each_ready_query_draws_its_subject_with_no_parallel_edges(kilns, title, shown, hidden):
    nodes, edges = drawn(titled(tour_of(kilns), title))
    assert nodes.keys() & (shown | hidden) == shown
    assert max(Counter((edge.nodes, edge.type) for edge in edges).values()) == 1


def test_nodes_that_release_1_wrote_get_captions_and_effects(kilns):
    cypher("MATCH (n) WHERE n.toolpath_key STARTS WITH $catalog REMOVE n.caption, n:Reads:Writes", kilns)
    nodes, _ = drawn(titled(tour_of(kilns), "A plan"))
    assert {node["caption"] for node in nodes.values()} == {"list kilns", "kiln id", "delete kiln"}
    assert ("Reads" in nodes["listKilns"].labels, "Writes" in nodes["deleteKiln"].labels) == (True, True)


def test_a_tools_colour_is_that_of_its_effect_and_not_of_its_catalog(kilns):
    style = tour_of(kilns).style
    assert style.index(f"node.Tool_{kilns.sessions.store.identifier} ") < style.index("node.Writes ")


def test_a_catalog_with_no_edges_has_a_tour_and_its_names_stay_text(catalog):
    catalog.ingest([mcp_tool("brew_tea", "Brew tea")], name="kitchen")
    tour = tour_of(catalog)
    assert "brew_tea" in drawn(titled(tour, "An overview"))[0]
    assert "<-" not in tour.guide()
