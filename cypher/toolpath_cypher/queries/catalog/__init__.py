"""The Catalog node: its settings, and the revision by which readers and writers keep out of each other's way."""

from typing import TYPE_CHECKING, TypedDict, cast

from toolpath_cypher.database import Database, Row
from toolpath_cypher.loading import query_text

if TYPE_CHECKING:
    from toolpath_cypher.store import Writer


class CatalogRow(TypedDict):
    name: str
    tools: int
    sources: int
    model: str


class StatusRow(TypedDict):
    format: int
    settled: bool
    state: Row


def listed(database: Database) -> list[CatalogRow]:
    return cast(list[CatalogRow], database.read(query_text("catalog/list"), {}))


def status(database: Database, *, scope: Row) -> StatusRow | None:
    return cast(StatusRow | None, next(iter(database.read(query_text("catalog/state"), scope)), None))


def create(writer: "Writer", *, name: str, format: int, settings: Row) -> None:
    writer.rows("catalog/create", name=name, format=format, settings=settings)


def lock(writer: "Writer") -> StatusRow | None:
    return cast(StatusRow | None, next(iter(writer.rows("catalog/lock")), None))


def settle(writer: "Writer") -> StatusRow | None:
    return cast(StatusRow | None, next(iter(writer.rows("catalog/settle")), None))


def drop(writer: "Writer") -> None:
    writer.rows("catalog/drop")


def set_format(writer: "Writer", *, format: int) -> None:
    writer.rows("catalog/set_format", format=format)
