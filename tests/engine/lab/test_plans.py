import pytest

from toolpath import Step, evaluate
from toolpath.lab.scores import is_whole

USER = Step(name="user", label="a", effect="read")
TEAM = Step(name="team", label="b", effect="read")
ADD = Step(name="add", arguments={"user": "$a[0].id$", "team": "$b.id$"}, effect="write")
TEAM_OF_USER = Step(name="team", label="b", arguments={"of": "$a[0].id$"}, effect="read")
RIGHT = ["user", "team", "add"]


@pytest.mark.parametrize(
    ("steps", "right", "whole"),
    [
        ([USER, TEAM, ADD], RIGHT, True),
        ([TEAM, USER, ADD], RIGHT, True),
        ([USER, TEAM_OF_USER, ADD], ["team", "user", "add"], False),
        ([USER, TEAM], ["team", "user"], False),
        ([USER, ADD], RIGHT, False),
        ([USER, TEAM, ADD], ["team", "add"], True),
        ([USER, TEAM, ADD], ["add"], False),
        ([USER, TEAM, ADD], ["user", "team"], False),
    ],
)
def test_tools_and_order(steps, right, whole):
    assert is_whole(steps, right, []) is whole


@pytest.mark.parametrize(("user", "whole"), [("$a.id$", True), ("$a.name$", False), ("$b.id$", False)])
def test_bindings(user, whole):
    labelled = [USER, TEAM, Step(name="add", arguments={"user": user, "team": "$b.id$"})]
    assert is_whole([USER, TEAM, ADD], RIGHT, labelled) is whole


def test_the_lab_names_a_wrong_binding(shop):
    def case(field):
        calls = [
            {"name": "GET /me", "label": "me"},
            {"name": "listOrders", "arguments": {"customer_id": f"$me.{field}$"}},
        ]
        return {"query": "List my orders", "tools": ["GET /me", "listOrders"], "calls": calls}

    right, wrong = evaluate(shop, [case("id"), case("name")], stages=["plan"]).cases
    assert (right.failed_at, right.scores) == (None, {"plan_f1": 1, "plan_whole": 1, "plan_from_target": 1})
    assert wrong.scores == {"plan_f1": 1, "plan_whole": 0, "plan_from_target": 0}
    assert wrong.detail == "not bound: customer_id of listOrders from name of getCurrentCustomer"
