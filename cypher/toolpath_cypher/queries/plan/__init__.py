"""What a plan needs of the graph: each called tool's contract, and the lookups for one of its parameters."""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Reader


class NeedRow(TypedDict):
    parameter: str
    place: str
    field: str
    source: str
    required: bool
    confidence: float
    rank: int
    scope: list[str]
    collection: str | None


class OutputRow(TypedDict):
    path: str
    field: str
    confidence: float


class ContractRow(TypedDict):
    tool: Row
    subject: list[str]
    needs: list[NeedRow]
    outputs: list[OutputRow]
    linked: list[str]
    declared: list[str]
    is_curated: bool
    requires: list[str]


class KeyRow(TypedDict):
    name: str
    type: str | None


class CalledRow(TypedDict):
    contract: ContractRow
    keys: list[KeyRow]


class OfferRow(TypedDict):
    kind: Literal["produces", "shows", "feeds"]
    path: str
    field: str | None
    confidence: float
    evidence: str
    selector: NotRequired[str | None]  # JSON
    collection: NotRequired[str | None]


class LookupRow(TypedDict):
    contract: ContractRow
    offers: list[OfferRow]
    closeness: float


class View(TypedDict):
    """What the caller may see, and the confidence from which an edge is a key (`sure`) or counts at all (`least`)."""

    only: dict[str, dict[str, bool]]
    sure: float
    least: float


class Pruning(TypedDict):
    limit: int
    per_term: float
    per_key: float


class Wish(TypedDict):
    """`field` has its source in front. `terms` and `phrase` are a find's words, as stems and as a vector."""

    consumer: str
    parameter: str
    field: str
    terms: list[str]
    phrase: list[float]
    favoured: list[str]


def contracts(reader: Reader, *, names: Sequence[str], kinds: Sequence[str], view: View) -> list[CalledRow]:
    return cast(list[CalledRow], reader.rows("plan/contracts", names=[*names], kinds=[*kinds], **view))


def lookups(
    reader: Reader, *, wish: Wish, view: View, pruning: Pruning, shadow: Sequence[str], baseline: float
) -> list[LookupRow]:
    rows = reader.rows("plan/lookups", **wish, **view, **pruning, shadow=[*shadow], baseline=baseline)
    return cast(list[LookupRow], rows)


def listers(
    reader: Reader, *, source: str, term: str, phrase: list[float], limit: int, view: View, baseline: float
) -> list[LookupRow]:
    """The rows have no offers, since no edge says where a result holds the things."""
    rows = reader.rows("plan/listers", source=source, term=term, phrase=phrase, limit=limit, baseline=baseline, **view)
    return cast(list[LookupRow], rows)
