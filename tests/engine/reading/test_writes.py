"""A write is planned only if it is asked for, and all that the request says has a place in it."""

import unicodedata

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import array, lines, operation, parameter, record, spec
from toolpath import HttpExecutor, InputError

ANY = {"anyOf": [{"type": "string"}, {"type": "integer"}]}


def writes_of(plan):
    return lines(step for step in plan.steps if step.effect != "read")


@pytest.mark.parametrize(
    "prompt",
    [
        "Never update, cancel or delete product 3",
        "Should I delete product 3?",
        "If order 12 is unpaid, delete product 3",
        "How do I delete a product?",
        "Refund policy?",
        "Delete product 3?",
        "Deleted product 3.",
        "Delete product 3. Actually, wait.",
        "Ada wrote “delete product 3”",
        "Explain how to get order 12 and refund it",
        "Check if order 12 is paid and refund it",
        "Compare refund and delete for product 3",
        "Cancel order 12",
        "Delete product 3. Refund that.",
    ],
)
def test_what_is_not_ordered_is_not_planned(shop, prompt):
    assert writes_of(shop.plan(prompt)) == []


@pytest.mark.parametrize(
    ("prompt", "left_over"),
    [
        ("Delete all products from 2019", "2019"),
        ("Delete all products on sale", "sale"),
        ("Delete all products except the Mug", "except the Mug"),
        ("Refund the order 3 days after delivery", "days after delivery"),
        ("Order a Mug for Ada without express shipping", "without express shipping"),
        ("Delete all these products", "these"),
        ("Refund all her orders", "her"),
        ("Delete all products by me", "me"),
        ("Delete product 3 or 4", "or 4"),
        ("Remove product 3 from her", "her"),
        ("Refund her last order", "her"),
        ("Delete all products no", "no"),
        ("Refund half of order 12", "half"),
        ("Delete the reviews of product 3", "reviews"),
    ],
)
def test_a_refusal_names_what_has_no_place(shop, prompt, left_over):
    plan = shop.plan(prompt)
    (diagnostic,) = plan.diagnostics
    assert (plan.steps, diagnostic.code) == ([], "refused")
    assert left_over in diagnostic.message


@pytest.mark.parametrize(
    ("prompt", "writes"),
    [
        ("Could you refund order 12?", ["var1 = refundOrder(order_id=12)"]),
        ("Refund order no. 12", ["var1 = refundOrder(order_id=12)"]),
        ("Refund the order with id 12", ["var1 = refundOrder(order_id=12)"]),
        ("Refund order 11 and 12", ["var1 = refundOrder(order_id=11)", "var2 = refundOrder(order_id=12)"]),
        ("Refund orders 101,102", ["var1 = refundOrder(order_id=101)", "var2 = refundOrder(order_id=102)"]),
        ("Refund orders 11, 12 and 13", [f"var{at + 1} = refundOrder(order_id={11 + at})" for at in range(3)]),
        ("Refund all of Ada's orders", ['var3 = refundOrder(order_id="$var2[?take all].id$")']),
        (
            "Delete all products over 50 dollars",
            ['var2 = deleteProduct(product_id="$var1.items[?where price>50 | take all].id$")'],
        ),
        (
            "Delete every product cheaper than $5",
            ['var2 = deleteProduct(product_id="$var1.items[?where price<5 | take all].id$")'],
        ),
        (
            unicodedata.normalize("NFD", "Delete the product Café Crème"),
            ['var2 = deleteProduct(product_id="$var1.items[?name==\\"Café Crème\\"].id$")'],
        ),
    ],
)
def test_every_value_of_an_order_is_kept(shop, prompt, writes):
    assert writes_of(shop.plan(prompt)) == writes


def test_no_request_of_a_prompt_vanishes(shop):
    assert len(shop.plan(". ".join(f"Delete product {number}" for number in range(1, 13))).steps) == 12
    steps = shop.plan("Get order 12, refund it, then get it again").steps
    assert [step.name for step in steps] == ["getOrder", "refundOrder", "getOrder"]
    assert len(shop.plan("I want the reviews of product 3. Also show order 12").steps) == 2
    with pytest.raises(InputError, match="limit"):
        shop.plan("Get order 1. " * 101)


def test_half_of_a_prompt_is_not_written(shop):
    plan = shop.plan("Delete product 3. Then translate this poem into Latin.")
    assert (plan.steps, plan.diagnostics[0].code) == ([], "refused")


def test_a_remark_is_confirmed_whatever_the_approval(shop, shop_url):
    run = shop.run(shop.plan("Refund order 12. It arrived broken."), HttpExecutor(shop_url), approve=True)
    assert "arrived broken" in run.finish().message
    assert httpx.get(f"{shop_url}/orders/12").json()["status"] == "paid"
    assert run.resume(True).finish().result["status"] == "refunded"


@pytest.fixture(scope="module")
def scheduler(new_catalog):
    run, name = [parameter("id", "path")], [parameter("name", "path")]
    paths = {
        "/runs/{id}": {"delete": operation("deleteRun", "Delete a run", None, run)},
        "/refunds/{id}/cancel": {"post": operation("refundsCancel", "Cancel a refund", None, run)},
        "/runs/{id}/labels": {"post": operation("runCreateLabel", "Create a label", None, run, record(name="string"))},
        "/queues/{name}": {"patch": operation("editQueue", "Edit a queue", None, name, record(title="string"))},
        "/variables/{name}": {"patch": operation("updateVariable", "Update a variable", None, name, record(value=ANY))},
    }
    return new_catalog(spec(paths))


def test_a_verb_asks_only_for_its_own_action(scheduler):
    assert writes_of(scheduler.plan("Cancel the run 4711")) == []
    assert writes_of(scheduler.plan("Refund 12345678")) == []


def test_a_topic_in_a_name_is_no_verb(scheduler):
    plan = scheduler.plan("Create a label named slow on run 4711")
    assert writes_of(plan) == ['var1 = runCreateLabel(id="4711", name="slow")']


def test_a_new_name_may_be_a_plain_word(scheduler):
    assert writes_of(scheduler.plan("Rename the queue fast to quick")) == [
        'var1 = editQueue(name="fast", title="quick")'
    ]


def test_a_field_is_set_by_its_name(scheduler):
    plan = scheduler.plan('Change the title of the queue fast to "Quick"')
    assert (writes_of(plan), plan.slots) == (['var1 = editQueue(name="fast", title="Quick")'], [])


def test_a_value_to_set_is_sent(scheduler):
    plan = scheduler.plan("set the variable batch_size to 1000")
    assert writes_of(plan) == ['var1 = updateVariable(name="batch_size", value=1000)']


@pytest.fixture(scope="module")
def tracker(new_catalog):
    listed = {kind: array(record(kind.title(), id="string", name="string")) for kind in ("board", "label")}
    board, label = parameter("board_id", "path"), parameter("label_id", "path")
    shown = {"name": "fields", "in": "query", "schema": array({"type": "string", "enum": ["archived", "name"]})}
    tenant = {"name": "X-Tenant", "in": "header", "required": True, "schema": {"type": "string"}}
    changes = record(archived="boolean", floor="integer", country={"type": "string", "enum": ["IN", "AED"]})
    cards = array(record("Card", id="string", name="string"))
    paths = {
        "/boards/{board_id}/cards": {"get": operation("listCards", "List its cards", cards, [board])},
        "/boards/{board_id}/cards/{card_id}": {
            "delete": operation("deleteCard", "Delete a card", None, [board, parameter("card_id", "path")])
        },
        "/boards": {
            "get": operation("listBoards", "List boards", listed["board"]),
            "post": operation("createBoard", "Create a board", None, [], record(name="string")),
        },
        "/boards/{board_id}": {
            "patch": operation("updateBoard", "Update a board", None, [board, shown], changes),
            "delete": operation("deleteBoard", "Delete a board", None, [board]),
        },
        "/labels": {"get": operation("listLabels", "List labels", listed["label"])},
        "/labels/{label_id}": {"delete": operation("deleteLabel", "Delete a label", None, [label, tenant])},
    }
    return new_catalog(spec(paths))


def test_a_bare_name_does_not_choose_between_two_writes(tracker):
    assert "does not say what kind of thing" in tracker.plan("Delete Apollo").slots[0].reason
    assert [step.name for step in tracker.plan("Delete the Apollo board").steps] == ["listBoards", "deleteBoard"]


def test_my_is_not_dropped_in_silence(tracker):
    assert "is yours" in tracker.plan("Delete my Apollo board").slots[0].reason


def test_a_persons_name_does_not_name_the_other_thing(new_catalog):
    user, badge = parameter("user_id", "path"), parameter("badge_id", "path")
    people, badges = record("User", id="string", email="string"), record("Badge", id="string", name="string")
    paths = {
        "/users": {"get": operation("listUsers", "List users", array(people))},
        "/badges": {"get": operation("listBadges", "List badges", array(badges))},
        "/users/{user_id}/badges/{badge_id}": {"post": operation("addBadge", "Add a badge", None, [user, badge])},
    }
    plan = new_catalog(spec(paths)).plan("Add a badge for Iris Vale (iris@example.com)", "addBadge")
    assert "Iris Vale" not in plan.steps[-1].arguments["badge_id"]


def test_two_bare_names_go_from_the_inside_out_and_are_confirmed(tracker):
    plan = tracker.plan("Delete Slow Start in Apollo", "deleteCard")
    assert plan.slots[0].reason == "Is “Apollo” the board, and “Slow Start” the card?"


def test_what_may_only_locate_a_thing_is_not_set_in_silence(tracker):
    assert "also set floor" in tracker.plan("Archive the board on floor 3", "updateBoard").slots[0].reason


def test_a_small_word_is_no_code(tracker):
    assert "country" not in tracker.plan("Archive board 7 in a minute", "updateBoard").steps[0].arguments


def test_a_state_goes_into_its_flag_and_not_into_the_fields_of_the_reply(tracker):
    plan = tracker.plan("Archive board 7", "updateBoard")
    assert writes_of(plan) == ['var1 = updateBoard(board_id="7", archived=true)']


@pytest.mark.parametrize(
    ("prompt", "target", "left_over"),
    [
        ("Set it to Away", "updateBoard", "Away"),
        ("Make Ada a Developer", "createBoard", "Developer"),
        ('Delete label 7, "Ski trip"', "deleteLabel", "Ski trip"),
    ],
)
def test_a_value_is_not_put_just_anywhere(tracker, prompt, target, left_over):
    plan = tracker.plan(prompt, target)
    assert left_over not in " ".join(lines(plan.steps))
    assert left_over in plan.slots[0].reason


@settings(max_examples=40)
@given(
    st.sampled_from(["Delete product", "Refund order", "Delete all products", "Delete the customer"]),
    st.lists(st.sampled_from(["over", "from", "and", "in", "the", ",", "of"]) | st.integers(100, 999), max_size=4),
)
def test_a_write_holds_every_number_of_its_request(shop, opening, rest):
    plan = shop.plan(" ".join([opening, *map(str, rest)]))
    said = " ".join([*lines(plan.steps), *(slot.reason for slot in plan.slots)])
    assert not writes_of(plan) or all(str(each) in said for each in rest if isinstance(each, int))


@settings(max_examples=40)
@given(
    st.sampled_from(["Delete all products", "Refund all of Ada's paid orders", "List all products", "Get order 12"]),
    st.sampled_from(["not", "no", "stale", "only", "except Bob", "from 2019", "under 5", "if empty", "top 3"]),
    st.integers(1, 6),
)
def test_no_condition_is_dropped_in_silence(shop, prompt, condition, at):
    words = prompt.split()
    plan = shop.plan(" ".join([*words[:at], condition, *words[at:]]))
    steps, asks = " ".join(lines(plan.steps)), any(not slot.parameter for slot in plan.slots)
    assert not steps or asks or "[?]" in steps or "take ask" in steps or condition.split()[-1] in steps.split('"')


def test_a_pronoun_may_mean_a_name_that_has_no_place(shop):
    plan = shop.plan("I spoke to Ada. Refund order 12 for her.")
    assert (plan.steps, plan.diagnostics[0].code) == ([], "refused")
    assert "Ada" in plan.diagnostics[0].message


@pytest.fixture(scope="module")
def forum(new_catalog):
    user, order, bucket = ([parameter(f"{kind}_id", "path")] for kind in ("user", "order", "bucket"))
    paths = {
        "/users": {"post": operation("createUser", "Create a user", None, [], record(name="string"))},
        "/users/{user_id}": {"delete": operation("deleteUser", "Delete a user", None, user)},
        "/orders/{order_id}/void": {"post": operation("voidOrder", "Void an order", None, order)},
        "/buckets/{bucket_id}": {"delete": operation("deleteBucket", "Delete a bucket", None, bucket)},
        "/jobs/{job_id}/cancel": {"post": operation("cancelJob", "Cancel a job", None, [parameter("job_id", "path")])},
        "/buckets/{bucket_id}/quota": {
            "put": operation("setQuota", "Set a quota", None, [*bucket, parameter("size", "query", "integer", True)])
        },
    }
    return new_catalog(spec(paths))


@pytest.mark.parametrize(
    "prompt",
    [
        *(f"{verb} user 7" for verb in ("Unban", "Kick", "Unfollow", "Disconnect", "Revoke")),
        *(f"{verb} bucket 7" for verb in ("Empty", "Clear", "Flush", "Prune")),
        'Ban the user "mallory"',
        'Assign the user "mallory"',
        "Delete order 7",
        "Increase the quota of bucket 7 by 5",
    ],
)
def test_one_kind_of_write_lets_no_other_through(forum, prompt):
    assert writes_of(forum.plan(prompt)) == []


@pytest.mark.parametrize("verb", ["Delete", "Remove", "Scrap", "Get rid of", "Tear down"])
def test_another_word_for_the_same_write_orders_it(forum, verb):
    plan = forum.plan(f"{verb} bucket 7")
    assert (writes_of(plan), plan.slots) == (['var1 = deleteBucket(bucket_id="7")'], [])


def test_a_verb_that_is_only_near_is_confirmed(forum):
    assert forum.plan("Stop job 7").slots[0].reason == "Does “Stop” mean cancelJob, which writes?"


@pytest.mark.parametrize("prompt", ["Delete from bucket 7", "Delete it from bucket 7", "Get rid of that in bucket 7"])
def test_the_place_of_a_delete_is_not_deleted(forum, prompt):
    assert writes_of(forum.plan(prompt)) == []


def test_a_second_id_is_not_silently_the_key_of_another_entity(tracker):
    assert writes_of(tracker.plan("Delete board OPS-1, OPS-2")) == [
        'var1 = deleteBoard(board_id="OPS-1")',
        'var2 = deleteBoard(board_id="OPS-2")',
    ]
    assert tracker.plan("Delete board OPS-1 to OPS-5").steps == []
    assert tracker.plan("Delete board OPS-1 OPS-2", "deleteCard").slots[0].reason == "Is “OPS-2” the card?"


@pytest.mark.parametrize(
    ("prompt", "is_planned"),
    [("Call deleteBucket with bucket 7", True), ("What does deleteBucket do?", False), ("deleteBucket?", False)],
)
def test_a_tool_is_called_by_its_name_but_not_by_a_question_about_it(forum, prompt, is_planned):
    assert writes_of(forum.plan(prompt)) == ['var1 = deleteBucket(bucket_id="7")'] * is_planned
