import json
import os
import re
import subprocess
import sys
import uuid
from importlib.metadata import version

import httpx
import pytest

from helpers import (
    FIXTURES,
    ROOT,
    SHOP,
    array,
    cypher,
    free_port,
    operation,
    parameter,
    record,
    spec,
    toolpath,
    toolpath_process,
)
from toolpath.cli.index import COMMANDS


def as_json(*arguments, **options):
    return json.loads(toolpath(*arguments, "--json", **options).stdout)


def test_a_catalogs_life(tmp_path):
    name = ("--catalog", f"cli-{uuid.uuid4().hex[:6]}")
    assert as_json("ingest", "-", "--name", "shop", *name, input=SHOP.read_text())["tools"] == 12
    assert name[1] in [each["name"] for each in as_json("catalogs")]
    assert as_json("link", "GET /me", "listProducts", *name) == {"links": 1}
    assert toolpath("dump", tmp_path / "dump", *name).returncode == toolpath("drop", "--yes", *name).returncode == 0
    assert as_json("load", tmp_path / "dump", *name) == {"tools": 12}
    assert as_json("export", "anthropic", "getOrder", *name)[0]["input_schema"]["required"] == ["order_id"]


def test_the_demo_asks_one_question_of_two_services(own_shop):
    own_shop.ingest(ROOT / "examples" / "helpdesk.yaml")
    shown = subprocess.check_output([sys.executable, ROOT / "examples" / "two_services.py", own_shop.name], text=True)
    rows = [re.split(r" {2,}", line.strip()) for line in shown.splitlines()[-2:]]
    assert rows == [["Ada", "The teapot leaks", "72.0"], ["Adam", "Where is my mug?", "9.5"]]


def test_a_misspelt_name_is_never_an_empty_result_or_a_success(shop):
    assert "Did you mean 'shop'?" in toolpath("search", "refund", "--source", "shp", "-c", shop.name).stderr
    assert "There is no catalog" in toolpath("drop", "--yes", "-c", "no-such-catalog").stdout


def test_asking(shop):
    name = ("-c", shop.name)
    table, query = toolpath("search", "refund Ada's last order", "--explain", *name).stdout.split("// Paste this")
    assert "gives order.id to refundOrder" in table
    assert cypher(query.partition("\n")[2])
    assert toolpath("plan", "List my orders", *name).stdout.startswith(
        "1. GET /me\n2. GET /customers/{customer_id}/orders\n"
    )
    assert as_json("select", "refund order 1", "--proposed", "getOrder", *name)["reason"] == "action_mismatch"
    repaired = toolpath("refract", "getOrder(orderId=1)", *name)
    assert (repaired.returncode, "+ getOrder(order_id=1)" in repaired.stdout) == (1, True)


def test_running_a_saved_plan_in_two_sittings(shop, shop_url, tmp_path):
    toolpath("plan", "refund Ada's last order", "--save", tmp_path / "plan.json", "-c", shop.name)
    run = (
        "run",
        "--plan",
        tmp_path / "plan.json",
        "--base-url",
        shop_url,
        "--state",
        tmp_path / "state.json",
        "-c",
        shop.name,
    )
    assert toolpath(*run).returncode == 3
    done = toolpath(*run, "--reply", "yes")
    assert (json.loads(done.stdout)["status"], done.stderr.strip()) == ("refunded", "3. refundOrder(order_id=12)")
    assert not (tmp_path / "state.json").exists()


@pytest.mark.parametrize("has_more", [True, False])
def test_a_run_says_when_its_result_is_a_page_or_has_a_default_filter(catalog, api, has_more):
    status = parameter("status", enum=["open", "closed", "all"], default="open")
    returns = record(data=array(record(id="integer", status="string")), next_cursor="string")
    catalog.ingest(spec({"/visits": {"get": operation("listVisits", None, returns, [status, parameter("cursor")])}}))
    api.replies["/visits"] = {"data": [{"id": 1, "status": "open"}], "next_cursor": "c2" if has_more else None}
    calls = [{"name": "listVisits", "arguments": {} if has_more else {"status": "all"}}]
    done = toolpath("run", json.dumps(calls), "--base-url", api.url, "-c", catalog.name)
    said = ['one page of listVisits. For the next, add {"cursor": "c2"}', 'hidden unless `status` is "all"', "query"]
    assert (done.returncode, len(api.received)) == (0, 1)
    assert [each in done.stderr for each in said] == [has_more] * 3, done.stderr


def test_a_dry_run_prints_references_as_they_are_written(shop, shop_url):
    calls = '[{"name": "listOrders", "arguments": {"customer_id": {"find": "customer", "name": "Ada"}}}]'
    printed = toolpath("run", calls, "--dry-run", "--base-url", shop_url, "-c", shop.name).stdout
    assert '/customers/$var1.results[?name=="Ada"' in printed


def test_eval_fails_on_a_regression(own_shop, tmp_path):
    command = ("eval", ROOT / "examples" / "cases.jsonl", "-c", own_shop.name)
    assert "5 of 5 cases pass" in toolpath(*command, "--save", tmp_path / "run.json").stdout
    own_shop.unlink("getCurrentCustomer", "listOrders")
    worse = toolpath(*command, "--baseline", tmp_path / "run.json")
    assert (worse.returncode, "Worse than before: my-orders" in worse.stdout) == (1, True)


def test_browse(shop, own_server):
    shown = as_json("browse", "--source", "shop", "-c", shop.name)
    assert own_server.running().password not in json.dumps(shown)
    assert "Neo4j Browser" in httpx.get(shown["url"]).text
    assert len(shown["queries"]) == 4
    printed = toolpath("browse", "--no-open", "-c", shop.name).stdout
    assert printed.endswith(f"Username: neo4j\nPassword: {own_server.running().password}\n")


def test_browse_keeps_the_password_of_another_server_to_itself(shop, own_server):
    state = own_server.start()
    environment = os.environ | {"NEO4J_URI": state.uri, "NEO4J_PASSWORD": state.password}
    printed = toolpath("browse", "--no-open", "-c", shop.name, env=environment).stdout
    assert state.password not in printed
    assert ":style node {" in printed


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (["ingest", "nowhere.yaml"], {}, "does not exist"),
        (["search", "x", "-c", "empty"], {}, "has no tools"),
        (["search", "x"], {"NEO4J_URI": "bolt://127.0.0.1:{closed}"}, "Cannot reach Neo4j"),
        (["search", "x"], {"NEO4J_URI": "{uri}", "NEO4J_PASSWORD": "wrong"}, "refused the login"),
        (
            ["ingest", SHOP, "-c", "empty", "--model", "no/such-model"],
            {"HF_HUB_OFFLINE": "1"},
            "Cannot load the embedding model",
        ),
    ],
)
def test_failures_are_one_clear_line(own_server, arguments, environment, message):
    filled = {name: value.format(closed=free_port(), uri=own_server.start().uri) for name, value in environment.items()}
    done = toolpath_process(*arguments, env=os.environ | filled)
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith("Downloading")]
    assert (done.returncode, done.stdout, message in line) == (1, "", True)


def test_a_sources_text_stays_text_in_the_terminal(catalog):
    catalog.ingest(spec({"/a": {"get": operation("a", "[bold]x[/red] \x1b[2J")}}))
    assert "[bold]x[/red] ?[2J" in toolpath("tools", "-c", catalog.name).stdout


def imported_by(*arguments):
    done = toolpath_process(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0, done.stderr[-1000:]
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_no_command():
    assert imported_by("--help") & {"typer", "toolpath.catalog", "pydantic", "neo4j", "rich"} == {"typer"}


def test_help_lists_each_command_once_under_its_job():
    sections = toolpath("--help").stdout.split("\n\n")
    jobs = {each.partition(":")[0]: re.findall(r"^  (\w[\w-]*) ", each, re.MULTILINE) for each in sections[3:]}
    assert jobs["Serve agents"] == ["serve", "mcp"]
    assert [name for names in jobs.values() for name in names] == list(COMMANDS)


def test_a_search_imports_nothing_heavy_that_it_does_not_use(shop):
    heavy = "torch sentence_transformers mcp fastapi httpx langchain pydantic_ai jsonschema graphql rich".split()
    heavy += ["toolpath.planning", "toolpath_ingest.readers"]
    assert imported_by("search", "refund an order", "-c", shop.name) & {"neo4j", *heavy} == {"neo4j"}


def test_a_run_imports_no_stage_that_it_does_not_use(shop, shop_url):
    calls = '[{"name": "listOrders", "arguments": {"customer_id": {"find": "customer", "name": "Ada"}}}]'
    unused = "mcp fastapi graphql rich yaml prometheus_client toolpath.reading toolpath.reports toolpath.lab".split()
    unused += ["toolpath_ingest.inference.infer", "toolpath_ingest.readers.sources"]
    assert imported_by("run", calls, "--base-url", shop_url, "-c", shop.name) & {"httpx", *unused} == {"httpx"}


def test_verbose_logs_to_stderr_and_may_stand_anywhere(shop, own_server):
    command = ("search", "refund an order", "--json", "-c", shop.name)
    for arguments in (("--verbose", *command), (*command, "-v")):
        done = toolpath_process(*arguments)
        assert json.loads(done.stdout)[0]["tool"]["name"] == "refundOrder"
        assert "toolpath_cypher" in done.stderr
        assert own_server.running().password not in done.stderr


def test_a_mistyped_command_gets_a_suggestion():
    done = toolpath("serch")
    assert (done.returncode, "search" in done.stderr) == (2, True)


@pytest.mark.parametrize("damage", [{"calls": []}, {"sent": []}, {"results": [{}, {}]}, {"later_pages": {"x": []}}])
def test_a_damaged_state_fails_with_a_message(shop, shop_url, tmp_path, damage):
    state = json.loads((FIXTURES / "release-1" / "paused.json").read_text()) | damage
    (tmp_path / "state.json").write_text(json.dumps(state))
    done = toolpath("run", "--state", tmp_path / "state.json", "--base-url", shop_url, "-c", shop.name)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr


def test_the_version_is_printed():
    assert toolpath("--version").stdout == f"toolpath {version('toolpath')}\n"


def test_every_command_that_the_source_or_docs_name_exists():
    files = [*ROOT.glob("*/toolpath*/**/*.py"), *ROOT.glob("docs/*.md"), ROOT / "README.md"]
    named = {command for file in files for command in re.findall(r"`toolpath ([a-z][\w-]*)", file.read_text())}
    assert named - set(re.findall(r"^  ([\w-]+) ", toolpath("--help").stdout, re.MULTILINE)) == set()
