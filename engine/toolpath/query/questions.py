"""A question once it is planned: the calls that fetch its tables, and how their result becomes its answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from toolpath.query.call import Call
from toolpath.query.columns import Row, scalars
from toolpath.query.sql import Table, select
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import FieldFacts

MAX_REQUESTS = 500
ROW = "row"  # in each record that is fetched. Its other members are the keys of its parents


@dataclass(frozen=True)
class Fetch:
    """One find's table. `columns` say where a row holds each field, and `lacks` are those that are not fetched."""

    entity: str
    columns: dict[str, str]
    parents: list[str]  # the columns that come with a row, and are not in it
    facts: Mapping[str, FieldFacts]
    lacks: list[str]
    narrowing: str  # what would make it cheaper
    is_open: bool  # the map knows little but its key, so its rows say which columns it has
    get: str | None = None

    def table(self, records: list[Json]) -> Table:
        rows = [Row(each[ROW]) for each in records]
        values = {name: [self._cell(row, name) for row in rows] for name in self.columns}
        values |= {name: [each[name] for each in records] for name in self.parents}
        others = Table.of([row.value for row in rows]).values if self.is_open else {}
        return Table(
            {column_name(name): each for name, each in (others | values).items()},
            {name: facts for name, facts in self.facts.items() if "[]" not in name},
        )

    def rows(self, records: list[Json]) -> list[Any]:
        """As the API gave them, each with the keys of its parents."""
        if name := column_name(self.get or ""):
            return [{name: each} for each in self.table(records).values[name]]
        return [
            {**each[ROW], **{name: each[name] for name in self.parents if name not in each[ROW]}}
            if isinstance(each[ROW], Mapping)
            else each[ROW]
            for each in records
        ]

    def _cell(self, row: Row, path: str) -> Any:
        values = row.values(self.columns[path])
        return [each for each in scalars(values) if each is not None] if "[]" in path else next(iter(values), None)


@dataclass(frozen=True)
class Question:
    """The last of its `calls` gathers the records of each of its `fetches`. It has none if all tables are `given`."""

    calls: list[Call]
    fetches: dict[str, Fetch]
    given: dict[str, Table] = field(default_factory=dict)
    sql: str | None = None
    count: str | None = None  # the column's name, where all that is fetched is the number of rows

    def answer(self, fetched: Json) -> list[Any]:
        if self.sql is None or self.count:
            ((name, fetch),) = self.fetches.items()
            return [{self.count: fetched[name][0]}] if self.count else fetch.rows(fetched[name])
        return select(self.sql, self.given | {name: each.table(fetched[name]) for name, each in self.fetches.items()})


def column_name(path: str) -> str:
    return path.replace("[]", "")
