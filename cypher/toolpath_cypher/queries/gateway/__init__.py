"""What a gateway needs to know of a whole catalog, and the writes that wait in it."""

from typing import TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph, Store, Writer


class RosterRow(TypedDict):
    name: str
    first_name: str | None
    source: str
    operation: str
    effect: str
    admitted: str | None  # the fingerprint that was admitted
    changed: Row | None  # the `stored` fragment's map


class Admission(TypedDict):
    name: str
    fingerprint: str


class WaitingRow(TypedDict):
    status: str
    expires: int  # milliseconds since 1970
    card: str
    work: str  # null in a list


def roster(graph: Graph) -> list[RosterRow]:
    return cast(list[RosterRow], graph.rows("gateway/roster"))


def admit(writer: Writer, *, rows: list[Admission]) -> None:
    writer.rows("gateway/admit", rows=rows)


def hold_write(store: Store, write: Row, *, minutes: float, kept: float, limit: int) -> bool:
    """False if its caller has `limit` writes waiting. A record is `kept` for so many minutes after its expiry."""
    times = {"wait": int(minutes * 60_000), "kept": int(kept * 60_000)}
    return bool(store.append("gateway/hold_write", write=write, limit=limit, **times))


def waiting_writes(store: Store, id: str | None) -> list[WaitingRow]:
    return cast(list[WaitingRow], store.read(lambda reader: reader.rows("gateway/waiting_writes", id=id)))


def move_write(store: Store, id: str, *, before: str, status: str, card: str, work: str) -> bool:
    """False if its status is no longer `before`."""
    return bool(store.append("gateway/move_write", id=id, before=before, status=status, card=card, work=work))
