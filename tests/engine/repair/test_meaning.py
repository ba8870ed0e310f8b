"""A repair never drops, empties or flips what the caller wrote and then offers the result as ready to run."""

import copy
import json
import random

import pytest

from helpers import lines
from toolpath import InputError, PromptType, generate_prompt
from toolpath.query.validation import problems
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.text.names import typo_distance

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def closed(required="", **properties):
    return {"type": "object", "properties": properties, "required": required.split(), "additionalProperties": False}


def tool(name, description, inputs, outputs=None):
    returned = {"outputSchema": closed(**outputs)} if outputs else {}
    return {"name": name, "description": description, "inputSchema": inputs, **returned}


RUNS = closed(name=closed(any_={"type": "array", "items": TEXT}, like_=TEXT), age=closed(gte=NUMBER))
STATUS = {"type": "string", "enum": ["published", "archived"]}
SPECS = [
    tool("bulk_delete_flow_runs", "Delete the runs that match.", closed(flow_runs=RUNS, limit=NUMBER)),
    tool(
        "search_products",
        "Search products.",
        closed("max_price", max_price=NUMBER, include=TEXT, status=STATUS, sort={"enum": ["created", "price"]}),
        {"max_price": NUMBER, "parent_id": NUMBER},
    ),
    tool("activate_user", "Activate a user.", closed("user_id", user_id=NUMBER)),
    tool("get_weather", "Get the weather.", closed("location", location=TEXT)),
]
VALID = [
    ("bulk_delete_flow_runs", {"flow_runs": {"name": {"any_": ["n1", "n2"], "like_": "n3"}, "age": {"gte": 41}}}),
    ("bulk_delete_flow_runs", {"flow_runs": {"name": {"like_": "n3"}}, "limit": 42}),
    ("search_products", {"max_price": 43, "include": "n4", "status": "published", "sort": "created"}),
    ("activate_user", {"user_id": 44}),
]
REVERSED = {
    "max_price": "min_price",
    "include": "exclude",
    "published": "unpublished",
    "activate_user": "deactivate_user",
    "gte": "lte",
    "any_": "not_any_",
    "like_": "unlike_",
    "created": "-created",
}


@pytest.fixture(scope="module")
def tools(new_catalog):
    return new_catalog(SPECS)


def is_ready(result):
    return result.corrected_function_call().is_executable


def test_a_filter_that_does_not_fit_is_never_emptied(tools):
    written = 'bulk_delete_flow_runs(flow_runs={"name": {"eq": "x"}})'
    result = tools.refract(written)
    assert (result.calls, [issue.path for issue in result.unresolved]) == ([], [["name", "eq"]])
    assert "The schema at flow_runs.name is {any_?: string[], like_?: string}" in result.advice()
    beside_a_slip = tools.refract(written[:-1] + ", limt=5)")
    assert lines(beside_a_slip.calls) == [written[:-1] + ", limit=5)"]
    assert "Try instead" not in beside_a_slip.advice()
    assert "<fix>" not in generate_prompt(beside_a_slip, written, tools, prompt_type=PromptType.WITH_FIX)
    with pytest.raises(InputError):
        tools.run(beside_a_slip, approve=True)


@pytest.mark.parametrize(
    "written",
    [
        'bulk_delete_flow_runs(older_than="30d")',
        'bulk_delete_flow_runs(flow_runs={"name": {"like_": null}})',
        "search_products(min_price=5)",
        'search_products(max_price=5, exclude="toys")',
        'search_products(max_price=5, status="unpublished")',
        'search_products(max_price=5, sort="-created")',
        "deactivate_user(user_id=1)",
        "activate_user(team_id=1)",
        'activate_user(exclude={"user_id": 1})',
        'a = search_products(max_price=5); search_products(max_price="$a.min_price$")',
    ],
)
def test_nothing_is_flipped_or_widened(tools, written):
    result = tools.refract(written)
    assert (result.report.determination, is_ready(result)) == (False, False)
    assert not any(change.kind == "rename" for change in result.changes)
    assert all(call.arguments not in ({}, {"flow_runs": {"name": {}}}) for call in result.calls)


def test_what_is_only_guessed_or_left_out_is_asked_about(tools):
    for written, repaired in [
        ('get_weather(city="Bern")', 'get_weather(location="Bern")'),
        ('get_weather(location="Bern", units="C")', 'get_weather(location="Bern")'),
        ("activte_user(user_id=1)", "activate_user(user_id=1)"),
    ]:
        result = tools.refract(written)
        assert (lines(result.calls), is_ready(result)) == ([repaired], False)
        made = []
        pause = tools.run(result, lambda tool, _, made=made: made.append(tool), approve=True).finish()
        assert (pause.message, made) == (result.doubts[0].message, [])


def test_wrapped_arguments_keep_their_order(shop):
    result = shop.refract({"name": "refundOrder", "arguments": {"properties": {"order_id": 12}}})
    assert (lines(result.calls), is_ready(result)) == (["refundOrder(order_id=12)"], True)
    stray = shop.refract({"name": "refundOrder", "arguments": {"which": {"number": 12}}}, memory={"order_id": 7})
    assert ([call.name for call in stray.calls], is_ready(stray)) == (["refundOrder"], False)


def test_a_write_takes_no_other_value_unasked(shop):
    lookup = 'a = searchCustomers(query="Ada")'
    for reference in ("$b.id$", "$a.results[0].referrer_id$"):
        result = shop.refract([lookup, "c = getCurrentCustomer()", f'deleteCustomer(customer_id="{reference}")'])
        assert (result.report.determination, is_ready(result)) == (False, False)
    assert is_ready(shop.refract([lookup, 'deleteCustomer(customer_id="$a.results[0].ID$")']))


def leaves(value):
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return [leaf for member in members for leaf in leaves(member)]
    return [str(value)]


def objects(value):
    inner = [each for member in value.values() if isinstance(member, dict) for each in objects(member)]
    return [value, *inner]


def damaged(name, arguments, rng):
    """One or two of the things that models do to a call."""
    arguments = copy.deepcopy(arguments)
    for _ in range(rng.choice([1, 1, 2])):
        holder = rng.choice(objects(arguments))
        key = rng.choice(list(holder))
        value = holder.pop(key)
        holder |= rng.choice(
            [
                {REVERSED.get(key, key): value},
                {key: REVERSED.get(str(value), value)},
                {key[0] + key[2:3] + key[1:2] + key[3:]: value},
                {key.upper(): value},
                {rng.choice(["eq", "where", "filter", "id"]): value},
                {key: value, rng.choice(["dry_run", "before", "not"]): "n9"},
                {key: {rng.choice(["eq", "value", "not"]): value}},
                {key: [value]},
                {key: str(value) if isinstance(value, int) else value},
                {rng.choice(["properties", "except"]): {key: value}},
            ]
        )
    return REVERSED.get(name, name) if rng.random() < 0.2 else name, arguments


def test_a_ready_repair_says_all_that_was_written(tools):
    rng, ready, held_back = random.Random(15), 0, 0
    for _ in range(150):
        name, arguments = damaged(*rng.choice(VALID), rng)
        result = tools.refract({"name": name, "arguments": arguments})
        if not is_ready(result):
            held_back += 1
            continue
        ready += bool(result.changes)
        [call] = result.calls
        assert sorted(leaves(call.arguments)) == sorted(leaves(arguments)), (name, arguments)
        written = json.dumps([name, arguments]).lower()
        assert not any(f'"{word}"' in written for word in [*REVERSED.values(), "not", "except"]), (name, arguments)
        assert not list(problems(call.arguments, tools.tool(call.name).parameters, ()))
    assert min(ready, held_back) > 30


@pytest.mark.parametrize(
    "pair",
    """min_price:max_price exclude:include unpublished:published deactivate_user:activate_user enable:disable
    price_gte:price_lte price_gt:price_gte DateSent<:DateSent> import_data:export_data encrypt:decrypt
    payer_id:payee_id get_user:set_user block_card:lock_card run_async:run_sync address1:address2 >=:<= 1.5:15
    ascending:descending uppercase:lowercase inactive:active is_not_null:is_null upvote:downvote C++:C#""".split(),
)
def test_another_word_is_no_slip(pair):
    first, second = pair.split(":")
    assert (typo_distance(first, second), typo_distance(second, first)) == (None, None)


@pytest.mark.parametrize("pair", ["geusts:guests", "checkin:check_in", "recipiant:recipient", "mx_prce:max_price"])
def test_a_slip_is_forgiven(pair):
    assert typo_distance(*pair.split(":")) is not None


@pytest.mark.parametrize("name", ["hybrid", "pyramid"])
def test_a_word_that_ends_in_id_is_no_id(name):
    assert split_key(name) == ((name,), None)


QUOTA = closed(
    timeout_ms=NUMBER,
    size_Mb=NUMBER,
    zip=NUMBER,
    ratio={"type": "number"},
    version=TEXT,
    sizes={"type": "array", "items": NUMBER},
    limits=closed(length_km=NUMBER),
    unit={"enum": ["Mb", "mWh", "1M"]},
    units={"type": "array", "items": {"enum": ["Mb"]}},
    country={"enum": ["Ireland", "New Zealand", "USA"]},
)


@pytest.fixture(scope="module")
def meters(new_catalog):
    return new_catalog(
        [
            tool("create_quota", "Create a quota.", QUOTA),
            tool("get_fee", "Get a fee.", closed("amount_cents", amount_cents=NUMBER)),
            tool("get_height_mm", "Get the height.", closed(), {"duration_ms": NUMBER}),
        ]
    )


@pytest.mark.parametrize(
    ("written", "repaired"),
    [
        ("create_quota(timeout_s=5)", "create_quota(timeout_ms=5)"),
        ("create_quota(size_MB=5)", "create_quota(size_Mb=5)"),
        ('create_quota(limits={"length_m": 5})', 'create_quota(limits={"length_km": 5})'),
        ("get_fee(amount=5)", "get_fee(amount_cents=5)"),
        ("get_height_m()", "get_height_mm()"),
        ('a = get_height_mm(); create_quota(zip="$a.duration_s$")', 'create_quota(zip="$a.duration_ms$")'),
        ('create_quota(unit="MB")', 'create_quota(unit="Mb")'),
        ('create_quota(unit="MWh")', 'create_quota(unit="mWh")'),
        ('create_quota(unit="1m")', 'create_quota(unit="1M")'),
        ('create_quota(units="MB")', 'create_quota(units=["Mb"])'),
        ('create_quota(country="Iceland")', 'create_quota(country="Ireland")'),
        ('create_quota(zip="01234")', "create_quota(zip=1234)"),
        ('create_quota(zip="+4930")', "create_quota(zip=4930)"),
        ("create_quota(version=1.10)", 'create_quota(version="1.1")'),
        ('create_quota(sizes="1,500")', "create_quota(sizes=[1, 500])"),
    ],
)
def test_a_change_of_unit_or_text_is_a_question(meters, written, repaired):
    result = meters.refract(written)
    assert (lines(result.calls)[-1], len(result.doubts), result.report.determination) == (repaired, 1, False)


@pytest.mark.parametrize(
    "arguments",
    [
        "timeoutMs=5",
        "timeuot_ms=5",
        'zip="1234"',
        'ratio="0.50"',
        "version=2",
        'country="new_zealand"',
        'country="usa"',
    ],
)
def test_a_change_of_form_is_none(meters, arguments):
    assert is_ready(meters.refract(f"create_quota({arguments})"))


def test_digits_that_a_number_cannot_hold_are_not_rounded(meters):
    assert not is_ready(meters.refract('create_quota(ratio="0.12345678901234567890123")'))


@pytest.mark.parametrize(
    ("written", "repaired", "is_sure"),
    [
        ("activate_user(id=1)", "activate_user(user_id=1)", True),
        ("activate_user(user=1)", "activate_user(user_id=1)", False),
        ('get_weather(location_name="Bern")', 'get_weather(location="Bern")', True),
        ('get_weather(loc="Bern")', 'get_weather(location="Bern")', False),
        ('a = search_products(max_price=5); get_weather(location="$a.parent$")', "$a.parent_id$", False),
    ],
)
def test_a_like_name_is_sure_only_with_the_same_head_noun(tools, written, repaired, is_sure):
    result = tools.refract(written)
    assert (repaired in lines(result.calls)[-1], result.is_sure) == (True, is_sure)


@pytest.mark.parametrize(
    ("written", "repaired", "is_sure"),
    [
        ('fetch_weather(location="Bern")', ['get_weather(location="Bern")'], True),
        ('get_forecast(location="Bern")', ['get_weather(location="Bern")'], False),
        ("enable_user(user_id=1)", ["activate_user(user_id=1)"], False),
        ("fetch_weather()", [], False),
        ('set_weather(location="Bern")', [], False),
    ],
)
def test_a_paraphrased_tool_needs_the_same_action_and_arguments(tools, written, repaired, is_sure):
    result = tools.refract(written)
    assert (lines(result.calls), result.is_sure) == (repaired, is_sure)
