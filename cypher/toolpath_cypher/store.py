"""One catalog's part of the database, read and written so that no reader sees half a change.

Neo4j is read-committed, and shows a large commit piece by piece. So a writer locks the Catalog node,
raises its `revision`, commits, and then marks that revision `settled`. A read counts only if the
catalog was at the same settled revision before and after it.
"""

import hashlib
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import neo4j

from toolpath_cypher.database import READ_SECONDS, WRITE_SECONDS, Database, Row
from toolpath_cypher.errors import DatabaseError, InputError, QueryTimeoutError, UnavailableError
from toolpath_cypher.loading import query_text, sent_text
from toolpath_cypher.migrations import GRAPH_FORMAT, check_format

T = TypeVar("T")

_log = logging.getLogger(__name__)

_MAX_NAME = 200
_MAX_REREADS = 20
_BATCH = 500
SHARED_INDEXES = ("catalog_key", "source_key", "tool_key", "tool_operation", "field_key", "field_name", "resource_key")
OWN_INDEXES = {"text_index": "textIndex", "vector_index": "vectorIndex"}  # each with its name's key in `Store.scope`


@dataclass(frozen=True)
class CatalogState:
    revision: int
    model: str
    dimensions: int
    baseline: float
    tools: int
    lessons: int


class Reader:
    """Runs the read queries of one attempt at a consistent read."""

    def __init__(self, store: "Store", state: CatalogState | None, deadline: float | None) -> None:
        self.state = state
        self.confirmed = False
        self._store = store
        self._deadline = deadline

    def rows(self, query: str, **parameters: Any) -> list[Row]:
        timeout = READ_SECONDS if self._deadline is None else self._deadline - time.monotonic()
        if timeout < 0.001:
            raise QueryTimeoutError("The time limit ran out.")
        start = time.perf_counter()
        run = partial(self._store.database.read, sent_text(query), _sent(self._store, parameters), timeout)
        try:
            rows = run()
        except QueryTimeoutError:
            if self._deadline is not None:
                raise
            self._store.prepare(query)  # on a slow machine, a new server's planning alone can take that long
            rows = run()
        _log_query(query, rows, start)
        # A query that returns the revision last spares the closing check.
        self.confirmed = bool(rows and self.state and rows[-1].get("revision") == self.state.revision)
        return rows


class Writer:
    """Runs queries in a transaction."""

    state: CatalogState  # as it was when the lock was taken
    format: int

    def __init__(self, store: "Store", transaction: neo4j.ManagedTransaction) -> None:
        self._store = store
        self._transaction = transaction

    def rows(self, query: str, **parameters: Any) -> list[Row]:
        text = sent_text(query, self._store.identifier)
        start = time.perf_counter()
        rows = [dict(row) for row in self._transaction.run(text, _sent(self._store, parameters))]
        _log_query(query, rows, start)
        return rows

    def batches(self, query: str, rows: Sequence[Any], **parameters: Any) -> None:
        for start in range(0, len(rows), _BATCH):
            self.rows(query, rows=rows[start : start + _BATCH], **parameters)


Graph = Reader | Writer


def batched(query: str) -> Callable[..., None]:
    """Returns the function for a write that unwinds `$rows`. It sends nothing if there are none."""
    return lambda writer, **parameters: writer.batches(query, **parameters)


class Store:
    def __init__(self, database: Database, name: str, upgrade: Callable[[Writer], None]) -> None:
        """`upgrade` brings a graph of an older format up to date. It runs once, when the catalog is first used."""
        if not isinstance(name, str) or not name.strip() or len(name) > _MAX_NAME or not name.isprintable():
            raise InputError(f"A catalog's name is 1 to {_MAX_NAME} printable characters.")
        self.database = database
        self.name = name
        self.identifier = "c" + hashlib.sha256(name.encode()).hexdigest()[:16]
        self.scope: Row = {
            "catalog": self.identifier + "/",
            "vectorIndex": f"toolpath_{self.identifier}_vectors",
            "textIndex": f"toolpath_{self.identifier}_text",
        }
        self._state: CatalogState | None = None
        self._upgrade_graph = upgrade

    def state(self) -> CatalogState | None:
        """Returns the catalog's current state, or None if it does not exist."""
        status = self._status()
        if status and status["format"] < GRAPH_FORMAT:
            self._upgrade()
            return self.state()
        if status and not status["settled"]:  # wait for the writer, or finish for a killed one
            status = self._checked(self.append("catalog/settle"))
        self._state = CatalogState(**status["state"]) if status else None
        return self._state

    def is_current(self) -> bool:
        """Returns whether the catalog exists in the current format. Unlike `state`, this does not upgrade it."""
        return any(row["format"] == GRAPH_FORMAT for row in self.database.read(query_text("catalog/state"), self.scope))

    def read(self, work: Callable[[Reader], T], timeout: float | None = None) -> T:
        """Runs `work`, and runs it again if the catalog's revision changed meanwhile."""
        deadline = None if timeout is None else time.monotonic() + timeout
        before = self._state or self.state()
        for _ in range(_MAX_REREADS):
            reader = Reader(self, before, deadline)
            try:
                result = work(reader)
            except (UnavailableError, QueryTimeoutError):
                raise
            except Exception:  # half a change can look like any error
                if (after := self.state()) == before:
                    raise
            else:
                if reader.confirmed or (after := self.state()) == before:
                    return result
            before = after
        raise DatabaseError(f"Catalog {self.name!r} kept changing while it was read. Try again.")

    def prepare(self, query: str) -> None:
        """Has Neo4j plan a query and cache the plan, without running it."""
        self.database.read(f"EXPLAIN {sent_text(query)}", _sent(self, {}), WRITE_SECONDS)

    def create(self, model: str, dimensions: int, baseline: float) -> None:
        """Creates the catalog and its indexes, unless they exist."""
        if self.state() is None:
            for index in (*SHARED_INDEXES, *OWN_INDEXES):
                self._create_index(index, dimensions)
            settings = {"model": model, "dimensions": dimensions, "baseline": baseline}
            self.append("catalog/create", name=self.name, format=GRAPH_FORMAT, settings=settings)

    def fit_vector_index(self, dimensions: int) -> None:
        """Rebuilds the vector index if it is for another number of dimensions."""
        if self.append("schema/vector_index_size") != [{"dimensions": dimensions}]:
            self.append("schema/drop_vector_index")
        self._create_index("vector_index", dimensions)

    def write(self, work: Callable[[Writer], T]) -> T:
        """Runs `work` in one transaction under the catalog's lock, and raises the revision."""

        def locked(writer: Writer) -> T:
            status = self._checked(writer.rows("catalog/lock"))
            if status is None:
                raise DatabaseError(f"Catalog {self.name!r} was dropped meanwhile.")
            writer.state, writer.format = CatalogState(**status["state"]), status["format"]
            return work(writer)

        result = self._transaction(locked)
        self.append("catalog/settle")
        self._state = None
        return result

    def append(self, query: str, **parameters: Any) -> list[Row]:
        """Runs one query in its own transaction, with no lock and no new revision."""
        return self._transaction(lambda writer: writer.rows(query, **parameters))

    def drop(self) -> None:
        if self._status():
            self.append("catalog/drop")
        for index in OWN_INDEXES:
            self.append(f"schema/drop_{index}")
        self._state = None

    def _upgrade(self) -> None:
        """Of several processes that find an old format, the first to get the lock upgrades it."""
        if not any("context_terms" in row["properties"] for row in self.append("schema/text_index_fields")):
            self.append("schema/drop_text_index")
            self._create_index("text_index", 0)

        def work(writer: Writer) -> None:
            if writer.format < GRAPH_FORMAT:
                _log.info("Upgrading catalog %r to format %d", self.name, GRAPH_FORMAT)
                self._upgrade_graph(writer)
                writer.rows("catalog/update", settings={"format": GRAPH_FORMAT})

        self.write(work)

    def _create_index(self, index: str, dimensions: int) -> None:
        try:
            self.append(f"schema/{index}", dimensions=dimensions)
        except DatabaseError as error:
            if "already exists" not in str(error):  # two first ingests can race past IF NOT EXISTS
                raise
        if index in OWN_INDEXES:
            self.append("schema/await_index", index=self.scope[OWN_INDEXES[index]])

    def _status(self) -> Row | None:
        return self._checked(self.database.read(query_text("catalog/state"), self.scope))

    def _checked(self, rows: list[Row]) -> Row | None:
        """Returns the catalog's status row, if it exists. Raises FormatError if a newer Toolpath wrote it."""
        if rows:
            check_format(rows[0]["format"], GRAPH_FORMAT, f"Catalog {self.name!r}")
        return next(iter(rows), None)

    def _transaction(self, work: Callable[[Writer], T]) -> T:
        return self.database.write(lambda transaction: work(Writer(self, transaction)))


class _Unprinted(Row):
    """The driver formats each query's parameters for its log, even when that is off. For vectors that is slow."""

    def __repr__(self) -> str:
        return f"<{', '.join(self)}>"


def _sent(store: Store, parameters: Row) -> Row:
    return {"p": _Unprinted(store.scope | parameters)}


def _log_query(query: str, rows: list[Row], start: float) -> None:
    _log.debug("%s: %d rows in %.1f ms", query, len(rows), 1000 * (time.perf_counter() - start))
