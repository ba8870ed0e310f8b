"""The driver wrapper: where to connect, how a named query runs, and what its failures mean."""

import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, LiteralString, TypeVar
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from toolpath_cypher.errors import AuthenticationError, DatabaseError, QueryTimeoutError, UnavailableError
from toolpath_cypher.progress import Progress, silent

Row = dict[str, Any]
T = TypeVar("T")

READ_SECONDS = 30.0
WRITE_SECONDS = 3600.0
_READ_ATTEMPTS = 3
_LOST = (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.DatabaseUnavailable, OSError)

# The driver logs each lost connection, which we report once, as an error.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Address:
    uri: str
    auth: Any = field(repr=False)
    browser: str
    password_file: str | None = None


class Database:
    """A lazy, thread-safe connection to the given server, the environment's, or the local one."""

    def __init__(
        self, uri: str | None = None, auth: Any = None, name: str | None = None, progress: Progress = silent
    ) -> None:
        self._uri = uri or os.environ.get("NEO4J_URI") or None
        self._auth = auth
        self._name = name or os.environ.get("NEO4J_DATABASE") or (None if self._uri else "neo4j")
        self._progress = progress
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        self._lock = threading.Lock()
        self._driver: neo4j.Driver | None = None
        self._connected_uri = ""

    @property
    def is_local(self) -> bool:
        return self._uri is None

    def address(self) -> Address:
        """Returns the server's address, and starts the local server if that is the one."""
        if self._uri is None:
            from toolpath_cypher.local.server import LocalServer

            server = LocalServer()
            state = server.start(self._progress)
            return Address(state.uri, ("neo4j", state.password), state.browser, str(server.state_file))
        if "@" in self._uri:
            raise DatabaseError("Give the Neo4j login in auth= or NEO4J_PASSWORD, not in the URI.")
        auth = self._auth
        if auth is None and (password := os.environ.get("NEO4J_PASSWORD")):
            auth = (os.environ.get("NEO4J_USERNAME") or "neo4j", password)
        parts = urlsplit(self._uri)
        host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
        browser = f"https://{host}:7473" if "+s" in parts.scheme else f"http://{host}:7474"
        return Address(self._uri, auth, browser)

    def read(self, text: LiteralString, parameters: Row, timeout: float = READ_SECONDS) -> list[Row]:
        """Runs one read query, in one round trip."""

        def attempt() -> list[Row]:
            with self._session(neo4j.READ_ACCESS) as session:
                return [dict(row) for row in session.run(neo4j.Query(text, timeout=timeout), parameters)]

        return self._with_retries(attempt, _READ_ATTEMPTS)

    def write(self, work: Callable[[neo4j.ManagedTransaction], T]) -> T:
        """Runs `work` in one transaction. It is retried after a transient failure, unless it may have committed."""

        def attempt() -> T:
            with self._session(neo4j.WRITE_ACCESS) as session:
                return session.execute_write(neo4j.unit_of_work(timeout=WRITE_SECONDS)(work))

        return self._with_retries(attempt, 2)

    def last_commit(self) -> frozenset[str]:
        """Returns the bookmarks as of the latest query. Any commit changes them, also one from Neo4j Browser."""
        return frozenset(self._bookmarks.get_bookmarks())

    def close(self) -> None:
        with self._lock:
            driver, self._driver = self._driver, None
        if driver:
            driver.close()

    def _session(self, mode: str) -> neo4j.Session:
        with self._lock:
            driver = self._driver = self._driver or self._connect()
        return driver.session(
            database=self._name, default_access_mode=mode, bookmark_manager=self._bookmarks, fetch_size=-1
        )

    def _connect(self) -> neo4j.Driver:
        try:
            address = self.address()
            driver = neo4j.GraphDatabase.driver(
                address.uri,
                auth=address.auth,
                connection_timeout=5,
                max_transaction_retry_time=15 if self._uri else 3,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise DatabaseError(f"The Neo4j URI or login is not valid: {error}") from error
        try:
            driver.verify_connectivity()
        except BaseException:
            driver.close()
            raise
        self._connected_uri = address.uri
        return driver

    def _with_retries(self, attempt: Callable[[], T], attempts: int) -> T:
        try:
            for number in range(1, attempts):
                try:
                    return attempt()
                except exceptions.IncompleteCommit:  # it may have been committed, so it is not done again
                    raise
                except _LOST:
                    self._revive_local()
                except exceptions.TransientError:
                    time.sleep(0.1 * number)
            return attempt()
        except (exceptions.Neo4jError, exceptions.DriverError, OSError) as error:
            raise self._translated(error) from error

    def _revive_local(self) -> None:
        """Restarts a killed local server. The driver reconnects by itself, unless the port changed."""
        if self.is_local and self.address().uri != self._connected_uri:
            self.close()

    def _translated(self, error: Exception) -> DatabaseError:
        where = self._uri or "the local server"
        code = getattr(error, "code", None) or ""
        if isinstance(error, exceptions.AuthError) or "AuthenticationRateLimit" in code:
            return AuthenticationError(f"Neo4j at {where} refused the login. Check the username and password.")
        if "TransactionTimedOut" in code or "LockClientStopped" in code:
            return QueryTimeoutError("A Neo4j query ran out of time.")
        if isinstance(error, exceptions.IncompleteCommit):
            return UnavailableError(f"Neo4j at {where} went away during a commit. The write may have happened.")
        if isinstance(error, _LOST) or "Transaction.Terminated" in code:
            return UnavailableError(f"Cannot reach Neo4j at {where}. Check that it is running.")
        return DatabaseError(f"Neo4j at {where} refused a query: {getattr(error, 'message', None) or error}")
