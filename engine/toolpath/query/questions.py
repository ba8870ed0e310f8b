"""A planned query: the calls that fetch its tables, and how their results become its rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from toolpath.query.call import Call
from toolpath.query.columns import Rows, ValueList, scalars
from toolpath.query.embedded import refuse_truncated
from toolpath.query.sql import Table, may_read, select
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import FieldFacts

MAX_REQUESTS = 500
ROW = "row"  # in a record whose other members are its parents' keys. With no parents, a record is its row


@dataclass(frozen=True)
class Fetch:
    """One find's table. `columns` map each field to its column in a row, and `lacks` are the fields not fetched."""

    entity: str
    columns: dict[str, str]
    parents: list[str]  # the columns that come with a row, and are not in it
    facts: Mapping[str, FieldFacts]
    lacks: list[str]
    narrowing: str  # what would make it cheaper
    is_open: bool  # the map knows little but its key, so its rows say which columns it has
    get: str | None = None

    def table(self, records: list[Any], is_wanted: Callable[[str], bool] = bool) -> Table:
        """Returns a table of the wanted columns, or of the first column if none is wanted."""
        rows = Rows.of([each[ROW] for each in records] if self.parents else records)
        paths = [path for path in self.columns if self.is_open or is_wanted(column_name(path))] or [*self.columns][:1]
        for path in (each for each in paths if "[]" in each and is_wanted(column_name(each))):
            refuse_truncated(rows, self.columns[path], self.entity)
        values = {path: _cells(rows, self.columns[path], is_list="[]" in path) for path in paths}
        values |= {name: [each[name] for each in records] for name in self.parents}
        others = Table.of(rows.values).values if self.is_open else {}
        return Table(
            {column_name(name): each for name, each in (others | values).items()},
            {name: facts for name, facts in self.facts.items() if "[]" not in name},
        )

    def rows(self, records: list[Any]) -> list[Any]:
        """Returns the rows as the API gave them, each with the keys of its parents."""
        if name := column_name(self.get or ""):
            return [{name: each} for each in self.table(records, name.__eq__).values[name]]
        if not self.parents:
            return records
        rows = [each[ROW] for each in records]
        rows = [row.copy() if type(row) is dict else dict(row) if isinstance(row, Mapping) else row for row in rows]
        for name in self.parents:
            for row, record in zip(rows, records, strict=True):
                if type(row) is dict:
                    row.setdefault(name, record[name])
        return rows


@dataclass(frozen=True)
class Question:
    """A planned query. Its last call gathers the records of each fetch. It has no calls if all tables are given."""

    calls: list[Call]
    fetches: dict[str, Fetch]
    given: dict[str, Table] = field(default_factory=dict)
    sql: str | None = None
    count: str | None = None  # the column's name, where all that is fetched is the number of rows

    def answer(self, fetched: Json) -> list[Any]:
        if self.sql is None or self.count:
            ((name, fetch),) = self.fetches.items()
            return [{self.count: fetched[name][0]}] if self.count else fetch.rows(fetched[name])
        tables = {name: each.table(fetched[name], partial(may_read, self.sql)) for name, each in self.fetches.items()}
        return select(self.sql, self.given | tables)


def _cells(rows: Rows, column: str, *, is_list: bool) -> list[Any]:
    if is_list:
        return [[each for each in scalars([cell]) if each is not None] for cell in rows.cells(column)]
    return rows.plain(column) or [next(iter(c), None) if type(c) is ValueList else c for c in rows.cells(column)]


def column_name(path: str) -> str:
    return path.replace("[]", "")
