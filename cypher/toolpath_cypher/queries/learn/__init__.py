"""Traces of runs, and the lessons drawn from them."""

from typing import Literal, TypedDict

from toolpath_cypher.store import Reader, Store, Writer, batched

Kind = Literal["target", "path", "flow"]
Status = Literal["suggested", "validated", "rejected", "promoted", "reverted"]


class NewTrace(TypedDict):
    id: str
    format: int
    tools: list[str]
    flows: str  # JSON: a list of [producer, consumer, path, parameter]
    outcome: str
    about: str


class Trace(NewTrace):
    embedding: list[float]


class LessonRow(TypedDict):
    id: str
    kind: Kind
    status: Status
    tools: list[str]
    path: str | None
    parameter: str | None
    about: str
    successes: int


def record(store: Store, *, trace: NewTrace, embedding: list[float], limit: int) -> None:
    store.append("learn/record", trace=trace, embedding=embedding, limit=limit)


def traces(reader: Reader) -> list[Trace]:
    return [row["trace"] for row in reader.rows("learn/traces")]


def lessons(reader: Reader) -> list[LessonRow]:
    return [row["lesson"] for row in reader.rows("learn/lessons")]


def set_status(writer: Writer, *, ids: list[str], status: Status) -> None:
    writer.rows("learn/set_status", ids=ids, status=status)


def preferred(
    reader: Reader, vector: list[float], role: str, *, shadow: list[str], baseline: float
) -> dict[str, float]:
    """Each favoured tool's boost, by its name."""
    rows = reader.rows("learn/preferred", vector=vector, role=role, shadow=shadow, baseline=baseline)
    return {row["name"]: row["boost"] for row in rows}


suggest = batched("learn/suggest")
