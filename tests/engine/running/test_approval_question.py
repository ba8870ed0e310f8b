"""The question shows all that is written, and nothing in it can pose as the question."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolpath.running.approval import AffectedRow, Write, approval_request, keys_in
from toolpath_ingest.readers.contract import function_tool


def tool(action="create", **properties):
    made = function_tool("save_invoice", "", {"type": "object", "properties": properties}, None)
    made.source, made.effect = "billing", "write"
    made.metadata.ai_metadata.action, made.metadata.ai_metadata.resource = action, "invoice"
    return made


def test_every_argument_is_shown_with_the_thing_that_it_names():
    initech = AffectedRow("customer", 102, "Initech", {"cents": 5}, argument="customer_id")
    write = Write(tool(), [{"customer_id": 102, "cents": 99999900, "terms": {"days": 30}}], [initech])
    assert approval_request(write).splitlines() == [
        "save_invoice writes to billing:",
        '  customer_id: 102 (customer "Initech")',
        "  cents: 99999900",
        "  terms.days: 30",
        "Run it?",
    ]


def test_old_values_come_from_the_updated_thing_alone():
    things = [
        AffectedRow("customer", 102, "Initech", {"memo": "theirs", "cents": 1}, argument="customer_id"),
        AffectedRow("invoice", 7, "March", {"cents": 500, "customer_id": 101}, argument="id"),
    ]
    arguments = {"id": 7, "customer_id": 102, "input": {"cents": 900, "memo": "new"}}
    assert approval_request(Write(tool("update"), [arguments], things)).splitlines()[1:-1] == [
        '  id: 7 (invoice "March")',
        '  customer_id: 102 (customer "Initech", was 101)',
        "  input.cents: 900 (was 500)",
        '  input.memo: "new"',
    ]


def test_no_call_is_left_out():
    lines = approval_request(Write(tool(), [{"id": n, "paid": True} for n in range(500)])).splitlines()
    assert (lines[1], lines[-2], len(lines)) == ("  paid: true", "  500. id: 499", 503)


@pytest.mark.parametrize(
    "arguments",
    [
        {"password": "hunter2"},
        {"code": "hunter2"},
        {"hooks": [{"botToken": "hunter2"}]},
        {"credentials": {"id": "hunter2"}},
        {"env": [{"name": "API_KEY", "value": "hunter2"}]},
    ],
    ids=str,
)
def test_secrets_are_masked(arguments):
    secretive = tool("update", code={"type": "string", "format": "password"})
    invoice = AffectedRow("invoice", 7, "March", arguments, argument="id")
    shown = approval_request(Write(secretive, [{"id": 7} | arguments], [invoice]))
    assert "***" in shown
    assert "hunter2" not in shown + str(keys_in(secretive, arguments))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(st.sampled_from('a"\\\n\r\x1b\x85\u2028\u202e\u200b :'), min_size=1))
def test_text_from_outside_stays_on_its_line(text):
    odd = tool().model_copy(update={"operation": text, "source": text})
    lines = approval_request(Write(odd, [{text: text}], [AffectedRow(text, text, text, argument=text)])).splitlines()
    assert len(lines) == 3
    assert all(line.isprintable() for line in lines)
