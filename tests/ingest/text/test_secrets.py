import pytest

from toolpath_ingest.text import secrets

TESTS = [secrets.is_credential, secrets.is_sensitive, secrets.names_a_secret, secrets.hints_at_secret]


@pytest.mark.parametrize("name", ["password", "db_passwd", "clientSecret", "X-Api-Key", "access_token", "secret_key"])
def test_every_test_knows_a_clear_secret(name):
    assert all(test(name) for test in TESTS)


@pytest.mark.parametrize("name", ["title", "customer_id", "total"])
def test_no_test_takes_a_plain_name_for_a_secret(name):
    assert not any(test(name) for test in TESTS)


def test_a_name_that_may_be_an_id_is_hidden_but_may_be_stored():
    assert secrets.is_sensitive("card_token") and not secrets.is_credential("card_token")
    assert not secrets.is_sensitive("issue_key") and not secrets.is_sensitive("max_tokens")


def test_a_secret_is_masked_in_each_spelling():
    assert secrets.masked("a b/c, a%20b%2Fc, a+b%2Fc", {"a b/c": "$KEY"}) == "$KEY, $KEY, $KEY"


def test_in_a_reply_only_a_whole_query_value_is_masked():
    text = "test: /next?key=test&name=tester"
    assert secrets.masked_in_urls(text, ["test"]) == "test: /next?key=***&name=tester"
