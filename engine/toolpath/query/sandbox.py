"""Runs each SELECT over tables in a new database in memory, until its standard input ends.

It is a process of its own because SQLite's limit on memory holds for a whole process. It imports no Toolpath. A job is
its length on a line and then its `marshal` bytes, and its outcome is a line of JSON.
"""

import faulthandler
import json
import marshal
import re
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from decimal import Decimal
from functools import cache
from itertools import chain
from typing import Any

_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_BANNED = ("load_extension", "fts3_tokenizer")
_CELLS_PER_INSERT = 900  # a statement for each row takes three times as long


def outcome(database: sqlite3.Connection, job: dict[str, Any]) -> dict[str, Any]:
    """Returns the `columns` and `rows`, and each column that the SQL `reads`. A `dry_run` only compiles it."""
    reads = []
    database.execute(f"PRAGMA hard_heap_limit = {job['bytes']:d}")
    database.execute("PRAGMA temp_store = MEMORY")
    for name, table in job["tables"].items():
        stored = f"{name} stored" if table["without_affinity"] else name
        _load(database, stored, table["columns"], table["cells"])
        if stored != name:  # `+column` has no affinity, and the limit lets SQLite index the view for a join
            signs = {_quoted(each): "+" * (each in table["without_affinity"]) for each, _, _ in table["columns"]}
            listed = ", ".join(f"{sign}{column} AS {column}" for column, sign in signs.items())
            database.execute(f"CREATE VIEW {_quoted(name)} AS SELECT {listed} FROM {_quoted(stored)} LIMIT -1")
    database.execute("SELECT * FROM json_each('[]'), json_tree('[]')")  # their first use writes to the schema

    def authorize(action: int, table: str | None, column: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ:
            reads.append((table, column))
        is_banned = action == sqlite3.SQLITE_FUNCTION and column in _BANNED
        return sqlite3.SQLITE_OK if action in _ALLOWED and not is_banned else sqlite3.SQLITE_DENY

    database.set_authorizer(authorize)
    cursor = database.execute("EXPLAIN " * job["dry_run"] + job["sql"])
    rows, size = list[Any](), 0
    for row in () if job["dry_run"] else cursor:
        rows.append(row)
        size += sum(map(sys.getsizeof, row))
        if len(rows) > job["rows"]:
            return {"error": f"it gives more than the limit of {job['rows']:,} rows"}
        if size > job["bytes"]:
            raise MemoryError
    return {"columns": [each[0] for each in cursor.description or ()], "rows": rows, "reads": reads}


def _load(database: sqlite3.Connection, name: str, columns: list[Any], cells: list[list[Any]]) -> None:
    declared = []
    for at, (column, affinity, order) in enumerate(columns):
        if order:
            database.create_collation(f"{name} {at}", _collation(order))
        declared.append(f"{_quoted(column)} {affinity}" + f" COLLATE {_quoted(f'{name} {at}')}" * bool(order))
    database.execute(f"CREATE TABLE {_quoted(name)} ({', '.join(declared)})")
    values, width = [*chain.from_iterable(zip(*cells, strict=True))], len(columns)
    row, size = f"({','.join('?' * width)})", max(1, _CELLS_PER_INSERT // width) * width
    for batch in (values[at : at + size] for at in range(0, len(values), size)):
        database.execute(f"INSERT INTO {_quoted(name)} VALUES {','.join([row] * (len(batch) // width))}", batch)


def _collation(order: str | list[str]) -> Callable[[str, str], int]:
    """Returns the comparison for "number", "version", or an enum's values from lowest to highest."""

    @cache
    def rank(text: str) -> tuple[Any, ...]:
        if isinstance(order, list):
            return order.index(text) if text in order else len(order), text
        if order == "number":
            return (0, Decimal(text)) if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text) else (1, text)
        numbers, suffix = re.findall(r"(?s)v?([\d.]*)(.*)", text)[0]
        return [*map(int, re.findall(r"\d+", numbers))], not suffix, text  # 1.0-beta comes before 1.0

    return lambda first, second: (rank(first) > rank(second)) - (rank(first) < rank(second))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _answer(job: dict[str, Any]) -> str:
    faulthandler.dump_traceback_later(job["seconds"], exit=True)  # it ends the process even inside a call of SQLite's
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            ended = outcome(database, job)
    except MemoryError:
        ended = {"error": f"it needs more than the limit of {job['bytes'] >> 20} MB of memory"}
    except (sqlite3.Error, ValueError) as error:
        is_denied = re.search("not authorized|may not be modified", str(error))
        ended = {"error": "only a SELECT over these tables is allowed" if is_denied else str(error)}
    text = json.dumps(ended, default=bytes.hex)
    faulthandler.cancel_dump_traceback_later()
    return text


if __name__ == "__main__":
    while length := sys.stdin.buffer.readline():
        print(_answer(marshal.loads(sys.stdin.buffer.read(int(length)))), flush=True)
