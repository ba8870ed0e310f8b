"""What the runner needs of a real server, and what the servers share."""

import contextlib
import socket
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from toolpath import AuthProfile

Contents = dict[str, dict]  # each stored row, by a label that is the same in every run


class Server:
    """A running server. Its contents are read without Toolpath, and judge every write."""

    auth: AuthProfile | None = None
    document: str  # the path of its OpenAPI document
    clocks: tuple[str, ...] = ()  # the columns that any write moves

    def __init__(self, client: httpx.Client, folder: Path) -> None:
        self.client, self.folder = client, folder

    @classmethod
    def launch(cls, venv: Path, folder: Path, port: int) -> tuple[subprocess.Popen, httpx.Client]:
        raise NotImplementedError

    def seed(self) -> None:
        raise NotImplementedError

    def reset(self) -> None:
        """Put the seeded data back."""
        raise NotImplementedError

    def contents(self) -> Contents:
        raise NotImplementedError

    def label(self, row: dict) -> str:
        """What the cases call a listed row, or the result of a single read."""
        raise NotImplementedError

    def changes(self, before: Contents) -> list[str]:
        """The rows that came and went, and the new value of each column that changed."""
        after = self.contents()
        found = [f"+{label}" for label in after.keys() - before.keys()]
        found += [f"-{label}" for label in before.keys() - after.keys()]
        for label in before.keys() & after.keys():
            old, new = before[label], after[label]
            columns = [name for name in old | new if old.get(name) != new.get(name) and name not in self.clocks]
            found += [f"{label} {name}={new.get(name)}" for name in columns]
        return sorted(found)


class SqliteServer(Server):
    """A row's label is its table and its name, after those of the rows that `named_by` leads to."""

    database: str  # within the server's folder
    named_by: dict[str, tuple[str, ...]]  # the columns that name a table's rows, where that is not `name`
    logs: tuple[str, ...] = ()  # the tables to which the server adds on any request

    def connect(self) -> contextlib.closing[sqlite3.Connection]:
        return contextlib.closing(sqlite3.connect(self.folder / self.database, timeout=60))

    def keep(self) -> None:
        self._seeded = sqlite3.connect(":memory:")
        with self.connect() as live:
            live.backup(self._seeded)

    def reset(self) -> None:
        with self.connect() as live:
            self._seeded.backup(live)

    def contents(self) -> Contents:
        with self.connect() as live:
            live.row_factory = sqlite3.Row
            tables = [name for (name,) in live.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            rows = {t: [*map(dict, live.execute(f'SELECT * FROM "{t}"'))] for t in tables if t not in self.logs}
            targets = {
                (table, key["from"]): key["table"]
                for table in rows
                for key in live.execute(f'PRAGMA foreign_key_list("{table}")')
            }
        by_id = {(table, row.get("id")): row for table in rows for row in rows[table]}
        by_uuid = {key: table for table, key in by_id if isinstance(key, str)}  # for a column that has several targets

        def name(table: str, row: dict) -> str:
            parts = []
            for column in self.named_by.get(table) or ["name" if "name" in row else "id" if "id" in row else None]:
                value = row[column] if column else str(row)
                target = column != "id" and (targets.get((table, column)) or by_uuid.get(value))
                parts.append(name(target, by_id[target, value]) if (target, value) in by_id else str(value))
            return "/".join(parts)

        found: Contents = {}
        for table in rows:
            for row in rows[table]:
                label = f"{table}:{name(table, row)}"
                while label in found:  # namesakes, in the order of their making
                    label += "'"
                found[label] = row
        return found


@contextlib.contextmanager
def serving(kind: type[Server], venv: Path, folder: Path, port: int = 0) -> Iterator[Server]:
    """The server, seeded."""
    with socket.create_server(("127.0.0.1", port)) as free:
        port = free.getsockname()[1]
    process, client = kind.launch(venv.resolve(), folder, port)
    try:
        with client:
            while True:
                with contextlib.suppress(httpx.ConnectError):
                    client.get("/")
                    break
                if process.poll() is not None:
                    raise SystemExit(f"The server ended with code {process.returncode}.")
                time.sleep(0.5)
            server = kind(client, folder)
            server.seed()
            yield server
    finally:
        process.terminate()
        process.wait()
