"""Remembers recent results, to notice when a call takes a value that an earlier call returned."""

import hashlib
import re
import secrets
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from toolpath_ingest.graph.maps.layers import Passing
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.model.paths import join
from toolpath_ingest.text.words import nouns

_REMEMBERED_RESULTS = 50
_VALUES_PER_RESULT = 5000
_PATHS_PER_VALUE = 10
_MAX_LEVELS = 12
_LONGEST_VALUE = 300  # a longer one is prose
_PROSE_READ = 200_000  # characters
_FREE_TEXT = frozenset("query q search keyword term text prompt message content description comment note".split())
_TOKEN = re.compile(r"""[^\s"'`<>()\[\]{},;|*]+""")
_CODE_LIKE = re.compile(r"\d|\w[/_.:]\w|^[A-Z]{3,}$")  # not a plain word, which would match by chance

Paths = dict[bytes, list[str | None]]  # where a result holds each value, by its hash


@dataclass(frozen=True)
class ValueMatch:
    """The places in recent results that had one argument's value: the latest result and likeliest path first."""

    passings: list[Passing]
    is_small_number: bool  # ids that count up from 1 occur in every table


class RecentResults:
    """The values of the last few results, as keyed hashes that never leave this process."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(16)
        self._results: deque[tuple[str, Paths]] = deque(maxlen=_REMEMBERED_RESULTS)  # each with its tool
        self._lock = threading.Lock()

    def remember(self, tool: str, arguments: Json, data: Any, prose: str) -> None:
        """Remembers a result's values, except those that only echo the call's arguments."""
        given = {str(value) for _, value in values_in(arguments)}
        paths: Paths = {}
        for path, value in islice(_tokens_in(prose) if data is None else values_in(data), _VALUES_PER_RESULT):
            if len(text := str(value)) <= _LONGEST_VALUE and text not in given:
                known = paths.setdefault(self._hashed(text), [])
                if path not in known and len(known) < _PATHS_PER_VALUE:
                    known.append(path)
        with self._lock:
            self._results.appendleft((tool, paths))

    def forget(self, tool: str | None) -> None:
        with self._lock:
            kept = [result for result in self._results if tool not in (None, result[0])]
            self._results = deque(kept, _REMEMBERED_RESULTS)

    def matches(self, tool: ToolSchema, arguments: Json) -> list[ValueMatch]:
        """Returns a match for each argument whose value another tool returned."""
        with self._lock:
            earlier = [(name, paths) for name, paths in self._results if name != tool.name]
        matches = []
        for each in tool.metadata.api_contract.consumes:
            value = arguments.get(each.name)
            value = value[0] if isinstance(value, list) and value else value
            if not _is_distinctive(value, each, tool.parameters["properties"].get(each.name, {})):
                continue
            hashed = self._hashed(text := str(value))
            passings = [
                Passing(producer=name, path=path, consumer=tool.name, parameter=each.name)
                for name, paths in earlier
                for path in _likeliest_first(paths.get(hashed, []), each.name)
            ]
            if passings:
                matches.append(ValueMatch(passings, text.isdigit() and len(text) < 6))
        return matches

    def _hashed(self, text: str) -> bytes:
        return hashlib.blake2b(text.encode(errors="replace"), key=self._key, digest_size=12).digest()


def values_in(value: Any, path: str = "", level: int = 0) -> Iterator[tuple[str, str | int | float]]:
    """Yields each string and number, with its path."""
    if level > _MAX_LEVELS:
        return
    if isinstance(value, Mapping):
        for name, child in value.items():
            yield from values_in(child, join(path, str(name)), level + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from values_in(item, f"{path}[]", level + 1)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield path, value


def _tokens_in(prose: str) -> Iterator[tuple[None, str]]:
    """Yields the ids, paths and addresses in a text."""
    for match in _TOKEN.finditer(prose[:_PROSE_READ]):
        token = match[0].rstrip(".:!?")
        if _CODE_LIKE.search(token):
            yield None, token


def _is_distinctive(value: Any, taken: Input, schema: Json) -> bool:
    """Returns whether a value is unlikely to match by chance, or to have come from the schema or the user."""
    if isinstance(value, bool) or not isinstance(value, str | int | float) or taken.role != "data":
        return False
    is_offered = "enum" in schema.get("items", schema) or schema.get("default") == value
    if is_offered or not _FREE_TEXT.isdisjoint(nouns(taken.name)[-1:]):
        return False
    digits = str(value).lstrip("-").replace(".", "", 1)
    if not digits.isdigit():
        return len(digits) >= (2 if taken.is_key else 3)
    if taken.is_key:
        return len(digits) >= 2
    is_year = len(digits) == 4 and digits.startswith(("19", "20"))
    return len(digits.strip("0")) >= 4 and not is_year


def _likeliest_first(paths: list[str | None], parameter: str) -> list[str | None]:
    """Returns the paths sorted by the words that they share with the parameter, and then by depth."""
    wanted = set(nouns(parameter))
    return sorted(paths, key=lambda path: (-len(wanted & set(nouns(path or ""))), (path or "").count(".")))
