"""Which stored source and tools a new reading continues, and the names of those that are new."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from itertools import count

from toolpath_cypher.database import Row
from toolpath_cypher.errors import InputError
from toolpath_ingest.readers.sources import Source

Identity = tuple[str, str]

_MAX_TOOL_NAME = 64
_MAX_SOURCE_NAME = 100


def check_source_name(name: str) -> None:
    if not name.strip() or len(name) > _MAX_SOURCE_NAME or "/" in name or not name.isprintable():
        raise InputError(f"A source's name is 1 to {_MAX_SOURCE_NAME} printable characters, without a slash.")


def source_name(source: Source, stored: list[Row], operations_of: Callable[[str], set[str]]) -> str:
    """The stored source that this one is a newer reading of, or else a free name.

    A path alone does not tell: a second service's `openapi.json` may be downloaded to the same place.
    """
    operations = {tool.operation for tool in source.tools}

    def mostly_same(other: Row) -> bool:
        theirs = operations_of(other["name"])
        return 2 * len(operations & theirs) > min(len(operations), len(theirs)) or not theirs

    for other in stored:
        same_title = other["title"] == source.title
        if source.origin and other["origin"] == source.origin:
            if same_title or mostly_same(other):
                return str(other["name"])
        elif not source.origin and not other["origin"] and same_title and mostly_same(other):
            return str(other["name"])
    taken = {other["name"] for other in stored}
    wanted = "".join(filter(str.isprintable, source.name.replace("/", "-")))[: _MAX_SOURCE_NAME - 10].strip() or "api"
    return next(name for number in count(1) if (name := wanted + f"-{number}" * (number > 1)) not in taken)


def match_stored(identities: list[Identity], stored: list[Row]) -> dict[Identity, Row]:
    """Pair tools with their stored selves. One whose document moved is known by its operation."""
    by_identity = {(row["document"], row["operation"]): row for row in stored}
    matched = {identity: by_identity.pop(identity) for identity in identities if identity in by_identity}
    by_operation = {operation: row for (_, operation), row in by_identity.items()}
    for identity in identities:
        if identity not in matched and identity[1] in by_operation:
            matched[identity] = by_operation.pop(identity[1])
    return matched


def candidate_names(wanted: str, source: str, identity: Identity) -> list[str]:
    """Names that are safe for every provider, plainest first. The last is unique."""
    digest = hashlib.sha256(repr((source, identity)).encode()).hexdigest()[:8]
    plain = _safe(wanted) or f"tool_{digest}"
    qualified = _safe(f"{source}_{plain}")
    names = [name for name in (plain, qualified) if len(name) <= _MAX_TOOL_NAME]
    return [*names, f"{plain[: _MAX_TOOL_NAME - 9]}_{digest}"]


def first_free(candidates: list[list[str]], taken: Collection[str]) -> Iterator[str]:
    used = set(taken)
    for names in candidates:
        used.add(name := next((name for name in names if name not in used), names[-1]))
        yield name


def _safe(name: str) -> str:
    text = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    text = re.sub(r"[^A-Za-z0-9_-]+", "_", text)
    return "" if not text.strip("_-") else text if re.match("[A-Za-z_]", text) else f"_{text}"
