from collections import Counter

import pytest
from neo4j.graph import Node, Path, Relationship

from company import MAP, ingest_company
from helpers import array, cypher, mcp_tool, operation, parameter, record, spec
from toolpath import NotFoundError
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
        ("The services", {"kiln", "listKilns"}, {"deleteKiln"}),
        ("The entities", {"kiln", "glaze"}, {"deleteKiln"}),
        ("The lists and writes", {"kiln", "listKilns", "deleteKiln"}, {"getGlaze"}),
        ("The route", {"listKilns", "kiln", "kiln.id", "deleteKiln"}, {"getGlaze"}),
    ],
)
def test_each_ready_query_draws_its_subject_with_no_parallel_edges(kilns, title, shown, hidden):
    nodes, edges = drawn(titled(tour_of(kilns), title))
    assert nodes.keys() & (shown | hidden) == shown
    assert set(Counter((edge.nodes, edge.type) for edge in edges).values()) <= {1}


def test_a_company_is_drawn_in_one_piece_and_a_source_by_itself(catalog):
    ingest_company(catalog).apply_map(MAP)
    tour = tour_of(catalog, "helpdesk")
    nodes, edges = drawn(titled(tour, "The services"))
    reached = {nodes["crm"]}
    for _ in edges:
        reached |= {node for edge in edges if reached.intersection(edge.nodes) for node in edge.nodes}
    assert {nodes["billing"], nodes["helpdesk"], nodes["invoice.account_ref"]} <= reached
    nodes, _ = drawn(titled(tour, "The entities of helpdesk"))
    shown = {(node["source"], name) for name, node in nodes.items() if "Resource" in node.labels}
    assert {("helpdesk", "ticket"), ("helpdesk", "agent"), ("crm", "customer")} <= shown
    assert ("crm", "rep") not in shown
    with pytest.raises(NotFoundError, match="Did you mean 'helpdesk"):
        tour_of(catalog, "helpdsk")


def test_a_tools_colour_is_that_of_its_effect_and_not_of_its_catalog(kilns):
    style = tour_of(kilns).style
    assert style.index(f"node.Tool_{kilns.sessions.store.identifier} ") < style.index("node.Writes ")


def test_a_catalog_with_no_edges_has_a_tour_and_its_names_stay_text(catalog):
    catalog.ingest([mcp_tool("brew_tea", "Brew tea")], name="kitchen")
    tour = tour_of(catalog)
    assert "kitchen" in drawn(titled(tour, "The services"))[0]
    assert "<-" not in tour.guide()
