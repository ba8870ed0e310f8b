"""What a plan needs of the graph: the called tools, entities with their routes, and producers of plain values."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Reader

Only = dict[str, dict[str, bool]]  # what the caller may see
Use = Literal["list", "read", "none"]  # see fragments/accesses.cypher


class Taken(TypedDict):
    place: str
    source: str
    field: str
    is_key: bool
    required: bool


class SignatureRow(TypedDict):
    tool: Row
    origin: NotRequired[str | None]  # of its OpenAPI document
    takes: NotRequired[list[Taken]]
    requires: NotRequired[list[str]]


class LinkRow(TypedDict):
    tool: str
    parameter: str | None
    evidence: str


class Ban(TypedDict):
    tool: str
    parameter: str | None
    path: str | None


class CalledRow(TypedDict):
    signature: SignatureRow
    is_callable: bool
    links: list[LinkRow]
    bans: list[Ban]


class AccessRow(TypedDict):
    signature: SignatureRow
    rows: dict[str, Any]  # the RETURNS edge
    use: Use


class ForeignKeyRow(TypedDict):
    path: str
    source: str
    field: str


class EntityRow(TypedDict):
    entity: dict[str, str]
    me: str | None
    foreign_keys: list[ForeignKeyRow]
    within: list[str]
    is_listed: bool
    accesses: list[AccessRow]


class ProducerRow(TypedDict):
    signature: SignatureRow
    path: str
    field: str | None
    evidence: str
    confidence: float  # above 1 for a link
    closeness: float


class Goals(TypedDict):
    """The entities that routes should lead to."""

    keys: list[str]
    names: list[str]  # each is looked for under each of the `prefixes`
    prefixes: list[str]
    me: list[str]  # sources, for the entity of their signed-in user
    fetched: list[str]  # those that the caller has already


def called(reader: Reader, *, tools: Sequence[str], only: Only, shadow: Sequence[str]) -> list[CalledRow]:
    return cast(list[CalledRow], reader.rows("plan/called", tools=[*tools], shadow=[*shadow], only=only))


def routes(reader: Reader, goals: Goals, *, called: str, only: Only, vector: list[float] | None) -> list[EntityRow]:
    return cast(list[EntityRow], reader.rows("plan/routes", **goals, vector=vector, called=called, only=only))


def count(reader: Reader, *, limit: int, only: Only) -> int:
    return int(reader.rows("plan/count", limit=limit, only=only)[0]["entities"])


def names(reader: Reader, *, prefix: str, limit: int, only: Only) -> list[str]:
    return [row["key"] for row in reader.rows("plan/names", prefix=prefix, limit=limit, only=only)]


def aliases(reader: Reader, *, keys: list[str]) -> dict[str, list[str]]:
    return {row["key"]: row["names"] for row in reader.rows("plan/aliases", keys=keys)}


def children(reader: Reader, *, key: str, only: Only) -> list[tuple[str, str | None]]:
    return [(row["key"], row["list"]) for row in reader.rows("plan/children", key=key, only=only)]


def writes(reader: Reader, *, key: str, limit: int, only: Only) -> list[str]:
    return [row["name"] for row in reader.rows("plan/writes", key=key, limit=limit, only=only)]


class Wanted(TypedDict):
    """A parameter. Ties between its producers go to the nearest to `vector`, or else to the consumer."""

    consumer: str
    parameter: str
    vector: list[float] | None
    baseline: float


def producers(reader: Reader, wanted: Wanted, *, limit: int, only: Only, shadow: Sequence[str]) -> list[ProducerRow]:
    return cast(list[ProducerRow], reader.rows("plan/producers", **wanted, shadow=[*shadow], limit=limit, only=only))
