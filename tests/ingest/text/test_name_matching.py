import pytest

from toolpath_ingest.text.embedding import DEFAULT_MODEL, load_embedder
from toolpath_ingest.text.likeness import nearest_names, spelling_likeness
from toolpath_ingest.text.names import did_you_mean, misspelling_of
from toolpath_ingest.text.words import canonical

KNOWN = ["listOrders", "listProducts", "getOrder", "refundOrder"]


@pytest.mark.parametrize(
    ("written", "hint"),
    [
        ("list_orders", " Did you mean 'listOrders'?"),
        ("refundOrdr", " Did you mean 'refundOrder'?"),
        ("list", " Did you mean 'listOrders' or 'listProducts'?"),
        ("zzz", ""),
        ("", ""),
    ],
)
def test_a_typo_gets_one_suggestion_and_a_vague_name_several(written, hint):
    assert did_you_mean(written, KNOWN) == hint


def test_a_new_name_is_no_misspelling():
    assert [misspelling_of(name, ["hive", "order"]) for name in ("hivee", "hike", "older")] == ["hive", None, None]


def test_a_name_with_a_further_word_is_no_misspelling():
    assert misspelling_of("parameter_name", ["parameter"], 0.8) is None


def test_no_word_becomes_empty():
    assert [canonical(name) for name in ("S", "M", "sizes")] == ["s", "m", "size"]


@pytest.mark.parametrize("pair", "ID:geoId qty:quantity zip:zipcode prcie:price PR:pull_request id:data.id".split())
def test_a_short_or_misspelt_name_is_like_the_real_one(pair):
    assert spelling_likeness(*pair.split(":")) > 0.7


@pytest.mark.parametrize("pair", "security_group:group min_x:max_x customer_id:order_id idx:id id:issue_date".split())
def test_a_name_that_loses_or_reverses_a_word_is_not(pair):
    assert spelling_likeness(*pair.split(":")) < 0.2


def test_spelling_outranks_meaning():
    embedder = load_embedder(DEFAULT_MODEL)
    scores = nearest_names(embedder, "cost", ["colour", "price", "shipping.cost", "costs"])
    assert [name for name, score in scores.items() if score >= 0.5] == ["costs", "shipping.cost", "price"]


def test_one_role_is_not_like_another():
    scores = nearest_names(load_embedder(DEFAULT_MODEL), "reporter", ["assignees", "requested_reviewers", "created_by"])
    assert {name: score for name, score in scores.items() if score} == {"created_by": 0.7}
