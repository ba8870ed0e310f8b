"""What a sync reads of a stored source, and the writes that bring it in line. Rows are made in `graph/rows.py`."""

from typing import TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph, Writer


class IntactSource(TypedDict):
    name: str
    tools: int


class StoredSource(TypedDict):
    kind: str
    title: str
    origin: str
    digest: str | None  # the RULES_VERSION and the hash of the document, with a colon between
    origins: list[str]  # the last file and the last URL that it was read from
    order: list[str] | None  # its tools' names, in the document's order
    overlay: str | None


class StoredTool(TypedDict):
    name: str
    document: str
    operation: str
    digest: str
    summary: str
    retired: bool
    edges: int


class StoredField(TypedDict):
    name: str
    text: str | None
    embedding: list[float] | None


class CuratedField(TypedDict):
    name: str
    inputs: list[list[str]]  # each a tool's name and a place in its arguments
    outputs: list[list[str]]  # each a tool's name and a path in its result


class Succession(TypedDict):
    """The fields that a field's inputs and outputs are now. A list is empty where the field stays."""

    name: str
    taken_as: list[str]
    given_as: list[str]


def intact_source(graph: Graph, *, origin: str, digest: str, name: str | None) -> IntactSource | None:
    rows = graph.rows("sync/intact_source", origin=origin, digest=digest, name=name)
    return cast(IntactSource, rows[0]) if rows else None


def stored_source(graph: Graph, *, source: str) -> StoredSource | None:
    rows = graph.rows("sync/stored_source", source=source)
    return cast(StoredSource, rows[0]) if rows else None


def stored_tools(graph: Graph, *, source: str) -> list[StoredTool]:
    return cast(list[StoredTool], graph.rows("sync/stored_tools", source=source))


def stored_fields(graph: Graph, *, source: str) -> list[StoredField]:
    return cast(list[StoredField], graph.rows("sync/stored_fields", source=source))


def curated_fields(graph: Graph, *, source: str) -> list[CuratedField]:
    return cast(list[CuratedField], graph.rows("sync/curated_fields", source=source))


def carry_over(writer: Writer, *, source: str, row: Succession) -> None:
    writer.rows("sync/carry_over", source=source, row=row)


def taken_names(graph: Graph, *, names: list[str]) -> list[str]:
    return [row["name"] for row in graph.rows("sync/taken_names", names=names)]


def source(writer: Writer, *, source: str, properties: Row) -> None:
    writer.rows("sync/source", source=source, properties=properties)


def remove_source(writer: Writer, *, source: str) -> None:
    writer.rows("sync/remove_source", source=source)


def remove_tools(writer: Writer, *, names: list[str], remembered: list[str]) -> None:
    writer.rows("sync/remove_tools", names=names, remembered=remembered)


def revive_tools(writer: Writer, *, names: list[str]) -> None:
    writer.rows("sync/revive_tools", names=names)


def resources(writer: Writer, *, source: str, rows: list[Row]) -> None:
    writer.batches("sync/resources", rows, source=source)


def within(writer: Writer, *, source: str, rows: list[Row]) -> None:
    writer.batches("sync/within", rows, source=source)


def fields(writer: Writer, *, source: str, rows: list[Row]) -> None:
    writer.batches("sync/fields", rows, source=source)


def similar_fields(writer: Writer, *, source: str, rows: list[Row]) -> None:
    writer.batches("sync/similar_fields", rows, source=source)


def tools(writer: Writer, *, source: str, rows: list[Row]) -> None:
    writer.batches("sync/tools", rows, source=source)


def feeds(writer: Writer, *, rows: list[Row]) -> None:
    writer.batches("sync/feeds", rows)


def consults(writer: Writer, *, rows: list[Row]) -> None:
    writer.batches("sync/consults", rows)


def join_sources(writer: Writer, *, names: list[str]) -> None:
    writer.rows("sync/join_sources", names=names)


def tidy(writer: Writer, *, source: str) -> None:
    writer.rows("sync/tidy", source=source)
