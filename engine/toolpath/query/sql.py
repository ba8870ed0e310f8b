"""SQL over rows that are in memory, with limits on its time, memory and rows."""

import atexit
import json
import marshal
import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from toolpath.query.columns import flattened, kinds
from toolpath.query.ordering import DAY, Incomparable, moment, ranks
from toolpath_cypher.errors import InputError
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import FieldFacts

MAX_SECONDS = 10
MAX_BYTES = 256 << 20
MAX_ROWS = 100_000
MAX_TEXT = 20_000

_TOKEN = re.compile(r"""'[^']*'|`[^`]*`|\[[^]]*]|--.*|/\*(?s:.*?)\*/|"((?:[^"]|"")*)\"""")
_QUOTE = re.compile("[\"'`]")
_EVERY_COLUMN = re.compile(r"\*(?!\))|natural|\bin\b\s*[^\s(]", re.IGNORECASE)  # `x IN table` too
_COMPARES = re.compile(r"[<>]|\b(order|min|max|between)\b", re.IGNORECASE)
_NUMERAL = re.compile(r"-?(0|[1-9]\d{0,29})(\.\d{1,30})?")
_JOINS = re.compile(r"\b(join|in)\b|=\s*[^\s\d']", re.IGNORECASE)
_CODE = re.compile(r"[0+]\d+|\d+[eE]\d+", re.ASCII)  # SQLite reads these as numbers
_COLUMNS_NAMED = 60
_UNKNOWN = FieldFacts()
_SANDBOX = [sys.executable, "-I", "-S", str(Path(__file__).with_name("sandbox.py"))]
_MAX_IDLE = 4

# Sandboxes that wait for a job, by their owner (a fork must not share one) and their limit on memory (it cannot rise).
_idle: defaultdict[tuple[int, int], list[Popen[bytes]]] = defaultdict(list)


@dataclass(frozen=True)
class Table:
    """The values of each column, and what the map says of those that are fields."""

    values: dict[str, list[Any]]
    facts: Mapping[str, FieldFacts] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: list[Any]) -> "Table":
        """Returns a table with a column for each path that a row has."""
        members = (flattened(row if isinstance(row, Mapping) else {"value": row}) for row in rows)
        flat = [{".".join(path): value for path, value in each if value != {}} for each in members]
        names = dict.fromkeys(name for row in flat for name in row) or ["value"]
        return cls({name: [row.get(name) for row in flat] for name in names})


def select(sql: str, tables: Mapping[str, Table]) -> list[Json]:
    """Returns the rows of a SELECT. Raises InputError, which lists the tables' columns."""
    outcome = _outcome(sql, tables, dry_run=False)
    names: list[str] = []
    for name in outcome["columns"]:
        while name in names:  # as in `SELECT a.id, b.id`
            name += "_2"
        names.append(name)
    return [dict(zip(names, row, strict=True)) for row in outcome["rows"]]


def may_read(sql: str, column: str) -> bool:
    """Returns False only if the SQL neither names the column nor can select all columns."""
    return column.lower() in sql.lower() or bool(_QUOTE.search(column) or _EVERY_COLUMN.search(sql))


def columns_read(sql: str, tables: Mapping[str, Table]) -> set[tuple[str, str]]:
    """Returns each table and column that a SELECT reads. The SQL is compiled, but not run."""
    return {(table, column) for table, column in _outcome(sql, tables, dry_run=True)["reads"]}


def _outcome(sql: str, tables: Mapping[str, Table], *, dry_run: bool) -> Json:
    if not sql.strip() or len(sql) > MAX_TEXT:
        raise InputError(f"The SQL is a text of 1 to {MAX_TEXT:,} characters.")
    # SQLite reads a misspelt "name" as a string, and a misspelt `name` as an error.
    strict = _TOKEN.sub(lambda m: m[0] if m[1] is None else "`" + m[1].replace('""', '"').replace("`", "``") + "`", sql)
    stored = {str(name): _stored(table, bool(_COMPARES.search(sql))) for name, table in tables.items()}
    _keep_codes_apart(sql, stored)
    limits = {"bytes": MAX_BYTES, "rows": MAX_ROWS, "seconds": MAX_SECONDS}
    outcome = _in_sandbox(marshal.dumps({"sql": strict, "tables": stored, "dry_run": dry_run, **limits}, 2))
    if error := outcome.get("error"):
        missing = re.split(r"[ .]", error)[-1].lower()
        listed = "; ".join(f"{name}({', '.join(_named(each, missing))})" for name, each in tables.items())
        hint = f" The tables are {listed}. For a key inside a JSON column, write json_extract(name, '$.key')."
        raise InputError(f"The SQL failed: {error}." + hint * error.startswith("no such"))
    return outcome


def _in_sandbox(job: bytes) -> Json:
    """Returns a job's outcome. Starting Python takes longer than most jobs, so a healthy sandbox is reused."""
    idle, line, start = _idle[os.getpid(), MAX_BYTES], b"", time.monotonic()
    try:
        while (sandbox := idle.pop()).poll() is not None:
            _stop(sandbox)
    except IndexError:
        sandbox = Popen(_SANDBOX, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    assert sandbox.stdin and sandbox.stdout
    try:
        with suppress(BrokenPipeError):
            sandbox.stdin.writelines([b"%d\n" % len(job), job])
            sandbox.stdin.flush()
            line = sandbox.stdout.readline()
    finally:
        if line.startswith(b'{"columns"') and line.endswith(b"\n") and len(idle) < _MAX_IDLE:
            idle.append(sandbox)
        else:
            _stop(sandbox)
    if line.endswith(b"\n"):
        return dict(json.loads(line))
    is_late = time.monotonic() - start >= MAX_SECONDS
    return {"error": f"it ran past the limit of {MAX_SECONDS} seconds" if is_late else "SQLite stopped"}


def _stop(sandbox: Popen[bytes]) -> None:
    with suppress(BrokenPipeError), sandbox:
        sandbox.kill()


@atexit.register
def _stop_idle() -> None:
    for sandbox in _idle.pop((os.getpid(), MAX_BYTES), ()):
        _stop(sandbox)


def _named(table: Table, missing: str) -> list[str]:
    """Returns the columns that an error lists: those like the missing one first, and then the least nested."""
    kept = sorted(table.values, key=lambda name: (missing not in name.lower(), name.count(".")))[:_COLUMNS_NAMED]
    return [name for name in table.values if name in kept]


def _stored(table: Table, compares: bool) -> Json:
    """Returns a table as the sandbox loads it. Each column has an affinity, so that "101" equals 101 in a join."""
    columns, cells, seen = [], [], set()
    for name, values in table.values.items():
        if name.lower() in seen:  # SQL's names ignore case
            continue
        seen.add(name.lower())
        facts = table.facts.get(name, _UNKNOWN)
        cells.append(_times(values, facts) if facts.type == "time" else _cells(values))
        types = kinds(cells[-1])
        if facts.type == "number" or (float in types and str not in types):
            affinity = "REAL"
        else:
            affinity = "TEXT" if str in types and facts.type != "integer" else "INTEGER"
        order = [*map(str, facts.order)] if facts.order else "version" if facts.type == "version" else None
        if not order and compares and affinity == "TEXT" and _are_numerals(set(cells[-1]) - {None, ""}):
            order = "number"
        columns.append([str(name), affinity, order])
    return {"columns": columns, "cells": cells, "without_affinity": []}


def _keep_codes_apart(sql: str, tables: Mapping[str, Json]) -> None:
    """Marks each integer column that SQLite would join to a code, as it does 101 to "0101".

    Without its affinity, such a column is compared with a text column as text. It then equals no quoted number.
    """
    read = [
        (table, name, affinity, cells)
        for table in tables.values()
        for (name, affinity, _), cells in zip(table["columns"], table["cells"], strict=True)
        if may_read(sql, name) and _JOINS.search(sql)
    ]
    texts = {str(cell) for *_, affinity, cells in read if affinity == "TEXT" for cell in set(cells)}
    codes = set(map(float, filter(_CODE.fullmatch, texts)))
    for table, name, affinity, cells in read if codes else ():
        if affinity == "INTEGER" and not codes.isdisjoint(cells):
            table["without_affinity"].append(name)
            if quoted := set(cells).intersection(map(int, re.findall(r"'(-?[1-9]\d{0,29}|0)'", sql))):
                raise InputError(f"Write {min(quoted)} without quotes, since `{name}` holds numbers and not codes.")


def _are_numerals(texts: set[Any]) -> bool:
    """Returns whether a find would sort these texts as numbers, and no two are the same number."""
    try:
        return all(_NUMERAL.fullmatch(str(each)) for each in texts) and len(set(ranks([*texts]))) == len(texts)
    except Incomparable:
        return False


def _cells(values: list[Any]) -> list[Any]:
    """Returns the values in types that SQLite stores. Most columns need no conversion."""
    types = kinds(values)
    if (types == {str} and all(map(str.isascii, values))) or (types == {int} and max(map(abs, values)) < 2**63):
        return values
    return [each if type(each) is str and each.isascii() else _cell(each) for each in values]


def _cell(value: Any) -> Any:
    if isinstance(value, int) and abs(value) < 2**63:
        return int(value)
    if value is None or isinstance(value, float):
        return value if value is None else float(value)
    if isinstance(value, list | tuple | Mapping):
        return json.dumps(value, default=str, ensure_ascii=False, separators=(",", ":"))
    return str(value).encode(errors="replace").decode()


def _times(values: list[Any], facts: FieldFacts) -> list[Any]:
    """Returns times as ISO text in UTC and of equal length, so that they compare in order. A date stays a date."""
    times = [None if each is None or DAY.fullmatch(str(each)) else moment(each, facts.unit) for each in values]
    precision = "microseconds" if any(each and each.microsecond for each in times) else "seconds"
    return [
        time.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z") if time else _cell(value)
        for time, value in zip(times, values, strict=True)
    ]
