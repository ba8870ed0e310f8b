import random
import string

import pytest

from toolpath_ingest.inference.names import alternatives, split_key, title_nouns
from toolpath_ingest.inference.prose import Mention, described_keys, listed_members, mentions, offered_keys


@pytest.mark.parametrize(
    ("name", "named", "attribute"),
    [
        ("track_ids", "track", "id"),
        ("userID", "user", "id"),
        ("schoolid", "school", "id"),
        ("pageids", "page", "id"),
        ("idBoard", "board", "id"),
        ("id2", "", "id"),
        ("issueIdOrKey", "issue", "id"),
        ("issue_number", "issue", "number"),
        ("customer", "customer", None),
        ("id_prefix", "id prefix", None),
        *((word, word, None) for word in ("hybrid", "pyramid", "valid", "paid", "grid", "android", "liquid")),
    ],
)
def test_what_a_key_is(name, named, attribute):
    assert split_key(name) == (tuple(named.split()), attribute)


def test_a_name_offers_further_keys():
    assert [alternatives(name) for name in ("issueIdOrKey", "id_or_login", "order_id")] == [["key"], ["username"], []]


def test_a_title_is_read_fully_before_it_is_stripped():
    assert title_nouns("IssueTypeDetails") == (("issue", "type"), ("issue",))
    assert title_nouns("io.example.v1.SimplifiedPodWithLogs") == (("pod",),)


@pytest.mark.parametrize(
    ("description", "qualifier", "kinds"),
    [
        ("The ID of an existing service.", "", ["service"]),
        ("An array of project gids", "project", []),
        ("The account ID of the user", "account", ["user"]),
        ("ID or name of the container to stop", "", ["container"]),
        ("Unique identifier for a `goal`, `project`, or `custom_field`.", "", ["goal", "project", "custom field"]),
        ("A string identifying a user.", "", ["user"]),
    ],
)
def test_a_description_says_what_is_identified(description, qualifier, kinds):
    assert mentions(description)[0] == Mention(tuple(qualifier.split()), tuple(tuple(kind.split()) for kind in kinds))


def test_an_id_that_comes_up_later_is_not_what_the_value_is():
    assert mentions("A note for the customer. It may quote the ID of an order.") == ()


def test_a_description_says_which_keys_serve():
    assert described_keys("realm name (not id!)") == ("name",)
    assert offered_keys("The user ID or email address") == ("id", "email")
    assert offered_keys("The ID of the user. Their name will not do.") == ()
    assert listed_members("A JSON encoded map of filters:\n- `node=<node id>`\n- `label=key`") == {"node": "node id"}


def test_any_text_can_be_read():
    pieces = ["id", "ID", "of", "or", ",", "the", "can be a", ".", " ", "(", "_", "name", "not", "é", "名", "=<", "2"]
    generator = random.Random(7)
    for _ in range(2000):
        text = generator.choice(["", " "]).join(generator.choices([*pieces, *string.punctuation[:6]], k=7))
        named, attribute = split_key(text)
        assert all(named) and attribute != ""
        assert all(all(each.kinds) for each in mentions(text))
        assert len(offered_keys(text)) != 1
