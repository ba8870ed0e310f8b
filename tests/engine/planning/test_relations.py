"""Random finds over compound, borrowed and polymorphic keys write exactly the rows that they mean."""

import pytest

from goals import call, find
from random_finds import Forge, install


@pytest.fixture(scope="module", params=[(), ("size", "author", "org_id")], ids=["whole rows", "thin rows"])
def forge(request, new_catalog):
    return install(new_catalog(), request.param), request.param


def written(catalog, server, made):
    server.written.clear()
    end = catalog.run([made], server, approve=True).finish()
    assert end.type == "plan_completed" or getattr(end, "code", None) == "no_match", (made, end)
    return sorted(server.written)


def test_random_finds_write_the_rows_that_they_mean(forge):
    catalog, lacks = forge
    counts = []
    for seed in range(8):
        server = Forge(seed, lacks)
        for made, keys in (server.case() for _ in range(20)):
            assert written(catalog, server, made) == sorted(keys), (seed, made)
            counts.append(len(keys))
    assert counts.count(0) < len(counts) / 2


def test_a_call_is_made_once_for_a_find_that_stands_in_each_part_of_a_key(forge):
    catalog, server, every = forge[0], Forge(0, forge[1]), find("repo", take="all")
    assert written(catalog, server, call("delete_repo", owner=every, repo=every)) == [
        row.key for row in server.rows["repo"]
    ]


def test_no_child_of_another_parent_is_written_under_the_calls_own(forge):
    catalog, server = forge[0], Forge(0, forge[1])
    elsewhere = find("issue", id=2, of=find("repo", where={"owner": "y", "id": 1}))
    made = call("delete_comment", owner="x", repo=1, issue=elsewhere, comment=find("comment", take="all"))
    assert written(catalog, server, made) == []


def test_a_name_is_not_compared_with_the_first_part_of_a_compound_key(forge):
    catalog, server = forge[0], Forge(0, forge[1])
    assert written(catalog, server, call("delete_issue", issue=find("issue", where={"repo": "x"}, take="all"))) == []


def test_a_key_of_another_kind_is_not_passed_for_a_user(forge):
    catalog, server = forge[0], Forge(0, forge[1])
    notes = [row.fields for row in server.rows["note"]]
    users = sorted((each["target_id"],) for each in notes if each["target_type"] == "user")
    assert 0 < len(users) < len(notes)
    for keys in ({}, {"get": "target_id"}):
        assert written(catalog, server, call("delete_user", user=find("note", take="all", **keys))) == users
