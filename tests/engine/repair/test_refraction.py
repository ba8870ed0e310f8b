import asyncio
import json
import subprocess
import sys

import pytest

from helpers import cypher, lines
from toolpath import (
    Catalog,
    Mapper,
    Mapping,
    PromptType,
    Refraction,
    Refractor,
    cache_maps,
    generate_prompt,
    merge_maps,
    refract,
)
from toolpath.integration import refract as guarded
from toolpath.query.parsing.formats import calls_in


def nestful(name, description, inputs, outputs):
    parameters = {key.rstrip("?"): {"type": kind, "required": not key.endswith("?")} for key, kind in inputs.items()}
    return {
        "name": name,
        "description": description,
        "query_parameters": parameters,
        "output_parameters": {key: {"type": kind} for key, kind in outputs.items()},
    }


SPECS = [
    nestful(
        "SearchPlace", "Search for a place by name.", {"query": "string"}, {"geoId": "string", "Local Time": "string"}
    ),
    nestful(
        "SearchRooms",
        "Search hotel rooms.",
        {"geoId": "string", "checkIn": "string", "guests?": "integer"},
        {"price": "number"},
    ),
    nestful(
        "SearchFerries",
        "Search ferries.",
        {"originGeoId": "string", "destinationGeoId": "string"},
        {"departs": "string"},
    ),
    nestful("Calculate", "Calculate an expression.", {"expression": "string"}, {"answer": "number"}),
    nestful("GetTides", "Get the tides.", {"station": "string"}, {"height": "number"}),
    nestful("CreateBooking", "Create a booking.", {}, {"bookingCode": "string"}),
    nestful("GetVoucher", "Get a voucher.", {"text": "string"}, {}),
]
PLACE = 'var1 = SearchPlace(query="Zürich")'
ROOMS = 'var2 = SearchRooms(geoId="$var1.geoId$", checkIn="2027-01-05", guests=2)'


@pytest.fixture(scope="module")
def travel(new_catalog):
    return new_catalog(SPECS)


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ([PLACE, ROOMS.replace("var1", "var8")], "unknown_label"),
        ([PLACE, ROOMS.replace(".geoId", ".ID")], "unknown_field"),
        ([PLACE, ROOMS.replace("var1.geoId", "var2.ID")], "unknown_label"),
        ([PLACE, ROOMS.replace(".geoId$", ".geoId")], "malformed_reference"),
        ([PLACE, ROOMS.replace("guests", "geusts")], "unknown_parameter"),
        ([PLACE, ROOMS.replace("geoId=", "location=")], "unknown_parameter"),
        ([PLACE, ROOMS.replace("guests=2", "guests=2, verbose=true")], "unknown_parameter"),
        ([PLACE, ROOMS.replace('geoId="$var1.geoId$", ', "")], "missing_parameter"),
        ([PLACE, ROOMS.replace("SearchRooms", "SerchRooms")], "unknown_tool"),
        ([ROOMS, PLACE], "wrong_order"),
        ([ROOMS], "unknown_label"),
        ([ROOMS.replace("SearchRooms", "SearchRoms").replace("checkIn", "check_in"), PLACE], "unknown_tool"),
    ],
)
def test_repairs(travel, given, code):
    result = travel.refract(given, query="Find a room in Zürich")
    assert (result.report.determination, result.asks) == (False, [])
    assert code in [issue.code for issue in result.issues]
    assert result.calls == calls_in(f"{PLACE}\n{ROOMS}")
    assert travel.refract(result).issues == []


def test_the_diff_and_a_question(travel):
    result = travel.refract([PLACE, ROOMS.replace(', checkIn="2027-01-05"', "")])
    assert (result.asks, result.calls[1].arguments["checkIn"]) == (["checkIn"], "$checkIn$")
    assert result.diff[:2] == ["+ ask(checkIn)", f"  {PLACE}"]
    assert not result.corrected_function_call({}, travel).is_executable
    assert result.corrected_function_call({"checkIn": "x"}, travel).is_executable
    again = travel.refract(result)
    assert (again.calls, again.asks, again.changes) == (result.calls, result.asks, [])


def test_text_around_a_reference_stays(travel):
    result = travel.refract([PLACE, ROOMS, 'Calculate(expression="3 * $var2.Price$ + $100-$200 at $var1.Local Time$")'])
    assert result.calls[2].arguments == {"expression": "3 * $var2.price$ + $100-$200 at $var1.Local Time$"}


def test_no_value_is_borrowed(travel):
    result = travel.refract(
        [PLACE, 'SearchFerries(originGeoId="$var1.geoId$")', "GetTides()"], use_given_operators_only=True
    )
    assert (result.asks, len(result.calls)) == (["destinationGeoId", "station"], 3)
    assert travel.refract("LaunchRocket(fuel=1)").calls == []


@pytest.mark.parametrize(
    ("calls", "prompt", "taken", "is_sure"),
    [
        ([PLACE, 'SearchRooms(checkIn="x")'], "", "$var1.geoId$", True),
        ([PLACE, 'var2 = SearchPlace(query="Bern")', 'SearchRooms(checkIn="x")'], "", "$var2.geoId$", False),
        ([PLACE, ROOMS, 'var3 = SearchPlace(query="Bern")', 'SearchRooms(checkIn="x")'], "", "$var3.geoId$", True),
        ([PLACE, ROOMS, "GetVoucher()"], "Find a room. Get a voucher for the price", "$var2.price$", True),
        ([PLACE, ROOMS, "GetVoucher()"], "Find a room. Get a voucher for it", "$var2.price$", False),
    ],
)
def test_a_missing_reference_is_confirmed_unless_the_evidence_decides(travel, calls, prompt, taken, is_sure):
    result = travel.refract(calls, query=prompt)
    assert (taken in result.calls[-1].arguments.values(), result.is_sure) == (True, is_sure)


def test_a_write_confirms_a_key_that_it_was_not_given(shop):
    result = shop.refract(["me = getCurrentCustomer()", "deleteCustomer()"])
    assert (result.calls[-1].arguments, result.is_sure) == ({"customer_id": "$me.id$"}, False)


def test_a_skipped_label_is_a_missing_step_and_not_its_neighbour(travel):
    ferries = 'var3 = SearchFerries(originGeoId="$var1.geoId$", destinationGeoId="$var2.geoId$")'
    result = travel.refract([PLACE, ferries])
    assert lines(result.calls) == [PLACE, 'var2 = SearchPlace(query="$query$")', ferries]


def test_it_asks_where_several_tools_could_be_the_missing_step(new_catalog):
    rival = nestful("SearchTown", "Search for a town by name.", {"query": "string"}, {"geoId": "string"})
    (doubt,) = new_catalog([*SPECS[:2], rival]).refract(ROOMS, query="Find a room in Zürich").doubts
    assert ("SearchPlace" in doubt.message, "SearchTown" in doubt.message) == (True, True)


def test_it_asks_before_an_added_call_leaves_out_what_the_prompt_says(new_catalog):
    place = nestful(
        "SearchPlace", "Search for a place.", {"query": "string", "coastal?": "boolean"}, {"geoId": "string"}
    )
    catalog = new_catalog([place, SPECS[1]])
    assert catalog.refract(ROOMS, query="Find a room in Zürich").is_sure
    assert "coastal" in catalog.refract(ROOMS, query="Find a room in coastal Brest").doubts[0].message


def test_memory(travel):
    memory = {"var1": {"geoId": "g7"}}
    result = travel.refract(ROOMS.replace(".geoId", ".ID"), memory)
    assert result.corrected_function_call(memory, travel).arguments["geoId"] == "g7"
    assert lines(travel.refract('SearchRooms(checkIn="x")', {"query": "Bern"}).calls) == [
        'var1 = SearchPlace(query="$query$")',
        'SearchRooms(checkIn="x", geoId="$var1.geoId$")',
    ]


@pytest.mark.parametrize(
    ("arguments", "verdict", "code", "repaired"),
    [
        ({"quantity": "5"}, True, "coercible_type", 5),
        ({"quantity": "many"}, False, "wrong_type", "$quantity$"),
        ({"quantity": 100}, False, "out_of_range", "$quantity$"),
        ({"shipping": "Express"}, False, "not_in_enum", "express"),
        ({"shipping": "by owl"}, False, "not_in_enum", "$shipping$"),
    ],
)
def test_values(shop, arguments, verdict, code, repaired):
    result = shop.refract(
        {"name": "createOrder", "arguments": {"customer_id": 1, "product_id": 2, "shipping": "standard"} | arguments}
    )
    assert (result.report.determination, [issue.code for issue in result.issues]) == (verdict, [code])
    assert result.calls[0].arguments[next(iter(arguments))] == repaired


def test_nested_objects():
    address = {
        "type": "object",
        "properties": {"street": {"type": "string"}, "zip": {"type": "string"}},
        "required": ["street", "zip"],
    }
    specs = [{"name": "ship", "input_schema": {"type": "object", "properties": {"to": address}}}]
    result = refract('ship(to={"stret": "Elm"})', specs)
    assert (result.calls[0].arguments, result.issues[0].path) == ({"to": {"street": "Elm", "zip": "$zip$"}}, ["street"])
    unshaped = refract('shp(to="Elm 1")', specs)
    assert (lines(unshaped.calls), unshaped.corrected_function_call().is_executable) == (['ship(to="Elm 1")'], False)


def test_a_reading_name_is_never_repaired_into_a_write(shop):
    misspelt = shop.refract("deletProduct(product_id=1)")
    assert lines(misspelt.calls) == ["deleteProduct(product_id=1)"]  # so the write is within a repair's reach
    for name in ("getProduct", "selectProduct", "viewProduct"):
        result = shop.refract(f"{name}(product_id=1)")
        assert [issue.code for issue in result.issues] == ["unknown_tool"]
        assert {shop.tool(call.name).effect for call in result.calls} <= {"read"}
        assert not result.corrected_function_call().is_executable


class Step:
    def __init__(self, **fields):
        vars(self).update(fields)


@pytest.mark.parametrize(
    "call",
    [
        "SearchPlace(query='Bern')",
        {"name": "SearchPlace", "arguments": {"query": "Bern"}},
        Step(name="SearchPlace", arguments={"query": "Bern"}, label=None),
        Step(input="Where is Bern?", output=[Step(name="SearchPlace", arguments={"query": "Bern"})]),
        {"id": "1", "type": "function", "function": {"name": "SearchPlace", "arguments": '{"query": "Bern"}'}},
        {"type": "function_call", "call_id": "1", "name": "SearchPlace", "arguments": '{"query": "Bern"}'},
        {
            "role": "assistant",
            "content": [
                {"type": "text", "text": "Hm."},
                {"type": "tool_use", "name": "SearchPlace", "input": {"query": "Bern"}},
            ],
        },
        [{"name": "SearchPlace", "args": {"query": "Bern"}, "id": "1", "type": "tool_call"}],
    ],
)
def test_input_forms_need_no_database(call, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "not a uri")
    result = refract(sequence=call, catalog=SPECS, timeout=5)
    assert (result.report.determination, lines(result.calls)) == (True, ['SearchPlace(query="Bern")'])


def test_a_valid_call_costs_one_query_and_no_embedding(travel, monkeypatch):
    travel.refract([PLACE, ROOMS])
    queries, read = [], travel.sessions.store.database.read
    monkeypatch.setattr(
        travel.sessions.store.database, "read", lambda *arguments: queries.append(1) or read(*arguments)
    )
    monkeypatch.setattr("toolpath.session.load_embedder", None)
    assert (travel.refract([PLACE, ROOMS]).report.determination, len(queries)) == (True, 1)


def test_no_verdict_on_a_time_out_or_failure(travel):
    assert travel.refract(ROOMS, timeout=0.0001).report.model_dump() == {
        "determination": None,
        "reason": "The time limit ran out.",
    }
    report = Catalog(uri="not a uri").refract(ROOMS).report
    assert (report.determination, "URI" in report.reason) == (None, True)


def test_scratch_catalogs_are_reused_and_cleaned_up():
    def count():
        return len(cypher("MATCH (c:Catalog) WHERE c.name STARTS WITH 'toolpath-scratch' RETURN c"))

    refract(ROOMS, SPECS)
    before = count()
    assert refract(ROOMS, json.loads(json.dumps(SPECS))).asks == ["query"]
    program = f"import toolpath; assert toolpath.refract({ROOMS!r}, {SPECS!r}).calls"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert count() == before


def test_a_repair_follows_the_graph(new_catalog):
    catalog = new_catalog(SPECS)
    calls = [PLACE, "GetTides()"]
    assert catalog.refract(calls).asks == ["station"]
    cypher(
        "MATCH (a:Field {toolpath_name: $catalog + 'geo.id'}), "
        "(b:Field {toolpath_name: $catalog + 'station'}) CREATE (a)-[:MAPS_TO]->(b)",
        catalog,
    )
    assert catalog.refract(calls).calls[1].arguments == {"station": "$var1.geoId$"}


def test_mappings(new_catalog):
    catalog, mapping = new_catalog(SPECS), Mapping(source_name="geoId", target_name="station")
    calls = [PLACE, "GetTides()"]
    assert catalog.refract(calls, mappings=[mapping]).asks == []
    assert [call.name for call in catalog.refract("GetTides()", mappings=[mapping]).calls] == [
        "SearchPlace",
        "GetTides",
    ]
    assert catalog.refract(calls).asks == ["station"]
    catalog.add_mappings([mapping])
    assert catalog.refract(calls).asks == []
    computed = Mapper().compute_maps(SPECS, top_k=1, threshold=0.8)
    assert ("geoId", "originGeoId") in [(each.source_name, each.target_name) for each in computed]
    assert Refractor(catalog=SPECS).initialize_maps() == computed
    cached = cache_maps({"input": "", "output": [PLACE, ROOMS, 'GetTides(station="$var1.geoId$")']})
    assert merge_maps([mapping.model_copy(update={"probability": 0.5}), *cached]) == [mapping]


@pytest.mark.parametrize(
    ("kind", "has"),
    [
        (PromptType.NO_HELP, set()),
        (PromptType.SANITY_CHECK, set()),
        (PromptType.WITH_SUGGESTIONS, {"Issues:", "Possible fix"}),
        (PromptType.WITH_FIX, {"Issues:", "<fix>"}),
    ],
)
def test_prompts(travel, kind, has):
    prompt = generate_prompt(travel.refract(ROOMS), ROOMS, travel, memory_objects={"a": "</memory>"}, prompt_type=kind)
    assert {part for part in ("Issues:", "Possible fix", "<fix>") if part in prompt} == has
    assert (prompt.count("</memory>"), "SearchRooms" in prompt) == (1, True)


@guarded()
def SearchPlace(query: str):
    return {"geoId": f"geo-{query}"}


@guarded()
async def CreateBooking():
    return {"bookingCode": "b1"}


@guarded(api="SearchRooms", use_given_operators_only=False, execute_if_fixed=True)
def rooms(**kwargs):
    return kwargs


@guarded(api="GetVoucher", use_given_operators_only=False, execute_if_fixed=True)
async def voucher(text: str):
    return text


def test_the_decorator(travel):
    refractor = Refractor(travel)
    assert SearchPlace("Bern", refractor=refractor) == SearchPlace(query="Bern") == {"geoId": "geo-Bern"}
    assert SearchPlace(refractor=refractor).asks == ["query"]
    assert rooms(checkIn="x", refractor=refractor, memory={"var1": {"geoId": "g"}}) == {"checkIn": "x", "geoId": "g"}
    recovered = rooms(geoId="$var1.geoId$", checkIn="x", refractor=refractor, memory={"query": "Bern"})
    assert recovered == {"geoId": "geo-Bern", "checkIn": "x"}
    assert len(rooms(geoId="g", checkIn="x", smoking=False, refractor=refractor).doubts) == 1


def test_a_recovery_call_that_writes_needs_approval(travel):
    def call(**options):
        return asyncio.run(
            voucher(
                "$var1.bookingCode$",
                refractor=Refractor(travel),
                query="Create a booking and get its voucher",
                **options,
            )
        )

    refused = call()
    assert isinstance(refused, Refraction)
    assert (refused.confirmations, refused.diff[0]) == (["var1"], "+ confirm(var1)")
    assert call(approve=True) == "b1"
