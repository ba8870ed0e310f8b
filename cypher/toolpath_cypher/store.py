"""One catalog's part of the database, read and written so that no reader sees half a change.

Neo4j is read-committed, and shows a large commit piece by piece. So a writer locks the Catalog node,
raises its `revision`, commits, and then marks that revision `settled`. A read counts only if the
catalog was at the same settled revision before and after it.
"""

import hashlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import neo4j

from toolpath_cypher.database import READ_SECONDS, Database, Row
from toolpath_cypher.errors import DatabaseError, InputError, QueryTimeoutError, UnavailableError
from toolpath_cypher.loading import query_text
from toolpath_cypher.migrations import CATALOG_SCHEMA, CATALOG_SCHEMA_REMOVAL, GRAPH_FORMAT, SHARED_SCHEMA, check_format

T = TypeVar("T")

_MAX_NAME = 200
_MAX_REREADS = 20
_BATCH = 500


@dataclass(frozen=True)
class CatalogState:
    revision: int
    model: str
    dimensions: int
    baseline: float
    tools: int
    lessons: int


class Reader:
    """Runs read queries for one attempt at a consistent answer."""

    def __init__(self, store: "Store", state: CatalogState | None, deadline: float | None) -> None:
        self.state = state
        self.confirmed = False
        self._store = store
        self._deadline = deadline

    def rows(self, query: str, **parameters: Any) -> list[Row]:
        timeout = READ_SECONDS if self._deadline is None else self._deadline - time.monotonic()
        if timeout < 0.001:
            raise QueryTimeoutError("The time limit ran out.")
        rows = self._store.database.read(query_text(query), self._store.scope | parameters, timeout)
        # A query that returns the revision last spares the closing check.
        self.confirmed = bool(rows and self.state and rows[-1].get("revision") == self.state.revision)
        return rows


class Writer:
    """Runs queries in a transaction."""

    def __init__(self, store: "Store", transaction: neo4j.ManagedTransaction) -> None:
        self._store = store
        self._transaction = transaction

    def rows(self, query: str, **parameters: Any) -> list[Row]:
        text = query_text(query, self._store.identifier)
        return [dict(row) for row in self._transaction.run(text, self._store.scope | parameters)]

    def batches(self, query: str, rows: Sequence[Row], **parameters: Any) -> None:
        for start in range(0, len(rows), _BATCH):
            self.rows(query, rows=rows[start : start + _BATCH], **parameters)


class Store:
    def __init__(self, database: Database, name: str) -> None:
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

    def state(self) -> CatalogState | None:
        """The catalog as it is now, or None if it does not exist."""
        rows = self.database.read(query_text("catalog/state"), self.scope)
        if rows:
            check_format(rows[0]["format"], GRAPH_FORMAT, f"Catalog {self.name!r}")
            if not rows[0]["settled"]:  # wait for the writer, or finish for a killed one
                rows = self._alone("catalog/settle")
        self._state = CatalogState(**rows[0]["state"]) if rows else None
        return self._state

    def read(self, work: Callable[[Reader], T], timeout: float | None = None) -> T:
        """Run `work` until it has seen one revision from start to end."""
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

    def create(self, model: str, dimensions: int, baseline: float) -> None:
        """Make the catalog and its indexes, unless they exist."""
        if self.state() is None:
            for query in (*SHARED_SCHEMA, *CATALOG_SCHEMA):
                self._create_schema(query, dimensions)
            for index in ("vectorIndex", "textIndex"):
                self._alone("schema/await_index", index=self.scope[index])
            settings = {"model": model, "dimensions": dimensions, "baseline": baseline}
            self._alone("catalog/create", name=self.name, format=GRAPH_FORMAT, settings=settings)

    def write(self, work: Callable[[Writer], T]) -> T:
        """Run `work` as one whole change, while other writers of this catalog wait."""

        def locked(transaction: neo4j.ManagedTransaction) -> T:
            writer = Writer(self, transaction)
            rows = writer.rows("catalog/lock")
            if not rows:
                raise DatabaseError(f"Catalog {self.name!r} was dropped meanwhile.")
            check_format(rows[0]["format"], GRAPH_FORMAT, f"Catalog {self.name!r}")
            return work(writer)

        result = self.database.write(locked)
        self._alone("catalog/settle")
        self._state = None
        return result

    def append(self, query: str, **parameters: Any) -> list[Row]:
        """Write what no search or plan reads, and so needs no new revision."""
        return self._alone(query, **parameters)

    def drop(self) -> None:
        if self.state() is not None:
            self._alone("catalog/drop")
        for query in CATALOG_SCHEMA_REMOVAL:
            self._alone(query)
        self._state = None

    def _create_schema(self, query: str, dimensions: int) -> None:
        try:
            self._alone(query, dimensions=dimensions)
        except DatabaseError as error:
            if "already exists" not in str(error):  # two first ingests can race past IF NOT EXISTS
                raise

    def _alone(self, query: str, **parameters: Any) -> list[Row]:
        return self.database.write(lambda transaction: Writer(self, transaction).rows(query, **parameters))
