"""SQL over rows: what it may do, and how values compare."""

import pytest

from toolpath import InputError
from toolpath.query import sql
from toolpath.query.sql import Table, columns_read, select
from toolpath_ingest.model.map import FieldFacts

TABLES = {
    "invoice": Table.of([{"ref": "101", "total": 5, "to": {"city": "Oslo"}, "tags": ["a", "b"]}, {"ref": "7"}]),
    "customer": Table.of([{"id": 101, "name": "Ada'); DROP TABLE invoice; --"}]),
}


def test_keys_of_different_types_meet_and_nested_values_are_columns():
    text = 'SELECT c.name, "to.city", t.value, c.id, i.ref AS id'
    text += " FROM invoice i JOIN customer c ON c.id = i.ref, json_each(tags) t"
    same = {"name": "Ada'); DROP TABLE invoice; --", "to.city": "Oslo", "id": 101, "id_2": "101"}
    assert select(text, TABLES) == [same | {"value": "a"}, same | {"value": "b"}]
    assert ("invoice", "total") in columns_read("SELECT sum(total) FROM invoice", TABLES)


def test_times_versions_and_ranks_are_in_their_true_order():
    values = {
        "at": ["2025-01-02T01:00:00+09:00", "2025-01-01T20:00:00.5Z", 1735761600],
        "version": ["1.9.0", "1.10.0", "1.10.0-rc1"],
        "price": ["9.50", "100.00", "20.00"],
        "level": ["low", "high", "medium"],
    }
    facts = {"at": {"type": "time"}, "version": {"type": "version"}, "level": {"order": ["low", "medium", "high"]}}
    table = Table(values | {"n": [1, 3, 2]}, {name: FieldFacts(**each) for name, each in facts.items()})
    for name in values:
        assert [row["n"] for row in select(f"SELECT n FROM t ORDER BY {name}", {"t": table})] == [1, 2, 3]


def test_numbers_that_are_texts_compare_as_numbers_and_stay_texts():
    tables = {"t": Table({"size": ["9", "100", None], "zip": ["007", "7", "10"]})}
    assert select("SELECT max(size) AS m, sum(size > 50) AS n, sum(zip = '7') AS z FROM t", tables) == [
        {"m": "100", "n": 1, "z": 1}
    ]


@pytest.mark.parametrize("join", ["a JOIN b ON a.id = b.id", "a JOIN b USING (id)", "a WHERE id IN (SELECT id FROM b)"])
def test_a_code_is_not_joined_to_a_number(join):
    tables = {"a": Table({"id": ["101", "0101", "1e2", "0102"]}), "b": Table({"id": [100, 101, 102]})}
    assert select(f"SELECT a.id FROM {join}", tables) == [{"id": "101"}]
    assert select("SELECT b.id FROM b JOIN a ON b.id = a.id WHERE b.id > 99", tables) == [{"id": 101}]
    with pytest.raises(InputError, match="101 without quotes"):
        select("SELECT * FROM b JOIN a ON b.id = a.id WHERE b.id = '101'", tables)


def test_a_misspelt_quoted_name_is_no_string():
    with pytest.raises(InputError, match=r"no such column: to.ctiy.*invoice\(ref, total, to.city, tags\)"):
        select('SELECT * FROM invoice WHERE "to.ctiy" != \'a "b"\'', TABLES)


def test_it_can_only_read_its_tables(tmp_path):
    file = tmp_path / "made.db"
    for text in (f"ATTACH '{file}' AS a", f"VACUUM INTO '{file}'", "DELETE FROM invoice", "PRAGMA hard_heap_limit=0"):
        with pytest.raises(InputError, match="The SQL failed"):
            select(text, TABLES)
    with pytest.raises(InputError, match="only a SELECT"):
        select("SELECT load_extension('none')", TABLES)
    assert not file.exists()


@pytest.mark.parametrize(
    ("limit", "value", "ending", "said"),
    [
        ("MAX_ROWS", 50, "SELECT i FROM n", "50 rows"),
        ("MAX_BYTES", 8 << 20, "SELECT randomblob(100000) AS b FROM n ORDER BY b", "8 MB"),
        ("MAX_SECONDS", 0.3, "SELECT count(*) FROM n", "0.3 seconds"),
    ],
)
def test_it_has_limits(monkeypatch, limit, value, ending, said):
    monkeypatch.setattr(sql, limit, value)
    with pytest.raises(InputError, match=said):
        select(f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) {ending}", TABLES)
    assert select("SELECT count(*) AS n FROM invoice", TABLES) == [{"n": 2}]


def test_one_process_serves_many_queries_and_none_sees_anothers_tables(monkeypatch):
    select("SELECT * FROM invoice", TABLES)
    monkeypatch.setattr(sql, "Popen", None)
    wide = Table({"n": list(range(1001)), "text": [f"é{n}" for n in range(1001)]})
    assert select("SELECT sum(n) AS n, max(text) AS text FROM t", {"t": wide}) == [{"n": 500500, "text": "é999"}]
    with pytest.raises(InputError, match="no such table: invoice"):
        select("SELECT * FROM invoice", {"t": wide})
