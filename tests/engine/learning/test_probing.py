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


def test_a_name_in_a_field_that_the_sample_did_not_show_is_no_false_no_match(apiary):
    server, find = Apiary(), {"find": "note", "name": "Robbing"}
    apiary.probe(server, rate=1000)

    def later(tool, arguments):
        is_other = tool.name == "listNotes" and arguments["hive_id"] == "hv-6"
        return {"data": [{"id": "nt-9", "heading": "Robbing"}]} if is_other else server(tool, arguments)

    with pytest.raises(RunError, match="'Robbing' in `heading`"):
        apiary.query(find, later)
    assert apiary.query(find | {"name": "Wasps"}, later) == []
    (source,) = apiary.map()
    note = {"name": ["title", "heading"], "fields": {"heading": {"type": "string"}}}
    apiary.apply_map({source: {"entities": {"note": note}}})
    assert [row["id"] for row in apiary.query(find, later)] == ["nt-9"]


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


YARDS = [{"id": f"yd-{n}", "name": name} for n, name in enumerate(["Home", "Moor", "Bare"], 1)]
COLONIES = [
    {"id": f"co-{n}", "name": name, "yard_id": yard, "details": {"queen": queen}}
    for n, (name, yard, queen) in enumerate([("Old", "yd-1", "Bea"), ("Old", "yd-2", "Flo"), ("New", "yd-2", "Bea")], 1)
]
COLONY = record("Colony", id="string", name="string", yard_id="string", details=record(queen="string"))
SWARM = record("Swarm", id="string", name="string", yard_id="string")


def yards_api(*flags):
    options = [parameter("yard_id"), *(parameter(each, kind="boolean") for each in flags)]
    paths = {
        "/yards": operation("listYards", "List yards", array(record("Yard", id="string", name="string"))),
        "/colonies": operation("listColonies", "List colonies", array(COLONY), options),
        "/colonies/{id}": operation("getColony", "Get a colony", COLONY, [parameter("id", "path", required=True)]),
        "/swarms": operation("listSwarms", "List swarms", array(SWARM), options),
    }
    return spec({path: {"get": each} for path, each in paths.items()}, "Yards")


class Yards:
    """Its lists show only the `default` yard unless asked for another, and leave `details` empty unless `full`."""

    def __init__(self, default="yd-1"):
        self.default, self.swarms, self.sent = default, [], set()

    def __call__(self, tool, arguments):
        self.sent |= arguments.keys()
        if tool.name == "getColony":
            return next(row for row in COLONIES if row["id"] == arguments["id"])
        if tool.name == "listYards":
            return YARDS
        rows, yard = COLONIES if tool.name == "listColonies" else self.swarms, arguments.get("yard_id", self.default)
        return [
            row if arguments.get("full") else row | {"details": None} for row in rows if yard in (None, row["yard_id"])
        ]


def ids(catalog, server, **find):
    return sorted(row["id"] for row in catalog.query(find, server))


@pytest.mark.parametrize("default", ["yd-1", "yd-3"])
def test_a_list_of_only_a_default_parents_rows_is_read_under_every_parent(new_catalog, default):
    catalog, server = new_catalog(yards_api()), Yards(default)
    assert catalog.probe(server, rate=1000).ok
    assert ids(catalog, server, find="colony", name="Old") == ["co-1", "co-2"]
    server.swarms.append({"id": "sw-1", "name": "May", "yard_id": "yd-2"})  # its list was empty during the probe
    assert ids(catalog, server, find="swarm") == ["sw-1"]
    assert catalog.probe(server, rate=1000).ok


@pytest.mark.parametrize("default", ["yd-1", None])
def test_a_list_that_is_longer_than_the_sample_shows_its_default_parent_by_its_totals(new_catalog, default):
    document, rows = yards_api(), [{"id": f"sw-{n}", "yard_id": "yd-1" if n < 40 else "yd-2"} for n in range(45)]
    options = [parameter("yard_id"), parameter("offset", kind="integer")]
    paged = operation("listSwarms", "List swarms", record(total="integer", items=array(SWARM)), options)
    catalog = new_catalog(document | {"paths": {"/yards": document["paths"]["/yards"], "/swarms": {"get": paged}}})

    def server(tool, arguments):
        found = [row for row in rows if arguments.get("yard_id", default) in (None, row["yard_id"])]
        page = {"total": len(found), "items": found[arguments.get("offset", 0) :][:3]}
        return YARDS if tool.name == "listYards" else page

    catalog.probe(server, rate=1000)
    assert bool(catalog.tool("listSwarms").metadata.facts.parameters["yard_id"].required) == bool(default)
    assert len(ids(catalog, server, find="swarm")) == len(rows)


def test_an_optional_key_that_only_filters_stays_optional(new_catalog):
    report = new_catalog(yards_api()).probe(Yards(default=None), rate=1000)
    assert not [each for each in report.findings if each.path[-1] in ("required", "belongs_to")]


@pytest.mark.parametrize("flags", [(), ("mark_read", "show_secrets", "full")])
def test_a_field_that_a_list_leaves_empty_is_asked_for_or_read_row_by_row(new_catalog, flags):
    catalog, server = new_catalog(yards_api(*flags)), Yards(default=None)
    catalog.probe(server, rate=1000)
    assert ids(catalog, server, find="colony", where={"queen": "Bea"}) == ["co-1", "co-3"]
    rows = catalog.tool("listColonies").metadata.facts.returns[0]
    assert (rows.given, rows.lacks) == (({"full": True}, None) if flags else (None, ["details"]))
    assert server.sent.isdisjoint(["mark_read", "show_secrets"])


@pytest.mark.parametrize(("by", "first"), [("page", 0), ("page", 1), ("offset", 0)])
def test_paging_that_no_name_gives_away_is_found_by_trying_the_numbers(new_catalog, by, first):
    numbers = [parameter(name, kind="integer") for name in ("combs", "leaf", "batch")]
    reply = record(total="integer", hives=array(HIVE))
    catalog = new_catalog(spec({"/hives": {"get": operation("listHives", "List hives", reply, numbers)}}))

    def server(_, arguments):
        rows = [row for row in HIVES if row["frames"] > arguments.get("combs", 0) * 3]
        size = arguments.get("batch", 3)
        start = (arguments.get("leaf", first) - first) * (size if by == "page" else 1)
        return {"total": len(rows), "hives": rows[start : start + size]}

    with pytest.raises(RunError, match="cannot be read to its end"):
        catalog.query({"find": "hive"}, server)
    catalog.probe(server, rate=1000)
    paging = catalog.tool("listHives").metadata.facts.paging
    assert (paging.by, paging.parameter, paging.first, paging.size) == (by, "leaf", first, "batch")
    assert len(catalog.query({"find": "hive"}, server)) == len(HIVES)


def nested_api(*more):
    frames, key = array(record("Frame", id="string", name="string")), parameter("id", "path", required=True)
    paths = {
        "/yards": {"get": operation("listYards", "List yards", array(record("Yard", id="string", name="string")))},
        "/yards/{id}/frames": {"get": operation("listFrames", "List a yard's frames", frames, [key])},
        "/frames/{id}": {"delete": operation("deleteFrame", "Delete a frame", None, [key])},
    }
    return spec(paths | {path: {"get": operation(name, None, frames)} for path, name in more}, "Frames")


@pytest.mark.parametrize(("starred", "parents"), [(["yd-1", "yd-2", "yd-3"], "yard"), (["yd-1", "yd-2", "shed"], None)])
def test_a_thing_belongs_to_a_parent_if_all_that_came_another_way_are_under_one(new_catalog, starred, parents):
    def server(tool, arguments):
        yards = starred if tool.name == "listStarredFrames" else [arguments.get("id")]
        return YARDS if tool.name == "listYards" else [{"id": f"fr-{each}", "name": "Brood"} for each in yards]

    catalog = new_catalog(nested_api(("/frames/starred", "listStarredFrames")))
    catalog.probe(server, rate=1000)
    (facts,) = catalog.map().values()
    assert facts["entities"]["frame"].get("belongs_to") == parents


def test_things_of_two_parents_that_share_a_key_do_not_count_as_one(new_catalog):
    def server(tool, arguments):
        return YARDS if tool.name == "listYards" else [{"id": "1", "name": f"Brood of {arguments['id']}"}]

    catalog = new_catalog(nested_api())
    catalog.probe(server, rate=1000)
    assert len(catalog.query({"find": "frame"}, server)) == 3


def test_small_numbers_under_another_sources_name_are_a_doubt_and_never_a_join(new_catalog):
    def listing(name, **fields):
        rows = array(record(name, id="integer", name="string", **fields))
        return {f"/{name.lower()}s": {"get": operation(f"list{name}s", f"List {name}s", rows)}}

    catalog = new_catalog()
    catalog.ingest(spec(listing("Keeper") | listing("Breed")), name="people")
    catalog.ingest(spec(listing("Hive", keeper_id="integer", frames="integer")), name="bees")
    rows = [{"id": n, "name": f"No. {n}"} for n in (1, 2, 3)]
    hives = [row | {"keeper_id": row["id"], "frames": row["id"]} for row in rows]
    report = catalog.probe(lambda tool, _: hives if tool.source == "bees" else rows, rate=1000)
    assert [(each.path[3], each.after) for each in report.findings if each.outcome == "doubted"] == [
        ("keeper_id", ["people/keeper.id"])
    ]
    assert "is" not in catalog.map()["bees"]["entities"]["hive"]["fields"]["keeper_id"]


def test_a_list_that_shows_only_a_part_of_the_name_answers_to_that_part(new_catalog):
    listed, read = record("Hive", id="string", spot="string"), record("Hive", id="string", spot="string", name="string")
    paths = {
        "/hives": {"get": operation("listHives", "List hives", array(listed))},
        "/hives/{hive_id}": {"get": operation("getHive", "Get a hive", read, [HIVE_ID])},
    }
    catalog, rows = new_catalog(spec(paths)), {"hv-1": "moor", "hv-2": "lane"}

    def server(tool, arguments):
        if key := arguments.get("hive_id"):
            return {"id": key, "spot": rows[key], "name": f"north.{rows[key]}"}
        return [{"id": key, "spot": spot} for key, spot in rows.items()]

    catalog.probe(server, rate=1000)
    assert [ids(catalog, server, find="hive", name=each) for each in ("lane", "north.lane")] == [["hv-2"]] * 2


def test_a_foreign_key_is_not_confirmed_by_small_numbers_that_another_entity_has_too(new_catalog):
    named, sample = array(record(id="integer", name="string")), array(record(id="integer", owner_id="integer"))
    lists = {"owners": named, "pets": named, "samples": sample}
    paths = {f"/{name}": {"get": operation(f"list_{name}", returns=rows)} for name, rows in lists.items()}
    paths |= {
        f"/{name}/{{id}}": {"delete": operation(f"delete_{name}", parameters=[parameter("id", "path")])}
        for name in lists
    }
    rows = [{"id": n, "name": f"N{n}", "owner_id": n} for n in range(1, 6)]
    report = new_catalog(spec(paths, "Clinic")).probe(lambda *_: rows, rate=1000)
    (finding,) = (each for each in report.findings if each.path[1:] == ["sample", "fields", "owner_id", "is"])
    assert finding.outcome != "confirmed" and "small numbers" in finding.reason


def get(name, returns, *parameters):
    return {"get": operation(name, None, returns, list(parameters))}


def found(rows, **wanted):
    """The row with these values, or a 404."""
    for row in rows:
        if all(str(row[key]) == str(value) for key, value in wanted.items()):
            return row
    raise RunError("api", "not_found", "Not found.", 404)


def test_a_reply_without_the_key_confirms_it_only_if_its_other_fields_are_the_listed_rows(new_catalog):
    listed, key = record("Member", id="integer", user=record(id="integer")), parameter("user_pk", "path", required=True)
    paths = {
        "/members": get("listMembers", array(listed)),
        "/members/{user_pk}": get("getMember", record(user="integer"), key),
    }
    catalog = new_catalog(spec(paths, "Club"))
    (source,) = catalog.sources()
    read = {"returns": [{"entity": "member", "covers": "one"}], "parameters": {"user_pk": {"is": "member.id"}}}
    catalog.apply_map({source.name: {"tools": {"getMember": read}}})
    rows = [{"id": n, "user": {"id": 4 - n}} for n in (1, 2, 3)]
    report = catalog.probe(lambda _, given: {"user": int(given["user_pk"])} if given else rows, rate=1000)
    (finding,) = (each for each in report.findings if each.path[1:] == ["getMember", "parameters", "user_pk", "is"])
    assert (finding.outcome, finding.after) == ("refuted", ["member.user.id"])


def test_a_list_with_no_schema_is_not_an_entitys_if_its_rows_cannot_be_read_as_such(new_catalog):
    export = record("Export", id="string", title="string", status="string", md5="string")
    paths = {"/exports": get("listExports", array(export)), "/v2/exports": get("exportTasks", None)}
    paths["/exports/{id}"] = get("getExport", export, parameter("id", "path", required=True))
    exports = [{"id": "ex-1", "title": "May", "status": "done", "md5": "x"}]
    lists = {"listExports": exports, "exportTasks": [{"id": f"ta-{n}", "label": "bee"} for n in (1, 2)]}
    catalog, server = new_catalog(spec(paths)), lambda tool, given: lists.get(tool.name) or found(exports, **given)
    for _ in range(2):
        assert catalog.probe(server, rate=1000).ok
        assert not catalog.tool("exportTasks").metadata.facts.returns
        assert ids(catalog, server, find="export") == ["ex-1"]


@pytest.mark.parametrize(("field", "covers"), [("frames", "some"), ("borrowed_frames", "all")])
def test_a_list_is_partial_if_its_parent_embeds_rows_that_it_lacks(new_catalog, field, covers):
    document, frames = nested_api(), [{"id": "fr-1", "name": "Brood"}, {"id": "fr-2", "name": "Broken"}]
    yard = record("Yard", id="string", name="string", **{field: array(record("Frame", id="string", name="string"))})
    catalog = new_catalog(document | {"paths": document["paths"] | {"/yards": get("listYards", array(yard))}})
    (source,) = catalog.sources()
    listed = {"returns": [{"entity": "yard", "at": "[]", "covers": "all"}]}
    keys = {"yard": {"fields": {f"{field}[].id": {"is": "frame.id"}}}}
    catalog.apply_map({source.name: {"entities": keys, "tools": {"listYards": listed}}})
    yards = [yard | {field: [frame]} for yard, frame in zip(YARDS, frames, strict=False)]
    catalog.probe(lambda _, given: frames[: given["id"] == "yd-1"] if given else yards, rate=1000)
    assert catalog.tool("listFrames").metadata.facts.returns[0].covers == covers


def test_an_optional_key_without_which_a_list_fails_is_required(new_catalog):
    def server(tool, arguments):
        is_unscoped = tool.name in ("listColonies", "listSwarms") and "yard_id" not in arguments
        return found([]) if is_unscoped else Yards()(tool, arguments)

    document, key = yards_api(), parameter("id", "path", required=True)
    document["paths"]["/colonies/{id}"]["patch"] = operation("moveColony", None, None, [key, parameter("yard_id")])
    catalog = new_catalog(document)
    assert not catalog.probe(server, rate=1000).skipped
    assert not catalog.tool("moveColony").metadata.facts.parameters["yard_id"].required
    assert [ids(catalog, server, find=each) for each in ("colony", "swarm")] == [["co-1", "co-2", "co-3"], []]


def test_of_two_keys_that_a_list_may_take_only_one_that_its_rows_hold_is_their_parent(new_catalog):
    tasks = [{"id": 1, "name": "a", "project_id": 1}, {"id": 2, "name": "b", "project_id": 2}]

    def server(tool, arguments):
        if tool.name != "listTasks":
            return [{"id": at, "name": "x"} for at in ((1, 2) if tool.name == "listProjects" else (1,))]
        project = arguments.get("project_id", arguments.get("view_id"))
        return [each for each in tasks if each["project_id"] == project] if project else found([])

    named, keys = array(record(id="integer", name="string")), ("view_id", "project_id")
    rows, filters = (
        array(record(id="integer", name="string", project_id="integer")),
        [parameter(k, kind="integer") for k in keys],
    )
    lists = {"tasks": (rows, filters), "projects": (named, ()), "views": (named, ())}
    catalog = new_catalog(
        spec({f"/{name}": {"get": operation(f"list{name.title()}", None, *each)} for name, each in lists.items()})
    )
    catalog.probe(server, rate=1000)
    assert ids(catalog, server, find="task") == [1, 2]


def test_a_default_parent_is_not_required_in_the_body_of_a_write(new_catalog):
    document, key = yards_api(), parameter("id", "path", required=True)
    move = operation("moveColony", None, None, [key], body=record(yard_id="string"))
    delete = operation("deleteColony", None, None, [key, parameter("yard_id")])
    document["paths"]["/colonies/{id}"] |= {"patch": move, "delete": delete}
    findings = new_catalog(document).probe(Yards(), rate=1000).findings
    required = {each.path[1] for each in findings if each.path[-1] == "required"}
    assert required == {"listColonies", "listSwarms", "deleteColony"}


def test_a_list_that_is_empty_under_the_first_parents_is_tried_under_the_last(new_catalog):
    def server(tool, arguments):
        if tool.name == "listYards":
            return [{"id": f"yd-{n}", "name": f"Yard {n}"} for n in range(60)]
        return [{"id": "fr-1", "name": "Brood", "weight": 2}] if arguments["id"] == "yd-57" else []

    assert new_catalog(nested_api()).probe(server, rate=1000).shapes == ["listFrames"]


def test_a_declared_free_form_object_stays_open_to_members_that_the_probe_did_not_see(new_catalog):
    hive = record("Hive", id="string", name="string", extra={"type": "object", "additionalProperties": True})
    catalog, rows = new_catalog(spec({"/hives": get("listHives", array(hive))})), [HIVES[0] | {"extra": {"size": 1}}]
    assert catalog.probe(lambda *_: rows, rate=1000).shapes
    rows.append(HIVES[1] | {"extra": {"colour": "red"}})
    assert ids(catalog, lambda *_: rows, find="hive", where={"extra.colour": "red"}) == ["hv-2"]


def test_a_key_that_no_row_has_gives_way_to_the_field_that_the_read_answers_for(new_catalog):
    talk, key = record("Talk", id="string", ref="string", title="string"), parameter("id", "path", required=True)
    catalog = new_catalog(spec({"/talks": get("listTalks", array(talk)), "/talks/{id}": get("getTalk", talk, key)}))
    talks = [{"ref": "QXJHTA", "title": "On bees"}, {"ref": "BB7KLM", "title": "On wax"}]

    def server(_, given):
        return found(talks, ref=given["id"]) if given else talks

    catalog.probe(server, rate=1000)
    call = {"name": "getTalk", "arguments": {"id": {"find": "talk", "name": "On wax"}}}
    assert catalog.run([call], server).finish().result == talks[1]
    assert catalog.tool("listTalks").metadata.entities["talk"].key == ["ref"]
