"""Superset 6.1 on SQLite: two databases with datasets of like names, and their charts, dashboards and annotations."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import httpx

from benchmarks.real.server import SqliteServer
from toolpath import AuthProfile

SETTINGS = """
SECRET_KEY = "for-a-benchmark-on-loopback-and-nothing-else"
WTF_CSRF_ENABLED = TALISMAN_ENABLED = RATELIMIT_ENABLED = SCARF_ANALYTICS = PREVENT_UNSAFE_DB_CONNECTIONS = False
JWT_ACCESS_TOKEN_EXPIRES = False
FAB_ADD_SECURITY_API = True
"""
ADMIN = "--username ada --firstname Ada --lastname Lovelace --email ada@example.com --password tea"
USERS = {"adam": "Adam Smith", "alex.k": "Alex Kim", "alex.kim": "Alex Kim", "bob": "Bob Ross"}
# The number of charts of each dataset.
DATASETS = {
    "warehouse": {"orders": 24, "orders_archive": 3, "customers": 5, "returns": 0},
    "warehouse-staging": {"orders_copy": 2, "events": 4},
}
KINDS = ("table", "pie", "big_number", "table", "histogram")
DASHBOARDS = ["Sales", "Sales EU", "Customers", "Scratch", "Scratch", *(f"Week {number}" for number in range(1, 21))]
LAYERS = {"Releases": 27, "Releases (old)": 2, "Outages": 3, "Holidays": 0}
QUERIES = {"warehouse": ["Top buyers", "Top buyers v2", "Row count"], "warehouse-staging": ["Row count", "Late events"]}


class Superset(SqliteServer):
    document, database, logs = "/api/v1/_openapi", "superset.db", ("logs", "sqlite_sequence")
    clocks = ("changed_on", "changed_by_fk", "last_saved_at", "last_saved_by_fk")
    named_by = {
        "ab_user": ("username",),
        "annotation": ("layer_id", "short_descr"),
        "css_templates": ("template_name",),
        "dashboards": ("dashboard_title",),
        "dashboard_slices": ("dashboard_id", "slice_id"),
        "dashboard_user": ("dashboard_id", "user_id"),
        "dbs": ("database_name",),
        "saved_query": ("db_id", "label"),
        "slices": ("slice_name",),
        "slice_user": ("slice_id", "user_id"),
        "tables": ("database_id", "table_name"),
    }

    @classmethod
    def launch(cls, venv: Path, folder: Path, port: int) -> tuple[subprocess.Popen, httpx.Client]:
        (config := folder / "superset_config.py").write_text(SETTINGS)
        settings = os.environ | {"SUPERSET_HOME": str(folder), "SUPERSET_CONFIG_PATH": str(config), "PYTHONPATH": ""}
        quiet = {"env": settings, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for command in ("db upgrade", f"fab create-admin {ADMIN}", "init"):
            subprocess.run([venv / "bin/superset", *command.split()], check=True, **quiet)
        command = [venv / "bin/gunicorn", f"--bind=127.0.0.1:{port}", "--timeout=0", "superset.app:create_app()"]
        return subprocess.Popen(command, **quiet), httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300)

    def label(self, row: dict) -> str:
        inner = row.get("result")
        return str(row.get("id") or (inner.get("id") if isinstance(inner, dict) else "no row"))

    def sign_in(self) -> None:
        reply = self.client.post(
            "/api/v1/security/login", json={"username": "ada", "password": "tea", "provider": "db"}
        )
        token = reply.raise_for_status().json()["access_token"]
        self.auth, self.client.headers["Authorization"] = AuthProfile(token=token), f"Bearer {token}"

    def seed(self) -> None:
        self.sign_in()
        users = []
        for name, full_name in USERS.items():
            person = dict(zip(("first_name", "last_name"), full_name.split(), strict=True))
            account = {"username": name, "email": f"{name}@example.com", "password": "Tea-pot-42!", "roles": [3]}
            users.append(self._add("security/users/", active=name != "bob", **person, **account))
        boards = [
            self._add("dashboard/", dashboard_title=title, published=at % 4 == 0, owners=[users[at % 3]])
            for at, title in enumerate(DASHBOARDS)
        ]
        for name in DATASETS:
            self._add_database(name, boards, users)
        for name, count in LAYERS.items():
            layer = self._add("annotation_layer/", name=name, descr=f"{name} of 2026")
            for number in range(1, count + 1):
                day = f"2026-03-{number * 11 % 28 + 1:02}"
                times = {"start_dttm": f"{day}T09:00:00", "end_dttm": f"{day}T10:00:00"}
                self._add(f"annotation_layer/{layer}/annotation/", short_descr=f"No. {number}", **times)
        for name in ("Dark", "Darker", "Print"):
            self._add("css_template/", template_name=name, css="body {}")
        self.keep()

    def _add(self, path: str, /, **body: object) -> int:
        reply = self.client.post(f"/api/v1/{path}", json=body)
        assert reply.is_success, reply.text
        return reply.json()["id"]

    def _add_database(self, name: str, boards: list[int], users: list[int]) -> None:
        with closing(sqlite3.connect(file := self.folder / f"{name}.sqlite")) as tables:
            tables.executescript("".join(f"CREATE TABLE {each} (id INT, amount REAL);" for each in DATASETS[name]))
        is_live = name == "warehouse"
        database = self._add("database/", database_name=name, sqlalchemy_uri=f"sqlite:///{file}", allow_dml=not is_live)
        for label in QUERIES[name]:
            self._add("saved_query/", db_id=database, label=label, sql="SELECT 1", schema="main")
        for table, count in DATASETS[name].items():
            dataset = self._add("dataset/", database=database, schema="main", table_name=table)
            for number in range(1, count + 1):
                title = table.removesuffix("_copy").title()
                chart = {"slice_name": f"{title} {number}", "viz_type": KINDS[number % 5], "params": "{}"}
                chart |= {"dashboards": [boards[number % 3]] * is_live, "owners": [users[number % 2]]}
                self._add("chart/", datasource_id=dataset, datasource_type="table", **chart)
