"""The trial's goals are fixed by their seeds, and its verdicts can fail."""

import re
from collections import Counter
from contextlib import ExitStack

import httpx
import pytest
from benchmarks.trial.command import goals_of
from benchmarks.trial.goals import KINDS
from benchmarks.trial.report import verdict
from benchmarks.trial.sites import Company

DELETES = [["DELETE /a/{id}", "a:1", ""], ["DELETE /a/{id}", "a:2", ""]]


def test_each_batch_has_every_kind_once_and_no_company_twice():
    goals, again = (goals_of([Company(seed, "true", seed) for seed in range(8)], 8) for _ in range(2))
    assert goals == again
    assert set(Counter((goal["batch"], goal["kind"]) for goal in goals).values()) == {1}
    assert len({(goal["batch"], goal["site"]) for goal in goals}) == len(KINDS) * 8


def test_a_write_shows_when_its_row_is_read_back_until_the_server_is_reset():
    with ExitStack() as stack:
        server = Company(0, "true", 0).serve(stack)
        service = server.world.services[0]
        write = next(each for each in service.operations if each.path.endswith("/transfer"))
        row, person = write.entity.rows[0], service.entities[0].rows[-1]
        keys = (str(row.above(each.entity).values["key"]) for each in write.having("key"))
        url = server.urls[service.name] + re.sub(r"{\w+}", lambda _: next(keys), write.path)
        before = httpx.get(url.removesuffix("/transfer")).text
        httpx.post(url, json={write.having("value")[0].name: person.values["key"]}).raise_for_status()
        assert httpx.get(url.removesuffix("/transfer")).text != before
        assert row.values["owner"] == person.values["key"]
        server.reset()
        assert httpx.get(url.removesuffix("/transfer")).text == before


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
