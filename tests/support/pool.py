"""Catalogs that are emptied and used again.

Making or dropping an index empties Neo4j's cache of query plans, and planning every query anew takes about ten
seconds. So tests take turns on a few names whose indexes stay. A file lock keeps each name to one process.
"""

import contextlib
import hashlib
import itertools

from filelock import FileLock, Timeout

from toolpath import Catalog
from toolpath_cypher.loading import query_text
from toolpath_cypher.store import OWN_INDEXES


class Pool:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self.taken = []

    def take(self, **options):
        """An empty catalog. Its indexes, if it has any, are of today's definitions and fit its model."""
        kind = [options.get("model"), *(query_text(f"schema/{index}") for index in OWN_INDEXES)]
        digest = hashlib.sha256(repr(kind).encode()).hexdigest()[:6]
        for number in itertools.count():
            name = f"test-{digest}-{number}"
            lock = FileLock(self._folder / name, thread_local=False)
            with contextlib.suppress(Timeout):
                lock.acquire(blocking=False)
                break
        catalog = Catalog(name, **options)
        self.taken.append((catalog, lock))
        with Catalog(name) as earlier:
            earlier.sessions.store.append("catalog/drop")
        return catalog

    def give_back(self, keep=0):
        while len(self.taken) > keep:
            catalog, lock = self.taken.pop()
            catalog.close()
            lock.release()
