"""What an agent reads after several calls, and what it is not shown of an error."""

import json
import re

import pytest

from gateways import Agent
from helpers import array, operation, parameter, record, spec
from toolpath import FindError, ReturnableError, RunError
from toolpath.gateway.calling import Gateway
from toolpath.gateway.service import SharedService
from toolpath.running.executor import Page
from toolpath.servers import create_mcp_server

KILN = record(id="integer", name="string", glaze="string") | {"title": "Kiln"}
KILN["properties"]["glaze"]["enum"] = ["matt", "gloss"]
KILNS = [{"id": number, "name": f"kiln {number}", "glaze": "matt"} for number in (1, 2, 3)]


@pytest.fixture(scope="module")
def kilns(new_catalog):
    key = [parameter("kiln_id", "path") | {"schema": {"type": "integer"}}]
    one = {"get": operation("getKiln", None, KILN, key), "delete": operation("deleteKiln", None, None, key)}
    paths = {
        "/kilns": {"get": operation("listKilns", None, array(KILN)), "post": operation("addKiln", None, KILN)},
        "/kilns/{kiln_id}": one,
        "/kilns/{kiln_id}/fire": {"post": operation("fireKiln", None, KILN, key)},
        "/firings": {"get": operation("listFirings", None, array(record(id="integer")), [parameter("cursor")])},
    }
    catalog = new_catalog()
    catalog.ingest(spec(paths), "pottery")
    return catalog


def pottery(tool, arguments):
    if tool.name == "fireKiln" and arguments["kiln_id"] == 3:
        raise RunError("api", "conflict", "It is hot.", 409)
    if tool.name in ("getKiln", "fireKiln"):
        return dict(KILNS[arguments["kiln_id"] - 1])
    if tool.name == "listFirings":
        return Page([{"id": number} for number in range(3000)], {"cursor": "next"})
    return {"listKilns": list(KILNS), "addKiln": dict(KILNS[2]), "deleteKiln": None}[tool.name]


@pytest.fixture
def agent(kilns):
    return Agent(create_mcp_server(kilns, executor=pottery, allow_writes=True))


def call(name, kiln=None, **more):
    return {"name": name, "arguments": {"kiln_id": kiln} if kiln else {}, **more}


def parts(reply):
    """The last result, the note, and the earlier results."""
    assert not reply.is_error, reply.content[0].text
    last, *notes = (block.text for block in reply.content)
    note, _, earlier = "".join(notes).partition("Earlier steps: ")
    return json.loads(last), note.strip(), json.loads(earlier or "{}")


def test_independent_calls_all_give_their_results(agent):
    by_name = {"find": "kiln", "name": "kiln 2"}
    steps = [call("getKiln", 1), call("getKiln", by_name), call("getKiln", 3, label="third"), call("getKiln", 1)]
    reply = agent.raw("run_plan", steps=steps, select={"fields": ["name"]})
    assert parts(reply) == ({"name": "kiln 1"}, "", {"getKiln": KILNS[0], "getKiln_2": KILNS[1], "third": KILNS[2]})


def test_a_read_that_a_later_step_uses_is_left_out_and_a_write_is_not(agent):
    steps = [call("listKilns", label="all"), call("getKiln", "$all[1].id$")]
    assert parts(agent.raw("run_plan", steps=steps)) == (KILNS[1], "", {})
    steps = [call("addKiln", label="new"), call("getKiln", "$new.id$")]
    assert parts(agent.raw("run_plan", steps=steps))[2] == {"new": KILNS[2]}


def test_an_earlier_write_with_no_reply_says_what_it_touched(agent):
    steps = [call("deleteKiln", 1), call("deleteKiln", {"find": "kiln", "name": "kiln 2"}), call("getKiln", 3)]
    last, note, earlier = parts(agent.raw("run_plan", steps=steps))
    assert (last, earlier) == (KILNS[2], {"deleteKiln": "done", "deleteKiln_2": "done"})
    assert "deleteKiln(kiln_id=1)" in note and "kiln 2 (2)" in note


def test_earlier_results_outlast_a_pause_and_a_failure(kilns, agent):
    trusted = Agent(create_mcp_server(SharedService(kilns, pottery, "trust_client")))
    pause = re.search(r"pause_\w+", trusted.error("run_plan", steps=[call("getKiln", 1), call("addKiln")]))[0]
    assert parts(trusted.raw("run_plan", resume=pause, answer=True)) == (KILNS[2], "", {"getKiln": KILNS[0]})
    handle = re.search(r"result_\w+", agent.error("run_plan", steps=[call("getKiln", 1), call("getKiln", 9)]))[0]
    assert agent.json("read_result", handle=handle) == {"getKiln": KILNS[0]}


def test_a_failed_batch_says_which_writes_were_made_and_which_one_failed(kilns, agent):
    made = "These writes WERE made: fireKiln(kiln_id=1), fireKiln(kiln_id=2). fireKiln(kiln_id=3) failed"
    assert made in agent.error("call_tool", **call("fireKiln", {"find": "kiln", "take": "all"}))
    assert "WERE" not in agent.error("call_tool", **call("fireKiln", 3))
    trusted = Agent(create_mcp_server(SharedService(kilns, pottery, "trust_client")))
    said = trusted.error("run_plan", steps=[call("fireKiln", number) for number in (1, 2, 3)])
    for _ in range(3):
        said = trusted.error("run_plan", resume=re.search(r"pause_\w+", said)[0], answer=True)
    assert made in said


def test_a_write_says_what_it_touched_when_its_ids_come_from_a_handle(agent):
    handle = agent.json("call_tool", name="listKilns", select={"take": 2, "keep": True})["handle"]
    for path, touched in (("[*]", "fireKiln(kiln_id=1), fireKiln(kiln_id=2)"), ("[1]", "fireKiln(kiln_id=2)")):
        assert parts(agent.raw("call_tool", **call("fireKiln", f"${handle}{path}.id$")))[1] == f"Touched: {touched}."


def test_a_large_earlier_page_stays_in_the_budget_and_says_that_more_follow(agent):
    reply = agent.raw("run_plan", steps=[call("listFirings"), call("getKiln", 1)])
    _, note, earlier = parts(reply)
    assert sum(len(block.text) for block in reply.content) < 12_000 and "listFirings: This is one page" in note
    assert agent.json("read_result", handle=earlier["handle"], select={"count": True}) == {"count": 3000}


def test_an_agent_is_told_what_it_can_do_and_not_how_to_edit_the_map(kilns, agent):
    find = {"find": "kiln", "sort": "glaze", "take": 1}
    with pytest.raises(FindError, match=r"Use `in`\. \[Map: Or state: pottery: "):
        kilns.resolve([call("getKiln", find)])
    with pytest.raises(ReturnableError) as raised:
        Gateway(kilns, pottery).call(**call("getKiln", find))
    said = [
        str(raised.value),
        agent.error("query", find=find),
        agent.error("call_tool", **call("getKiln", find)),
        agent.error("run_plan", steps=[call("getKiln", find)]),
        json.dumps(agent.json("refract", calls=[call("getKiln", find)])),
    ]
    assert [("Use `in`." in each, "Map:" in each or "state" in each) for each in said] == [(True, False)] * 5


def test_a_search_shows_a_change_to_the_catalog_at_once(kilns, agent):
    def best_hit():
        best = agent.json("search_tools", query="deleteKiln")[0]
        return best["name"], best["effect"]

    assert best_hit() == ("deleteKiln", "write")
    kilns.apply_map({"pottery": {"tools": {"deleteKiln": {"effect": "read"}}}})
    try:
        assert best_hit() == ("deleteKiln", "read")
    finally:
        kilns.apply_map({"pottery": {"tools": {"deleteKiln": {"effect": "write"}}}})
