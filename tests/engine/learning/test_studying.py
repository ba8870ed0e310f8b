"""A study, with a loopback server as the model, or with briefs and their answers in a folder."""

import pytest
import yaml

from helpers import SHOP, array, operation, record, spec, toolpath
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
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}
    reply = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    api.replies["/v1/chat/completions"] = lambda _: (200, reply, {"Content-Type": "application/json"})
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


def test_a_brief_says_how_many_fields_it_leaves_out(new_catalog, tmp_path):
    wide = record(id="string", **{f"field_{number}": "string" for number in range(59)})
    catalog = new_catalog(spec({"/things": {"get": operation("listThings", returns=array(wide))}}))
    toolpath("study", "--brief", tmp_path / "briefs", "--out", tmp_path / "map.yaml", "-c", catalog.name)
    (brief,) = (each.read_text() for each in (tmp_path / "briefs").iterdir())
    assert "field_58 (string)" in brief
    assert "and 20 more" in brief
