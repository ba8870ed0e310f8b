"""Warms up Neo4j's query plan cache, since planning the queries of a first request takes seconds.

Neo4j loses its plans when it stops, when an index is made or dropped, and when the graph grows much.
"""

import os
import subprocess
import sys
from contextlib import suppress
from functools import partial

from toolpath.finder import Finder
from toolpath_cypher.database import Database
from toolpath_cypher.errors import InputError
from toolpath_cypher.loading import queries_in
from toolpath_cypher.queries.catalog import listed
from toolpath_cypher.store import Store
from toolpath_ingest.model import ToolSchema

_PROMPTS = ("list the open orders of a customer", 'find the user named "Ada" and delete her last comment')
_SEARCHES = 16  # by default, Neo4j plans a query once more at its tenth use
_LARGE = 100  # tools


def warm_up(catalog: Finder) -> None:
    """Runs or prepares each query of a request, those of a search first."""
    if not _is_wanted():
        return
    hits = [catalog.search(prompt) for prompt in _PROMPTS * (_SEARCHES // 2)]
    for query in ("find/entities", "tools/by_key", *queries_in("plan")):
        catalog.sessions.store.prepare(query)
    for hit in hits[0]:
        with suppress(InputError):
            _plan_a_call(catalog, hit.tool)
    for query in ("find/rank", "find/needs", *queries_in("repair")):
        catalog.sessions.store.prepare(query)


def _plan_a_call(catalog: Finder, tool: ToolSchema) -> None:
    """Plans and checks a call with a find for each key. It is never made."""
    from toolpath.planning.resolver import PlanRequest, resolve
    from toolpath.query.call import Call
    from toolpath.repair.pipeline import Task, checked
    from toolpath_ingest.graph.maps.facts import split

    keys = [each for each in tool.metadata.api_contract.consumes if each.is_key and each.required]
    finds = {each.name: {"find": split(each.fields[0])[1], "name": "Ada"} for each in keys}
    plan = catalog.sessions.read(partial(resolve, request=PlanRequest([Call(name=tool.name, arguments=finds)])))
    checked(Task.of(plan, None, None, None, False), {tool.name: tool})


def outdates_plans(store: Store, added: int) -> bool:
    """Returns whether so many new tools are likely to make Neo4j plan its queries again."""
    state = store.state() if added >= _LARGE else None
    return state is not None and 4 * added >= state.tools


def warm_up_later(store: Store | None = None) -> None:
    """Warms up the local server from a process of its own, since the caller's may be about to end."""
    if _is_wanted() and (store is None or store.database.is_local):
        quiet = subprocess.DEVNULL
        command = [sys.executable, "-P", "-m", __name__]
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


def _is_wanted() -> bool:
    return os.environ.get("TOOLPATH_WARM_UP") != "0"


def _warm_up_local() -> None:
    """All catalogs share their plans, so the largest serves. It neither starts a server nor upgrades a catalog."""
    from filelock import FileLock

    from toolpath_cypher.local.server import LocalServer

    server = LocalServer()
    if state := server.running():
        with FileLock(server.home / "warming.lock"):
            auth = ("neo4j", state.password)
            for each in sorted(listed(Database(state.uri, auth, "neo4j")), key=lambda each: -each["tools"]):
                finder = Finder(each["name"], uri=state.uri, auth=auth, database="neo4j")
                if finder.sessions.store.is_current():
                    warm_up(finder)
                    break


if __name__ == "__main__":
    _warm_up_local()
