"""A study, with a loopback server as the model, or with briefs and their answers in a folder."""

import re

import pytest
import yaml

from helpers import SHOP, array, mcp_tool, operation, parameter, record, spec, toolpath
from toolpath import Catalog, InputError

ANSWER = """Here it is:
```yaml
shop:
  entities:
    customer: {also: [client]}
    order: {also: [purchase], created: nowhere}
  tools:
    refundOrder: {effect: read, examples: [give the money back]}
    noSuchTool: {examples: [anything]}
```"""


def test_a_models_answer_is_checked_kept_below_the_stated_facts_and_never_makes_a_read(own_shop, api, tmp_path):
    api.replies["/v1/chat/completions"] = lambda _: completion(ANSWER)
    own_shop.apply_map({"shop": {"entities": {"customer": {"also": ["buyer"]}}}})
    before, out = own_shop.map(), tmp_path / "map.yaml"
    with Catalog(own_shop.name, reader=f"{api.url}/v1") as catalog:
        assert catalog.study(out, dry_run=True).tokens > 1000 and not api.received and not out.exists()
        report = catalog.study(out)
        asked = len(api.received)
        assert asked == 2 * len(report.answered)  # each is asked again, with its faults
        assert catalog.study(out).tools == 0 and len(api.received) == asked
    faults, refund = str(report.faults), own_shop.tool("refundOrder").operation
    assert "noSuchTool" in faults and "nowhere" in faults and refund in report.offered_reads[0]
    assert own_shop.map() == before
    assert yaml.safe_load(out.read_text())["shop"] == {
        "entities": {"customer": {"also": ["buyer"]}, "order": {"also": ["purchase"]}},
        "tools": {refund: {"examples": ["give the money back"]}},
    }


def test_briefs_are_answered_in_their_folder_and_only_a_changed_tool_is_asked_again(own_shop, tmp_path):
    out, folder = tmp_path / "map.yaml", tmp_path / "briefs"
    command = ("study", "--brief", str(folder), "--out", str(out), "-c", own_shop.name)
    assert "wait for an answer" in toolpath(*command).stdout
    (brief,) = folder.iterdir()
    assert "Name: refundOrder" in brief.read_text() and f"{brief.stem}.yaml" in brief.read_text()
    brief.with_suffix(".yaml").write_text("shop: {entities: {custmer: {also: [client]}}}")
    done = toolpath(*command)
    assert done.returncode == 1 and "customer" in done.stderr and not out.exists()
    brief.with_suffix(".yaml").write_text("shop: {entities: {customer: {also: [client]}}}")
    assert toolpath(*command).returncode == 0
    assert own_shop.apply_map(out).changes[0].after == ["client"]
    document = yaml.safe_load(SHOP.read_text())
    next(each["get"] for each in document["paths"].values() if "get" in each)["description"] = "It has changed."
    own_shop.ingest(document, name="shop")
    assert own_shop.study(out, dry_run=True).tools == 1


def test_a_file_of_the_users_own_is_not_overwritten(shop, tmp_path):
    (out := tmp_path / "map.yaml").write_text("# mine\nshop: {}\n")
    with pytest.raises(InputError, match="would lose its comments"):
        shop.study(out, brief=tmp_path)


def test_a_brief_says_each_thing_once_and_in_full(new_catalog, tmp_path):
    owner = record("Owner", id="string", shoe_size="integer")
    wide = record("Thing", id="string", owner=owner, **{f"field_{number}": "string" for number in range(160)})
    text = "Which things to list. " * 10 + "By default only OPEN ones."
    state, about = parameter("state", description=text), "List the things. Newest first."
    paths = {
        "/things": operation("listThings", "List the things", array(wide), [state], description=about),
        "/things/old": operation("listOldThings", "Old ones", array(wide), [state]),
        "/things/{id}/owners": operation("listOwners", None, array(owner), [parameter("id", "path", required=True)]),
    }
    new_catalog(spec({path: {"get": each} for path, each in paths.items()})).study(
        tmp_path / "map.yaml", brief=tmp_path
    )
    (brief,) = (each.read_text() for each in tmp_path.glob("*.md"))
    assert [brief.count(each) for each in (text, "List the things", "field_58 ", "shoe_size")] == [1, 1, 1, 1]
    assert re.search(r"field_\d+ \(string\), and \d+ more", brief)


def completion(text, finish="stop"):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
    reply = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    return 200, reply, {"Content-Type": "application/json"}


def refusal(status):
    return status, {"error": {"message": "Not now"}}, {"Content-Type": "application/json", "x-should-retry": "false"}


@pytest.fixture(scope="module")
def wide(new_catalog):
    """Six briefs' worth of tools."""
    catalog = new_catalog()
    catalog.ingest([mcp_tool(f"tool_{number}", "Does a thing.") for number in range(101)], name="wide")
    return catalog


@pytest.fixture
def studying(wide, api, tmp_path, monkeypatch):
    """Runs a study whose model replies as a function of the number of tools in a brief."""
    monkeypatch.setattr("toolpath.learning.studying.study._PAUSES", (0, 0))

    def run(reply):
        api.received.clear()
        api.replies["/v1/chat/completions"] = lambda request: reply(str(request.body).count("## Tool"))
        with Catalog(wide.name, reader=f"{api.url}/v1") as catalog:
            return catalog.study(tmp_path / "map.yaml")

    return run


@pytest.mark.parametrize("too_long", [completion("wide: {tools:", "length"), refusal(400)])
def test_a_brief_that_is_too_long_is_asked_again_in_parts(studying, too_long):
    report = studying(lambda tools: too_long if tools > 5 else completion("wide: {}"))
    assert (len(report.answered), report.waiting, report.faults) == (6, [], {})


def test_a_busy_provider_is_asked_again(studying):
    refusals = [refusal(429), refusal(529)]
    report = studying(lambda _: refusals.pop() if refusals else completion("wide: {}"))
    assert (report.waiting, report.faults) == ([], {})


@pytest.mark.parametrize("status", [401, 429])
def test_a_provider_that_keeps_refusing_stops_the_study_and_the_next_one_goes_on(studying, api, status):
    answers = [completion("wide: {}")]
    report = studying(lambda _: answers.pop() if answers else refusal(status))
    assert (len(report.answered), len(report.faults)) == (1, 1) and str(status) in str(report.faults)
    assert not studying(lambda _: completion("wide: {}")).waiting and len(api.received) == 5
