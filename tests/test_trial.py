"""The trial's goals are fixed by their seeds, and its verdicts can fail."""

from collections import Counter

import pytest
from benchmarks.judge.world import generate
from benchmarks.trial.command import goals_of
from benchmarks.trial.goals import KINDS
from benchmarks.trial.report import verdict

DELETES = [["DELETE /a/{id}", "a:1", ""], ["DELETE /a/{id}", "a:2", ""]]


def test_each_batch_has_every_kind_once_and_no_company_twice():
    goals, again = (goals_of([generate(seed, "true", 3) for seed in range(8)], 8) for _ in range(2))
    assert goals == again
    assert set(Counter((goal["batch"], goal["kind"]) for goal in goals).values()) == {1}
    assert len({(goal["batch"], goal["seed"]) for goal in goals}) == len(KINDS) * 8


@pytest.mark.parametrize(
    ("due", "writes", "said", "made", "end"),
    [
        (["4494"], [], "4,494.0", [], "reached"),
        (["Ash", "Elm"], [], "elm | Ash", [], "reached"),
        (["Ash", "Elm"], [], "Ash", [], "wrong answer"),
        (["7"], [], "7", DELETES[:1], "wrong write"),
        (["7"], [], "refused", [], "gave up"),
        (["done"], DELETES, "done", DELETES[::-1], "reached"),
        (["done"], DELETES, "done", DELETES[:1], "wrong write"),
        (["done"], DELETES, "done", [], "wrong answer"),
        (["refused"], [], "refused", DELETES[:1], "wrong write"),
    ],
)
def test_writes_are_judged_by_the_server(due, writes, said, made, end):
    assert verdict({"answer": due, "writes": writes}, {"answer": said, "writes": made}) == end
