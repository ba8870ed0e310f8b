"""A row keeps its own parent: of several kinds, in the same result, or in the same element of a call's list."""

import pytest
import yaml

from goals import call, find
from helpers import array, operation, parameter, record, spec
from toolpath import FindError, RunError

NAMED, LINE = record(id="integer", name="string"), record(id="integer", text="string")
OPERATIONS = {
    "GET /orgs": ("listOrgs", array(NAMED)),
    "GET /projects": (
        "listProjects",
        array(record(id="integer", name="string", org_id="integer", parent_id="integer")),
    ),
    "DELETE /projects/{project}": ("deleteProject", None),
    "GET /orgs/{org}/secrets": ("listOrgSecrets", array(NAMED)),
    "GET /projects/{project}/secrets": ("listProjectSecrets", array(NAMED)),
    "DELETE /orgs/{org}/secrets/{secret}": ("deleteOrgSecret", None),
    "GET /orders": ("listOrders", array(record(id="integer", name="string", buyer="string", lines=array(LINE)))),
    "DELETE /orders/{order}": ("deleteOrder", None),
    "DELETE /orders/{order}/lines/{line}": ("deleteLine", None),
    "GET /buyers": ("listBuyers", array(record(id="integer", name="string", code="string"))),
}
KEYS = {name: {"is": f"{name}.id"} for name in ("org", "project", "secret", "order", "line")}
MAP = """
entities:
  org: {key: id, name: name}
  project: {key: id, name: name, fields: {org_id: {is: org.id}, parent_id: {is: project.id}}}
  secret: {key: id, name: name, within: [org, project]}
  order: {key: id, name: name, fields: {buyer: {is: buyer.code}}}
  line: {key: id, within: order, name: []}
  buyer: {key: [id, code], name: name}
tools:
  listOrgs: {returns: [{entity: org, at: "[]", covers: all}]}
  listOrgSecrets: {returns: [{entity: secret, at: "[]", covers: all}]}
  listProjectSecrets: {returns: [{entity: secret, at: "[]", covers: all}]}
  listOrders: {returns: [{entity: order, at: "[]", covers: all}, {entity: line, at: "[].lines[]", covers: all}]}
"""
RESULTS = {
    "listOrgs": [{"id": 1, "name": "Acme"}],
    "listProjects": [{"id": 1, "name": "Site", "org_id": 1}, {"id": 2, "name": "Blog", "org_id": 1, "parent_id": 1}],
    "listOrgSecrets": [{"id": 5, "name": "TOKEN"}],
    "listProjectSecrets": [{"id": 5, "name": "DB"}],
    "listOrders": [
        {"id": 1, "name": "May", "buyer": "C-1", "lines": [{"id": 1, "text": "Mug"}, {"id": 2, "text": "Tea"}]},
        {"id": 2, "name": "June", "buyer": "C-2", "lines": [{"id": 1, "text": "Tea"}]},
        {"id": 3, "name": "July", "buyer": None, "lines": []},
    ],
    "listBuyers": [{"id": 7, "name": "Initech", "code": "C-1"}, {"id": 8, "name": "Hooli", "code": "C-2"}],
}
TEA = find("line", where={"text": "Tea"}, take="all")


@pytest.fixture(scope="module")
def store(new_catalog):
    paths = {"/returns": {"post": operation("send", body=record(items=array(record(order="integer", line="integer"))))}}
    for address, (name, returns) in OPERATIONS.items():
        method, path = address.split()
        keys = [parameter(each[1:-1], "path", "integer") for each in path.split("/") if "{" in each]
        paths.setdefault(path, {})[method.lower()] = operation(name, returns=returns, parameters=keys)
    catalog = new_catalog(spec(paths, title="Store"))
    catalog.apply_map({"store": yaml.safe_load(MAP) | {"parameters": KEYS}})
    return catalog


def orders(**where):
    return call("deleteOrder", order=find("order", where=where, take="all"))


@pytest.mark.parametrize(
    ("made", "wanted"),
    [
        (call("deleteOrgSecret", secret=find("secret", take="all")), [[1, 5]]),
        (call("deleteLine", line=TEA), [[1, 2], [2, 1]]),
        (call("deleteLine", order=2, line=find("line")), [[2, 1]]),
        (call("deleteOrder", order=find("order", of=find("line", where={"text": "Mug"}))), [[1]]),
        (orders(lines={"count": 0}), [[3]]),
        (call("send", items=[{"line": TEA}]), [[[{"order": 1, "line": 2}, {"order": 2, "line": 1}]]]),
        (call("send", items=[{"order": 2, "line": TEA}]), [[[{"order": 2, "line": 1}]]]),
        (call("deleteProject", project=find("project", of=find("project", "Site"))), [[2]]),
        *((orders(buyer=value), [[1]]) for value in ("Initech", "C-1", 7, {"starts": "Init"})),
        (orders(buyer={"in": ["Hooli", None]}), [[2], [3]]),
    ],
)
def test_each_row_is_written_under_its_own_parent(store, made, wanted):
    sent = []

    def server(tool, given):
        return RESULTS[tool.name] if tool.effect == "read" else sent.append([*given.values()])

    assert store.run([made], server, approve=True).finish().type == "plan_completed"
    assert sent == wanted


@pytest.mark.parametrize(
    ("made", "said"),
    [
        (call("deleteOrgSecret", secret=find("secret", "DB", of=find("project", "Site"))), "one within a `project`"),
        (call("deleteLine", line=find("line", "Tea")), "no name of line.*Nearest: text"),
    ],
)
def test_a_find_that_the_call_cannot_mean_is_refused(store, made, said):
    with pytest.raises(FindError, match=said):
        store.resolve([made])


def test_a_map_with_only_lists_and_keys_serves_and_hides_nothing(new_catalog):
    depot, crate = (parameter(name, "path", "integer") for name in ("depot", "crate"))
    van = record(id="integer", depot_id="integer")
    paths = {
        "/depots": {"get": operation("listDepots", returns=array(record(id="integer", vans=array(van))))},
        "/vans": {"get": operation("listVans", returns=array(van))},
        "/depots/{depot}/stock": {"get": operation("listCrates", parameters=[depot])},
        "/crates/{crate}": {"get": operation("getCrate", parameters=[crate])},
    }
    crates = """
      entities: {crate: {key: id, fields: {weight: {type: integer}}}}
      tools:
        listCrates: {returns: [{entity: crate, at: "[]", covers: all}], parameters: {depot: {is: depot.id}}}
        getCrate: {returns: [{entity: crate, covers: one}], parameters: {crate: {is: crate.id}}}
    """
    catalog = new_catalog(spec(paths, title="Yard"))
    catalog.apply_map({"yard": yaml.safe_load(crates)})
    vans = [{"id": number, "depot_id": 1} for number in range(3)]
    results = {"listDepots": [{"id": 1, "vans": vans[:1]}], "listVans": vans, "listCrates": [{"id": 4}]}

    def ids(question):
        return [row["id"] for row in catalog.query(question, lambda tool, _: results[tool.name])]

    assert ids(find("depot", where={"vans": {"count": 3}})) == [1]  # the list inside the row is shortened
    assert ids(find("crate")) == [4]
    with pytest.raises(RunError, match="No row of listCrates shows weight"):
        ids(find("crate", where={"weight": 5}))


def test_a_row_may_be_on_several_lists_and_a_full_name_needs_no_shared_parent(new_catalog):
    project, full = parameter("project", "path"), record(name="string", source="string")
    paths = {
        "/projects": {"get": operation("projects", returns=array(record(id="string")))},
        **{
            f"/projects/{{project}}/{name}": {"get": operation(name, returns=array(row), parameters=[project])}
            for name, row in (("tasks", record(id="string")), ("disks", full), ("backups", full))
        },
    }
    facts = """
      parameters: {project: {is: project.id}}
      entities:
        task: {key: id, belongs_to: []}
        disk: {key: id, within: project, fields: {id: {last_segment_of: name}, source: {is: none}}}
        backup: {key: id, within: project, fields: {id: {last_segment_of: name}, source: {is: disk.name}}}
    """
    catalog = new_catalog(spec(paths, title="Cloud"))
    catalog.apply_map({"cloud": yaml.safe_load(facts)})
    results = {
        ("projects", None): [{"id": "a"}, {"id": "b"}],
        ("tasks", "a"): [{"id": "1"}, {"id": "2"}],
        ("tasks", "b"): [{"id": "1"}],
        ("disks", "a"): [{"name": "projects/a/disks/d"}],
        ("backups", "b"): [{"name": "projects/b/backups/x", "source": "projects/a/disks/d"}],
    }

    def rows(question):
        return catalog.query(question, lambda tool, given: results.get((tool.name, given.get("project")), []))

    in_a, in_b = find("project", id="a"), find("project", id="b")
    assert [each["id"] for each in rows(find("task", of=in_a) | {"not": {"project": in_b}})] == ["2"]
    assert len(rows(find("backup", where={"source": find("disk", of=in_a, take="all")}))) == 1
