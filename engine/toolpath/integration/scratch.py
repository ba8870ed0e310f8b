"""Catalogs that exist only to repair calls of plain tool specs. A process reuses them, and drops them as it ends."""

import atexit
import contextlib
import hashlib
import secrets
import threading
import time
from collections import OrderedDict

from toolpath.catalog import SCRATCH_PREFIX, Catalog
from toolpath_cypher.errors import ToolpathError
from toolpath_cypher.queries.catalog import listed
from toolpath_ingest.model import ToolSchema

_KEPT = 8
_ABANDONED_AFTER = 24 * 3600  # seconds; a killed process leaves its catalogs behind

_lock = threading.Lock()
_catalogs: OrderedDict[str, Catalog] = OrderedDict()


def content_key(tools: list[ToolSchema]) -> str:
    return hashlib.sha256("".join(tool.model_dump_json() for tool in tools).encode()).hexdigest()


def scratch_catalog(key: str, tools: list[ToolSchema]) -> Catalog:
    with _lock:
        if key not in _catalogs:
            _catalogs[key] = Catalog(f"{SCRATCH_PREFIX}{int(time.time())}-{secrets.token_hex(4)}")
        catalog = _catalogs[key]
        _catalogs.move_to_end(key)
        if not catalog.sources():
            _drop_abandoned(catalog)
            catalog.ingest(tools, name="specs")
        while len(_catalogs) > _KEPT:
            _drop(_catalogs.popitem(last=False)[1])
        return catalog


@atexit.register
def drop_scratch_catalogs() -> None:
    while _catalogs:
        _drop(_catalogs.popitem()[1])


def _drop_abandoned(catalog: Catalog) -> None:
    for row in listed(catalog.sessions.store.database):
        made = row["name"].removeprefix(SCRATCH_PREFIX).partition("-")[0]
        if row["name"].startswith(SCRATCH_PREFIX) and made.isdigit() and int(made) < time.time() - _ABANDONED_AFTER:
            _drop(Catalog(row["name"]))


def _drop(catalog: Catalog) -> None:
    with contextlib.suppress(ToolpathError), catalog:
        catalog.drop()
