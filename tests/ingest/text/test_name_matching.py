import pytest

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
