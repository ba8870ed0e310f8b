"""The find that readiness shows for an entity can be planned, and one for an entity that is not ready cannot."""

from collections import Counter
from random import Random

from benchmarks.judge.document import document
from benchmarks.judge.true_map import true_map
from benchmarks.judge.world import generate

from company import MAP, ingest_company
from toolpath.planning.binding.binder import Binder
from toolpath.planning.errors import FixableError
from toolpath.planning.routing.router import Router
from toolpath.planning.routing.scope import CallScope
from toolpath.planning.schema.loading import Entities
from toolpath.planning.schema.signatures import Key
from toolpath.query.finds import read_find


def is_planned(session, find, key):
    binder = Binder(Entities(session))
    try:
        Router(binder.entities, CallScope(may_ask=False)).to(binder.bind(read_find(find), ""), {Key(find["find"], key)})
    except FixableError:
        return False
    return True


def checked_verdicts(catalog):
    verdicts = Counter()
    for report in catalog.readiness():
        for each in report.entities:
            name = each.entity if "/" in each.entity else f"{report.source}/{each.entity}"
            find = each.find or {"find": name, "name": "NAME"}
            planned = catalog.sessions.read(lambda session, find=find, key=each.key: is_planned(session, find, key))
            assert planned == each.ready == (each.missing is None), each
            verdicts[each.ready] += 1
    return verdicts


def test_verdicts_are_the_planners_on_generated_apis(catalog):
    verdicts = Counter()
    for seed, honesty in enumerate(["true", "vague"]):
        world = generate(seed, honesty, services=1)
        (service,) = world.services
        catalog.ingest(document(service), name=service.name)
        verdicts += checked_verdicts(catalog)
        stated = true_map(world)
        catalog.apply_map(stated)
        verdicts += checked_verdicts(catalog)
        lists = [rows for tool in stated[service.name]["tools"].values() for rows in tool.get("returns", ())]
        for rows in Random(seed).sample(lists, len(lists) // 2):
            rows["covers"] = "some"
        catalog.apply_map(stated)
        verdicts += checked_verdicts(catalog)
        catalog.remove(service.name)
    assert verdicts[True] and verdicts[False]


def test_a_company_is_ready_with_its_map_and_its_joins_are_listed(catalog):
    assert checked_verdicts(ingest_company(catalog))[False]
    catalog.apply_map(MAP)
    assert set(checked_verdicts(catalog)) == {True}
    (report,) = catalog.readiness("helpdesk")
    joins = {(each.subject, each.other_source, each.other, each.evidence) for each in report.joins}
    assert ("ticket.related_invoice", "billing", "invoice.invoice_no", "stated") in joins
    assert {other for _, _, other, _ in joins} == {"invoice.invoice_no", "customer.id", "contact.id"}
