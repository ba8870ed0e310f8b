"""The part of `Catalog` that finds tools. It stands alone, so that a short-lived search imports no other stage."""

import copy
import dataclasses
import os
from collections.abc import Iterable, Sequence
from typing import Any, Self

from toolpath.search.budget import Budget
from toolpath.search.overview import SourceOutline, overview
from toolpath.search.prompts import check_prompt
from toolpath.search.search import MAX_PHRASES, Hit, search
from toolpath.search.selection import Selection, select
from toolpath.session import ReadOnly, Sessions
from toolpath_cypher.database import Database
from toolpath_cypher.errors import InputError
from toolpath_cypher.progress import Progress, silent
from toolpath_cypher.store import Store, Writer
from toolpath_ingest.text.embedding import canonical_model

MAX_TOP_K = 1000


class Finder:
    def __init__(
        self,
        name: str,
        *,
        uri: str | None = None,
        auth: Any = None,
        database: str | None = None,
        model: str | os.PathLike[str] | None = None,
        progress: Progress = silent,
    ) -> None:
        self.name = name
        wanted_model = None if model is None else canonical_model(os.fspath(model))
        store = Store(Database(uri, auth, database, progress), name, _upgrade)
        self.sessions = Sessions(store, wanted_model, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Catalog({self.name!r})"

    def close(self) -> None:
        """Close the connection. The local server keeps running."""
        self.sessions.store.database.close()

    def restrict(
        self,
        *,
        allow: Iterable[str] | None = None,
        sources: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        read_only: ReadOnly = False,
        names: Iterable[str] | None = None,
    ) -> Self:
        """This catalog as one caller may see it: no search, plan, repair or run of the copy uses another tool.

        `allow` names tools in any way, and `names` by their `name` alone, which spares each call a query.
        With `read_only="strict"`, a tool that is only guessed to be a read is left out too.
        """
        restriction = self.sessions.restriction.narrowed(allow, sources, tags, read_only, names)
        return self._with(dataclasses.replace(self.sessions, restriction=restriction))

    def search(
        self,
        prompt: str | Sequence[str],
        top_k: int = 8,
        *,
        allow: Iterable[str] | None = None,
        sources: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        read_only: ReadOnly = False,
        max_tokens: int | None = None,
    ) -> list[Hit]:
        """The tools for a prompt, with the producers that they need. Where none fits, the scores are near 0.

        Several phrases give one ranking, in which each has its share.
        """
        if not isinstance(top_k, int) or not 1 <= top_k <= MAX_TOP_K:
            raise InputError(f"top_k is a whole number from 1 to {MAX_TOP_K}.")
        given: Sequence[Any] = prompt if isinstance(prompt, list | tuple) else [prompt]
        if len(given) > MAX_PHRASES:
            raise InputError(f"A search takes at most {MAX_PHRASES} phrases, not {len(given)}.")
        phrases = [check_prompt(phrase) for phrase in given]
        narrower = self.restrict(allow=allow, sources=sources, tags=tags, read_only=read_only)
        return narrower.sessions.read(lambda session: search(session, phrases, Budget(top_k, max_tokens)))

    def overview(self) -> list[SourceOutline]:
        """Each source with its main entities: the words to try when a search finds nothing likely."""
        return self.sessions.read(overview)

    def select(self, prompt: str, proposed: str | None = None) -> Selection:
        """The tool that finishes the job. A `proposed` one is kept unless the evidence against it is strong."""
        text = check_prompt(prompt)
        return self.sessions.read(lambda session: select(session, text, proposed))

    def _with(self, sessions: Sessions) -> Self:
        other = copy.copy(self)
        other.sessions = sessions
        return other


def _upgrade(writer: Writer) -> None:
    from toolpath_ingest.graph.upgrade import upgrade_catalog  # it loads all of inference

    upgrade_catalog(writer)
