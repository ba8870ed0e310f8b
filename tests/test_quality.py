"""The quality gate: ranking and planning on an invented API must not get worse. No weight is fitted to it."""

import re

import pytest

from helpers import SHOP, array, operation, parameter, record, spec

# What is reached today, less one case for another processor's rounding. Raise a floor when its figure rises.
FLOORS = {
    "phrase first": 15,
    "prompt in three": 17,
    "plan from a prompt": 14,
    "plan for a target": 16,
    "plan from a find": 17,
}

STATUS = {"type": "string", "enum": ["open", "paid", "void"]}
THINGS = {
    "Harbour": record("Harbour", id="string", name="string"),
    "Berth": record("Berth", id="string", name="string", length="number", occupied="boolean"),
    "Boat": record("Boat", id="string", name="string", length="number", skipper_id="string"),
    "Skipper": record("Skipper", id="string", name="string", email="string"),
    "Booking": record("Booking", id="string", boat_id="string", berth_id="string", created_at="string"),
    "Invoice": record("Invoice", id="string", status=STATUS, total="number", created_at="string"),
    "Repair": record("Repair", id="string", title="string", boat_id="string", created_at="string"),
    "Note": record("Note", id="string", text="string"),
    "Photo": record("Photo", id="string", name="string"),
}
MARINA = """
GET /me | getMe | Get the signed-in skipper | Skipper
GET /harbours | listHarbours | List harbours | [Harbour]
GET /harbours/{harbour_id} | getHarbour | Get a harbour | Harbour
GET /harbours/{harbour_id}/tides | listTides | List tide times |
GET /harbours/{harbour_id}/berths | listBerths | List a harbour's berths | [Berth]
POST /harbours/{harbour_id}/berths | createBerth | Create a berth | Berth
DELETE /harbours/{harbour_id}/berths/{berth_id} | deleteBerth | Delete a berth |
POST /harbours/{harbour_id}/berths/{berth_id}/lock | lockBerth | Lock a berth |
POST /harbours/{harbour_id}/berths/{berth_id}/unlock | unlockBerth | Unlock a berth |
GET /harbours/{harbour_id}/berths/{berth_id}/meter | getMeter | Read a berth's electricity meter |
GET /skippers | listSkippers | List skippers | [Skipper]
POST /skippers | createSkipper | Create a skipper | Skipper
GET /skippers/{skipper_id} | getSkipper | Get a skipper | Skipper
DELETE /skippers/{skipper_id} | deleteSkipper | Delete a skipper |
POST /skippers/{skipper_id}/suspend | suspendSkipper | Suspend a skipper |
GET /skippers/{skipper_id}/boats | listSkipperBoats | List a skipper's boats | [Boat]
GET /skippers/{skipper_id}/invoices | listInvoices | List a skipper's invoices | [Invoice]
GET /invoices/{invoice_id} | getInvoice | Get an invoice | Invoice
GET /invoices/{invoice_id}/pdf | getInvoicePdf | Download an invoice as a PDF |
POST /invoices/{invoice_id}/void | voidInvoice | Void an invoice | Invoice
POST /invoices/{invoice_id}/send | sendInvoice | Send an invoice by email |
GET /boats | listBoats | List boats | [Boat]
GET /boats/{boat_id} | getBoat | Get a boat | Boat
DELETE /boats/{boat_id} | deleteBoat | Delete a boat |
GET /boats/{boat_id}/photos | listPhotos | List a boat's photos | [Photo]
DELETE /boats/{boat_id}/photos/{photo_id} | deletePhoto | Delete a boat's photo |
GET /boats/{boat_id}/bookings | listBookings | List a boat's bookings | [Booking]
POST /bookings/{booking_id}/cancel | cancelBooking | Cancel a booking | Booking
DELETE /bookings/{booking_id} | deleteBooking | Delete a booking |
GET /repairs | listRepairs | List repairs | [Repair]
POST /repairs/{repair_id}/approve | approveRepair | Approve a repair | Repair
GET /repairs/{repair_id}/notes | listNotes | List the notes on a repair | [Note]
POST /admin/boats/bulk-delete | bulkDeleteBoats | Delete boats in bulk |
GET /admin/audit-log | listAuditLog | List audit log entries |
"""

HARBOUR, PUFFIN = {"find": "harbour", "name": "North Quay"}, {"find": "boat", "name": "Puffin"}
INES, BERTH = {"find": "skipper", "name": "Ines Vogel"}, {"find": "berth", "name": "B7", "of": HARBOUR}
NEWEST = {"sort": "-created", "take": 1}
# A user's words, an agent's phrase, the right chain, and the find for the target's last key. All are model-labelled.
CASES = [
    ("When is high tide at North Quay?", "tide times", "listHarbours listTides", HARBOUR),
    ("which berths does North Quay have", "list berths in a harbour", "listHarbours listBerths", HARBOUR),
    ("Lock berth B7 in North Quay", "lock a berth", "listHarbours listBerths lockBerth", BERTH),
    ("unlock the berth B7 at North Quay pls", "unlock berth", "listHarbours listBerths unlockBerth", BERTH),
    ("How much power has berth B7 in North Quay used?", "power usage", "listHarbours listBerths getMeter", BERTH),
    ("Suspend Ines Vogel", "suspend a user", "listSkippers suspendSkipper", INES),
    ("What boats does Ines Vogel own?", "boats of an owner", "listSkippers listSkipperBoats", INES),
    ("show my boats", "list my boats", "getMe listSkipperBoats", {"find": "me"}),
    ("any bills for Ines Vogel?", "list bills of a person", "listSkippers listInvoices", INES),
    (
        "Void Ines Vogel's last invoice",
        "void an invoice",
        "listSkippers listInvoices voidInvoice",
        {"find": "invoice", "of": INES} | NEWEST,
    ),
    (
        "Send all of Ines Vogel's open invoices",
        "email an invoice",
        "listSkippers listInvoices sendInvoice",
        {"find": "invoice", "of": INES, "where": {"status": "open"}, "take": "all"},
    ),
    (
        "I need the PDF of Ines Vogel's biggest invoice",
        "download invoice pdf",
        "listSkippers listInvoices getInvoicePdf",
        {"find": "invoice", "of": INES, "sort": "-total", "take": 1},
    ),
    ("Get rid of the boat Puffin", "remove a boat", "listBoats deleteBoat", PUFFIN),
    ("show me pictures of Puffin", "boat images", "listBoats listPhotos", PUFFIN),
    (
        'Delete the photo "Stern" of the boat Puffin',
        "delete a picture",
        "listBoats listPhotos deletePhoto",
        {"find": "photo", "name": "Stern", "of": PUFFIN},
    ),
    (
        "Cancel Puffin's latest booking",
        "cancel a reservation",
        "listBoats listBookings cancelBooking",
        {"find": "booking", "of": PUFFIN} | NEWEST,
    ),
    ('Approve the repair "Hull"', "approve repair", "listRepairs approveRepair", {"find": "repair", "name": "Hull"}),
    (
        "what did people say about the newest repair?",
        "comments on a repair",
        "listRepairs listNotes",
        {"find": "repair"} | NEWEST,
    ),
]


def marina():
    paths = {}
    for line in MARINA.strip().splitlines():
        address, name, summary, result = (cell.strip() for cell in line.split("|"))
        method, path = address.split()
        schema = array(THINGS[result[1:-1]]) if result.startswith("[") else THINGS.get(result)
        keys = [parameter(key, "path") for key in re.findall(r"{(\w+)}", path)]
        paths.setdefault(path, {})[method.lower()] = operation(name, summary, schema, keys)
    return spec(paths, "Marina")


@pytest.fixture(scope="module")
def both(new_catalog):
    return new_catalog(marina(), SHOP)


def outcome(catalog, measure, prompt, phrase, chain, find):
    """What came out, and what should have."""
    target = chain[-1]
    if measure == "phrase first":
        return [hit.tool.name for hit in catalog.search(phrase, 1)], [target]
    if measure == "prompt in three":
        return [hit.tool.name for hit in catalog.search(prompt, 3) if hit.tool.name == target], [target]
    if measure == "plan from a find":
        key = catalog.tool(target).parameters["required"][-1]
        plan = catalog.resolve([{"name": target, "arguments": {key: find}}])
    else:
        plan = catalog.plan(prompt, target if measure == "plan for a target" else None)
    return [step.name for step in plan.steps], chain


@pytest.mark.parametrize("measure", FLOORS)
def test_it_is_no_worse(both, measure):
    outcomes = {case[0]: outcome(both, measure, *case[:2], case[2].split(), case[3]) for case in CASES}
    missed = {prompt: got for prompt, (got, wanted) in outcomes.items() if got != wanted}
    assert len(CASES) - len(missed) >= FLOORS[measure], missed
