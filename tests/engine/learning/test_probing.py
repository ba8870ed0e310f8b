"""A probe against a loopback server whose document is vague, or wrong."""

import json

import pytest
from benchmarks.judge.probing import measure
from benchmarks.judge.world import generate

from helpers import array, graph_of, operation, parameter, record, spec, toolpath
from toolpath import InputError, RunError

HIVES = [
    {"id": f"hv-{n}", "name": f"Orchard{n}", "state": "idle" if n % 3 else "busy", "frames": n} for n in range(1, 8)
]
HIVE = record("Hive", id="string", name="string", state="string", frames="integer")
HIVE_ID = parameter("hive_id", "path", required=True)
LISTS = {"/hives": "listHives", "/v2/hives": "listAllHives"}
APIARY = spec(
    {
        "/hives": {"get": operation("listHives", "List hives", array(HIVE), [parameter("state")])},
        "/hives/{hive_id}": {
            "get": operation("getHive", "Get a hive", HIVE, [HIVE_ID]),
            "delete": operation("deleteHive", "Delete a hive", None, [HIVE_ID]),
        },
        "/hives/{hive_id}/notes": {"get": operation("listNotes", "List a hive's notes", None, [HIVE_ID])},
        "/hives/{hive_id}/reset": {"get": operation("resetHive", "Reset a hive", None, [HIVE_ID])},
        "/hives/{hive_id}/token": {"get": operation("getToken", "Get a hive's token", None, [HIVE_ID])},
        "/hives/search": {"post": operation("searchHives", "Search hives", array(HIVE))},
    },
    "Apiary",
)


class Apiary:
    """An executor that plays the server. Only the last hive's notes have a `weight`."""

    def __init__(self, obeys=True):
        self.obeys, self.calls = obeys, []

    def __call__(self, tool, arguments):
        self.calls.append(tool.name)
        if tool.name == "listHives":
            return [row for row in HIVES if not self.obeys or arguments.get("state") in (None, row["state"])]
        hive = next(row for row in HIVES if row["id"] == arguments["hive_id"])
        more = {1: {"colour": "amber"}, 7: {"weight": 40}}.get(hive["frames"], {})
        return hive if tool.name == "getHive" else {"data": [{"id": f"nt-{hive['frames']}", "title": "Swarm", **more}]}


@pytest.fixture
def apiary(new_catalog):
    return new_catalog(APIARY)


def outcomes(report):
    return {".".join(each.path[1:]): each.outcome for each in report.findings}


def test_a_list_with_no_schema_answers_finds_after_a_probe_that_only_reads_and_keeps_no_value(apiary):
    server = Apiary()
    report = apiary.probe(server, rate=1000)
    assert report.ok and report.shapes == ["listNotes"] and report.requests == len(server.calls)
    assert {*server.calls} == {"listHives", "getHive", "listNotes"}
    assert {*report.skipped} == {"resetHive", "getToken", "searchHives"}
    assert [row["id"] for row in apiary.query({"find": "note", "where": {"weight": 40}}, server)] == ["nt-7"]
    kept = str([graph_of(apiary), apiary.map(), apiary.tools(), report])
    assert not [value for value in ("hv-1", "Orchard", "Swarm", "amber", "busy") if value in kept]
    assert "listNotes" in apiary.forget()
    assert "probed" not in toolpath("map", "-c", apiary.name).stdout


def test_a_later_probe_shows_drift_and_a_false_stated_fact_is_an_error(apiary):
    fact = "listHives.parameters.state.filters"
    assert outcomes(apiary.probe(Apiary(), rate=1000))[fact] == "confirmed"
    report = apiary.probe(Apiary(obeys=False), rate=1000)
    assert (outcomes(report)[fact], report.ok) == ("drifted", False)
    assert apiary.probe(Apiary(obeys=False), rate=1000).ok
    (source,) = apiary.map()
    apiary.apply_map({source: {"tools": {"listHives": {"parameters": {"state": {"filters": "state"}}}}}})
    report = apiary.probe(Apiary(obeys=False), rate=1000)
    assert (outcomes(report)[fact], report.ok) == ("refuted", False)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), RunError("api", "rate_limited", "Slow down.", 429)])
def test_a_probe_that_is_stopped_sends_no_more_and_keeps_what_it_saw(apiary, error):
    server = Apiary()

    def failing(tool, arguments):
        if len(server.calls) == 2:
            server.calls.append("failed")
            raise error
        return server(tool, arguments)

    report = apiary.probe(failing, rate=1000)
    assert report.stopped and server.calls[-1] == "failed" and len(server.calls) == 3


def test_a_list_that_was_seen_to_lack_rows_stays_partial_when_the_data_no_longer_shows_it(new_catalog):
    lists = {path: {"get": operation(name, "List all hives", array(HIVE))} for path, name in LISTS.items()}
    catalog = new_catalog(spec(lists, "Apiary"))
    catalog.probe(lambda tool, _: HIVES if tool.name == "listHives" else HIVES[:2], rate=1000)
    assert catalog.probe(lambda *_: HIVES, rate=1000).ok
    assert [catalog.tool(name).metadata.facts.returns[0].covers for name in LISTS.values()] == ["all", "some"]


def test_the_limit_and_a_dry_run(apiary, api):
    server = Apiary()
    assert "limit of 2" in apiary.probe(server, max_requests=2, rate=1000).stopped and len(server.calls) == 2
    with pytest.raises(InputError, match="above zero"):
        apiary.probe(server, rate=0)
    done = toolpath("probe", "--dry-run", "--base-url", api.url, "--json", "-c", apiary.name)
    assert {*json.loads(done.stdout)["reads"]} == {"listHives", "getHive", "listNotes"} and not api.received
    api.replies["/hives"] = lambda _: (403, {"message": "Forbidden"}, {})
    assert toolpath("probe", "--base-url", api.url, "-c", apiary.name).returncode == 1  # no read answers


def test_the_lies_of_a_generated_document_are_found_and_no_true_fact_is_lost(catalog):
    counts = measure(catalog, generate(1, "lying", 1), runs=0)
    totals = {name: sum(n for key, n in counts.items() if key[0] == name) for name in ("held", "left")}
    assert totals["held"] > 1
    assert (totals["left"], counts["overturned"], counts["writes"]) == (0, 0, 0)
