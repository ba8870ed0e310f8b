"""No write is made that a person did not see: the user of the client, or an approver."""

import contextlib
import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import pytest
import yaml

from gateways import Agent, Person, audit_lines, bearer, run_events
from helpers import TOOLPATH, Loopback, free_port, is_listening, serving, toolpath, wait_for
from toolpath import McpServer
from toolpath.servers import Team, create_app, create_mcp_app, create_mcp_server

VIEWS = {"ada": "asks", "bob": "waits", "carol": "waits", "dan": "trusts"}
REFUND = {"name": "refundOrder", "arguments": {"order_id": 12}}
ERAS = pytest.mark.parametrize("mode", ["auto", "legacy"])


class Company:
    """Ada approves her own agent's writes. Bob's wait for Carol. Each one's token is their name."""

    def __init__(self, folder, catalog, api):
        self.path, self.catalog, self.api = folder / "toolpath.yaml", catalog, api
        for name in VIEWS:
            (folder / name).write_text(name)
        self.config = {
            "catalog": catalog.name,
            "sources": {"shop": {"base_url": api.url}},
            "views": {
                "asks": {"writes": "confirm"},
                "waits": {"writes": "confirm", "approvers": ["bob", "carol"]},
                "trusts": {"writes": "trust_client"},
            },
            "callers": {name: {"token": {"file": name}, "view": view} for name, view in VIEWS.items()},
        }

    def save(self, **changes):
        self.config |= changes
        self.path.write_text(yaml.safe_dump(self.config))

    def team(self, caller=None, **changes):
        self.save(**changes)
        return Team(self.path, self.catalog, caller=caller)

    @property
    def writes(self):
        return [each.target for each in self.api.received if each.method != "GET"]


@pytest.fixture(scope="module")
def servers(shop, tmp_path_factory):
    """Two replicas: one of MCP, and one of HTTP."""
    with Loopback() as api:
        api.replies["/orders/12/refund"] = {"id": 12, "status": "refunded"}
        made = Company(tmp_path_factory.mktemp("company"), shop, api)
        with serving(create_mcp_app(made.team())) as made.mcp, serving(create_app(made.team())) as made.http:
            yield made


@pytest.fixture
def company(servers):
    servers.api.received.clear()
    return servers


@pytest.fixture
def own(shop, api, tmp_path, monkeypatch):
    """For a test that changes the file."""
    monkeypatch.setattr("toolpath.gateway.team.team.WATCH_SECONDS", 0.02)
    return Company(tmp_path, shop, api)


def agent(url, name):
    return Agent(McpServer(url=f"{url}/mcp", headers=bearer(name)))


def waiting(bob, tool="call_tool", **call):
    return re.search(r"approval_\w+", bob.error(tool, **(call or REFUND)))[0]


def post(url, name, path, **body):
    return httpx.post(f"{url}/{path}", json=body or None, headers=bearer(name), timeout=60)


def status_for(url, name):
    return httpx.get(f"{url}/approvals", headers=bearer(name), timeout=60).status_code


@ERAS
@pytest.mark.parametrize(
    ("answers", "is_made"),
    [([True], True), ([None, "yes"], True), ([False], False), (["decline"], False), ([None, "hm", None], False)],
    ids=str,
)
def test_the_person_at_the_client_decides(company, mode, answers, is_made):
    ada = Person(f"{company.mcp}/mcp", *answers, mode=mode, token="ada")
    assert ("refunded" if is_made else "Rejected") in ada.says("call_tool", **REFUND)
    assert (len(ada.asked), len(company.writes)) == (len(answers), is_made)
    assert "order_id: 12" in ada.asked[0]


@ERAS
def test_each_write_of_a_plan_is_asked_whatever_the_model_answers(company, mode):
    ada = Person(create_mcp_server(company.team("ada")), True, "cancel", mode=mode)
    steps = [REFUND, {"name": "deleteProduct", "arguments": {"product_id": 3}}]
    said = ada.says("run_plan", steps=steps, answers={"approve:0": True, "approve:1": True})
    assert company.writes == ["/orders/12/refund"]
    assert "did not approve deleteProduct" in said
    assert "Done before it: refundOrder" in said


def test_with_nobody_to_ask_nothing_is_called(company):
    steps = [{"name": "getOrder", "arguments": {"order_id": 12}}, REFUND]
    assert "NobodyToAsk" in agent(company.mcp, "ada").error("run_plan", steps=steps)
    state = {"calls": [REFUND], "answers": {"approve:0": True}}
    for name, body in [("ada", {"calls": steps}), ("ada", {"state": state}), ("bob", {"state": state})]:
        assert post(company.http, name, "run", **body).status_code == 403
    assert company.api.received == []


def test_a_trusted_client_answers_for_itself_on_any_replica(company):
    dan = agent(company.mcp, "dan")
    with audit_lines() as lines:
        pause = re.search(r"pause_\w+", dan.error("call_tool", **REFUND))[0]
        replica = Agent(create_mcp_server(company.team("dan")))
        assert replica.json("run_plan", resume=pause, answer="yes")["status"] == "refunded"
    assert ("used up" in dan.error("run_plan", resume=pause, answer=True), len(company.writes)) == (True, 1)
    assert (len({line["run"] for line in lines}), lines[-1]["approval"]) == (1, "client")


def test_an_approver_decides_on_another_replica_and_the_write_is_made_once(company):
    bob = agent(company.mcp, "bob")
    with audit_lines() as lines:
        id = waiting(bob)
        assert "waits for carol" in bob.error("run_plan", resume=id, answer=True, answers={"approve:0": True})
        refused = [post(company.http, name, f"approvals/{id}/approve").status_code for name in ("bob", "ada", "eve")]
        assert (refused, company.writes) == ([403, 404, 401], [])
        with ThreadPoolExecutor(4) as pool:
            urls = [company.http, company.mcp] * 2
            replies = pool.map(lambda url: post(url, "carol", f"approvals/{id}/approve").status_code, urls)
    assert (sorted(replies), company.writes) == ([200, 403, 403, 403], ["/orders/12/refund"])
    assert bob.json("run_plan", resume=id)["status"] == "refunded"
    assert "no write" in agent(company.mcp, "ada").error("run_plan", resume=id)
    (made,) = [line for line in lines if line["outcome"] == "ok"]
    assert (made["caller"], made["approved_by"], made["keys"]) == ("bob", "carol", {"order_id": 12})
    assert (made["run"], made["result_keys"]) == (lines[0]["run"], {"id": 12})
    assert [line["caller"] for line in lines if line["outcome"] == "refused/Token"] == [None]


def test_a_view_with_approvers_does_not_ask_its_own_caller(company):
    bob = Person(f"{company.mcp}/mcp", True, token="bob")
    assert "Waiting" in bob.says("call_tool", **REFUND)
    assert (bob.asked, company.writes) == ([], [])


def test_over_http_each_write_waits_in_turn(company):
    run = partial(run_events, company.http, bearer("bob"))
    first = run(calls=[REFUND, REFUND], answers={"approve:0": True})[-1]["resume"]
    assert "waits for carol" in post(company.http, "bob", "run", resume=first).json()["message"]
    post(company.http, "carol", f"approvals/{first}/approve")
    second = run(resume=first)[-1]["resume"]
    assert len(company.writes) == 1
    post(company.http, "carol", f"approvals/{second}/approve")
    assert (run(resume=second)[-1]["result"]["id"], len(company.writes)) == (12, 2)


def test_the_command_line_shows_and_rejects(company):
    bob = agent(company.mcp, "bob")
    id = waiting(bob)
    carol = partial(toolpath, "approvals", env=os.environ | {"TOOLPATH_TOKEN": "carol", "TOOLPATH_URL": company.mcp})
    assert id in carol().stdout
    unsure = carol("approve", id, input="n\n")
    assert ("order_id: 12" in unsure.stdout, unsure.returncode) == (True, 1)
    assert carol("reject", id, "--reason", "Refunded last week.").returncode == 0
    assert "Refunded last week." in bob.error("run_plan", resume=id)
    assert "it is rejected" in carol("approve", id, "--yes").stderr
    assert company.writes == []


def test_a_waiting_write_is_not_readable_in_the_graph(company):
    id = waiting(agent(company.mcp, "bob"))
    query = "MATCH (write:WaitingWrite {id: $id}) RETURN properties(write) AS properties"
    (row,) = company.catalog.sessions.store.database.read(query, {"id": id})
    assert "order_id" not in json.dumps(row)


def test_a_write_expires(own):
    team = own.team("bob", limits={"approval_minutes": 1e-6})
    bob = Agent(create_mcp_server(team))
    assert "Expired" in bob.error("call_tool", **REFUND)
    query = "MATCH (write:WaitingWrite) WHERE write.expires <= timestamp() RETURN write.id AS id"
    with serving(create_app(team)) as url:
        ids = [row["id"] for row in own.catalog.sessions.store.database.read(query, {})]
        assert any("it is expired" in post(url, "carol", f"approvals/{id}/approve").text for id in ids)
    assert own.writes == []


def test_a_waiting_write_outlives_a_kill_and_not_its_caller(own, caplog):
    own.save()
    port = free_port()
    command = [*TOOLPATH, "mcp", "--config", str(own.path), "--http", "--port", str(port)]
    with contextlib.ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)
        wait_for(lambda: is_listening(port))
        first, second = (waiting(agent(f"http://127.0.0.1:{port}", "bob")) for _ in range(2))

    team = own.team()
    with team.syncing(), serving(create_mcp_app(team)) as url:
        assert post(url, "carol", f"approvals/{first}/approve").json()["status"] == "completed"
        own.path.write_text("callers: [")
        wait_for(lambda: "the old one still applies" in caplog.text)
        assert status_for(url, "bob") == 200
        assert "toolpath_config_refused 1.0" in httpx.get(f"{url}/metrics").text
        del own.config["callers"]["bob"]
        own.config["views"]["waits"]["approvers"] = ["carol"]
        own.save()
        wait_for(lambda: status_for(url, "bob") == 401)
        assert post(url, "carol", f"approvals/{second}/approve").status_code == 404
    assert own.writes == ["/orders/12/refund"]


def test_an_answer_of_2026_goes_to_any_replica_and_counts_once(company):
    def call(**more):
        return Person(create_mcp_server(company.team("ada"))).step("call_tool", REFUND, **more)

    question = call()
    yes = {"approval": {"action": "accept", "content": {"approve": True}}}
    assert call(input_responses=yes).request_state
    for _ in range(2):
        assert "refunded" in call(input_responses=yes, request_state=question.request_state).content[0].text
    assert len(company.writes) == 1


def test_a_caller_who_is_removed_while_asked_makes_no_write(own):
    def removed():
        own.save(callers={name: each for name, each in own.config["callers"].items() if name != "ada"})
        return wait_for(lambda: team.reloads) > 0

    team = own.team("ada")
    with team.syncing():
        assert "does not know" in Person(create_mcp_server(team), removed, mode="legacy").says("call_tool", **REFUND)
    assert own.writes == []


@pytest.mark.parametrize("text", ["", "callers: {}\nviews: {default: {deny: [nothing]}}"], ids=["empty", "unmatched"])
def test_a_file_that_is_valid_yaml_can_still_be_refused(own, caplog, text):
    team = own.team()
    with team.syncing():
        own.path.write_text(text)
        wait_for(lambda: "the old one still applies" in caplog.text)
    assert "ada" in team.config.callers


def test_a_new_rule_voids_a_waiting_write_and_a_new_token_counts(own):
    team = own.team("bob")
    id = waiting(Agent(create_mcp_server(team)))
    with team.syncing(), serving(create_app(team)) as url:
        (own.path.parent / "carol").write_text("rotated")
        own.save(arguments=[{"tools": ["refundOrder"], "pin": {"order_id": 11}}])
        wait_for(lambda: team.config.arguments and status_for(url, "carol") == 401)
        assert "have changed" in post(url, "rotated", f"approvals/{id}/approve").text
    assert own.writes == []


def test_each_caller_has_a_quota(own):
    own.config["callers"]["bob"]["calls_per_minute"] = 2
    with serving(create_app(own.team(limits={"calls_per_minute": 1}))) as url:
        read = {"calls": [{"name": "getOrder", "arguments": {"order_id": 12}}]}
        replies = [post(url, name, "run", **read) for name in ("ada", "ada", "bob", "bob", "bob")]
        metrics = httpx.get(f"{url}/metrics").text
    assert [each.status_code for each in replies] == [200, 429, 200, 200, 429]
    assert 0 < int(replies[1].headers["Retry-After"]) <= 60
    assert 'toolpath_events_total{effect="none",outcome="refused/OverQuota"}' in metrics
    assert "bob" not in metrics
