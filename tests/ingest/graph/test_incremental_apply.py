"""Applying a map derives only what the change bears on, and gives the graph that deriving everything would."""

import contextlib
import os
import random

import pytest

from helpers import array, cypher, operation, parameter, record, spec
from toolpath import SourceError
from toolpath.learning.observing.storing import News, learn
from toolpath_ingest.graph.maps.facts import nested
from toolpath_ingest.graph.maps.layers import Observations, Passing
from toolpath_ingest.graph.maps.tools import Tools

SEEDS = range(int(os.environ.get("APPLY_SEEDS", "1")))  # more for a longer search
KEEPER = record("Keeper", id="string", name="string", home=record(town="string", code="string"))
HIVE = record(
    "Hive", id="string", name="string", colour="string", keeper_id="string", box="string", meta=record(ref="string")
)
BY_ID = parameter("id", "path")


def get(name, returns=None, *parameters):
    return {"get": operation(name, None, returns, parameters)}


FARM = spec(
    {
        "/hives": get("listHives", array(HIVE), *map(parameter, ("colour", "cursor", "box", "skip")))
        | {"delete": operation("deleteHives", "Delete all hives")},
        "/hives/{id}": get("getHive", HIVE, BY_ID) | {"delete": operation("deleteHive", "Delete", None, [BY_ID])},
        "/hives/{id}/frames": get("listFrames", array(record("Frame", id="integer", note="string")), BY_ID),
        "/keepers": get("listKeepers", array(KEEPER), parameter("town"), parameter("region", required=True)),
        "/keepers/{id}": get("getKeeper", KEEPER, BY_ID),
        "/tenders": get("listTenders", array(record("Tender", id="string", name="string", shift="string"))),
        "/jobs": get(
            "listJobs", array(record("Job", id="string", mood="string")), parameter("mood", default="Odd one")
        ),
        "/boxes/{id}/weight": get("weighBox", None, BY_ID),
        "/stock": get("stock", None, parameter("grade"), parameter("customer_id", required=True)),
        "/visits": {"post": operation("book", body=record(box="string", plan=record(box="string")))},
    },
    "Farm",
)
CRM = spec({"/customers": get("listCustomers", array(record("Customer", id="string", at=record(no="string"))))}, "CRM")
KEYS = ["keeper.id", "keeper.home.code", "hive.name", "colony.id", "crate.tag", "crm/customer.id", "crm/customer.at.no"]
FACTS = {
    "callable": [False],
    "me": ["getKeeper"],
    "paging": [{"by": "offset", "parameter": "skip"}],
    "parameters box is": [*KEYS, "none"],
    "parameters customer_id is": ["crm/customer.id", "none"],
    "mappings keeper.id": [{"hive.meta.ref": 0.5}],
    "entities hive also": ["colony", "swarm"],
    "entities hive name": ["colour", "meta.ref"],
    "entities hive key": ["name", ["id", "meta.ref"]],
    "entities hive within": ["keeper"],
    "entities hive fields box is": KEYS,
    "entities hive fields keeper_id is": ["none", "keeper.name"],
    "entities hive fields weight type": ["number"],
    "entities hive fields meta.ref type": ["integer"],
    "entities keeper also": ["tender"],
    "entities keeper fields home.code is": ["hive.id"],
    "entities frame belongs_to": ["hive"],
    "entities crate key": ["tag"],
    "entities box key": ["serial"],
    "tools stock returns": [[{"entity": entity, "at": "[]", "covers": "all"}] for entity in ("crate", "hive")],
    "tools stock parameters grade is": KEYS,
    "tools stock parameters grade plain": ["grade"],
    "tools stock outputs rows[].tag": ["crate.tag", "grade"],
    "tools stock paging": [{"by": "page", "parameter": "p", "in": "query"}],
    "tools listTenders returns": [[], [{"entity": "keeper", "at": "[]", "covers": "all"}]],
    "tools listJobs parameters mood widest": ["any", 1, True],
    "tools listKeepers parameters town filters": ["home.town", "none"],
    "tools getHive outputs box": ["keeper.id", "none"],
    "tools getHive name": ["inspect"],
    "tools deleteHives description": ["Burns them all.", "Clears the yard."],
    "tools weighBox examples": [["how heavy is it"], ["put it on the scale"]],
    "tools weighBox effect": ["write"],
    "tools book effect": ["read"],
    "tools book parameters plan.box is": KEYS,
}
OF_CRM = [{}, {"entities": {"client": {"also": "customer"}}}, {"entities": {"customer": {"key": "at.no"}}}]


def everything(catalog):
    """Each property of each node, and each edge with its properties."""
    rows = cypher(
        """MATCH (n:ToolSchema|Field|Resource|Source) WHERE n.toolpath_key STARTS WITH $catalog
           RETURN [n.source, n.name, n:Resource] AS key, properties(n) AS node, labels(n) AS labels,
                  [(n)-[edge]->(end) | [type(edge), end.source, end.name, properties(edge)]] AS edges""",
        catalog,
    )
    found = {}
    for row in rows:
        own = {name: value for name, value in row["node"].items() if not name.startswith("toolpath_")}
        own["labels"] = sorted(label for label in row["labels"] if not label.startswith("Tool_"))
        own["edges"] = sorted(repr([*edge[:3], sorted(edge[3].items())]) for edge in row["edges"])
        own["embedding"] = own.get("embedding", [])[:4]
        found |= {(*row["key"], name): value for name, value in own.items()}
    return found


def differences(first, second):
    """Batches of other sizes give vectors that differ in their last digits."""
    pairs = {key: (first.get(key), second.get(key)) for key in first | second}
    return {
        key: (one, other)
        for key, (one, other) in pairs.items()
        if one != (pytest.approx(other, abs=1e-4) if other and key[-1] == "embedding" else other)
    }


def maps(seed):
    """Maps that each differ from the last by a line or two."""
    chosen, facts = random.Random(seed), {}
    while True:
        changed = dict(facts)
        for path in chosen.sample([*FACTS], chosen.choice([1, 1, 2])):
            changed[tuple(path.split())] = chosen.choice(FACTS[path])
        if facts and chosen.random() < 0.4:
            del changed[("callable",) if ("callable",) in facts else chosen.choice([*facts])]
        if (yield {"farm": nested(changed), "crm": chosen.choice(OF_CRM[:1] * 4 + OF_CRM)}):
            facts = changed


def observe(catalog):
    """A value that passed between two tools, and a result that the document leaves out."""
    passed = Passing(producer="listTenders", path="[].shift", consumer="listHives", parameter="colour")
    news = News(Observations(shapes={"weighBox": record(kilos="number", keeper_id="string")}, passings=[passed]))
    catalog.sessions.write(lambda writer: learn(writer, catalog.sessions.embedder, "farm", news))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_series_of_applies_gives_the_graph_of_a_fresh_ingest_with_the_last_map(new_catalog, seed):
    stepwise, fresh, series = new_catalog(FARM, CRM), new_catalog(FARM, CRM), maps(seed)
    facts, applied = next(series), 0
    observe(stepwise)
    while applied < 20:
        is_valid = False
        with contextlib.suppress(SourceError):
            is_valid = bool(stepwise.apply_map(facts))
        if is_valid:
            applied += 1
            for name, document in (("farm", FARM), ("crm", CRM)):
                fresh.remove(name)
                fresh.ingest(document, name)
            observe(fresh)
            cypher("MATCH (n:Source) WHERE n.toolpath_key STARTS WITH $catalog REMOVE n.derived", fresh)  # so all is
            fresh.apply_map(facts)
            assert differences(everything(stepwise), everything(fresh)) == {}, facts
        facts = series.send(is_valid)
    assert stepwise.ingest(FARM, "farm").changed == []


@pytest.mark.parametrize(
    ("facts", "read"),
    [
        ({"entities": {"hive": {"also": "colony"}}}, set()),
        ({"entities": {"keeper": {"name": "id"}}}, {"listKeepers", "getKeeper"}),
        ({"tools": {"weighBox": {"examples": ["how heavy is it"]}}}, {"weighBox"}),
        ({"parameters": {"grade": {"required": True}}}, {"stock"}),
    ],
)
def test_a_changed_line_reads_only_the_tools_that_it_bears_on(new_catalog, monkeypatch, facts, read):
    catalog, found, plain = new_catalog(FARM), set(), Tools.__getitem__
    monkeypatch.setattr(Tools, "__getitem__", lambda tools, name: found.add(name) or plain(tools, name))
    assert catalog.apply_map({"farm": facts}).changes
    assert found == read
