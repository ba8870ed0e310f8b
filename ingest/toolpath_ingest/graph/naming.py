"""Matches an ingested source and its tools to their stored versions, and names those that are new."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Container, Mapping
from itertools import chain, count

from toolpath_cypher.errors import InputError
from toolpath_cypher.queries import sync
from toolpath_cypher.queries.sync import StoredTool
from toolpath_cypher.queries.tools import SourceRow
from toolpath_cypher.store import Graph
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.protocol import Source

Identity = tuple[str, str]

_MAX_TOOL_NAME = 64
_MAX_SOURCE_NAME = 100


def check_source_name(name: str) -> None:
    if not name.strip() or len(name) > _MAX_SOURCE_NAME or "/" in name or not name.isprintable():
        raise InputError(f"A source's name is 1 to {_MAX_SOURCE_NAME} printable characters, without a slash.")


def identity_of(tool: ToolSchema) -> Identity:
    return tool.document, tool.operation


def source_name(source: Source, stored: list[SourceRow], operations_of: Callable[[str], set[str]]) -> str:
    """Returns the name of the stored source that this is a new version of, or else a free name.

    A path alone is not enough: a second service's `openapi.json` may be downloaded to the same place. A file and a URL
    are one source if they have the same title and operations.
    """
    operations = {tool.operation for tool in source.tools}

    def mostly_same(other: SourceRow) -> bool:
        theirs = operations_of(other["name"])
        return 2 * len(operations & theirs) > min(len(operations), len(theirs)) or not theirs

    for other in stored:
        same_title = other["title"] == source.title
        if source.origin and source.origin in other["origins"]:
            if same_title or mostly_same(other):
                return other["name"]
        elif not source.origin and not other["origin"] and same_title and mostly_same(other):
            return other["name"]
    for other in stored:
        is_other_kind = all(is_url(origin) != is_url(source.origin) for origin in other["origins"])
        if is_other_kind and other["title"] == source.title and operations_of(other["name"]) == operations:
            return other["name"]
    return free_name(source, {other["name"] for other in stored})


def free_name(source: Source, taken: Container[str]) -> str:
    wanted = "".join(filter(str.isprintable, source.name.replace("/", "-")))[: _MAX_SOURCE_NAME - 10].strip() or "api"
    numbered = (f"{wanted}-{number}" for number in count(2))
    return next(name for name in chain([wanted], numbered) if name not in taken)


def match_stored(wanted: Mapping[Identity, str], source: str, stored: list[StoredTool]) -> dict[Identity, StoredTool]:
    """Returns the stored version of each tool that has one. `wanted` has the tools' own names.

    A tool whose document moved is matched by its operation, and one whose path or method changed by its name.
    """
    by_identity = {(row["document"], row["operation"]): row for row in stored}
    matched = {identity: by_identity.pop(identity) for identity in wanted if identity in by_identity}
    by_operation = {operation: row for (_, operation), row in by_identity.items()}
    for identity in wanted:
        if identity not in matched and identity[1] in by_operation:
            matched[identity] = by_operation.pop(identity[1])
    return matched | _moved(wanted, source, stored, matched)


def _moved(
    wanted: Mapping[Identity, str], source: str, stored: list[StoredTool], matched: Mapping[Identity, StoredTool]
) -> dict[Identity, StoredTool]:
    """Matches the remaining tools by name. Two documents may each have a `list`, so the same document comes first."""
    kept, documents = {row["name"] for row in matched.values()}, {document for document, _ in wanted}
    left = {row["first_name"]: row for row in stored if row["name"] not in kept}
    moved = {}
    for identity, name in wanted.items() if left else ():
        if identity not in matched:
            namesakes = [left[each] for each in _plain_names(name, source) if each in left]
            own = [row for row in namesakes if row["document"] == identity[0] or row["document"] not in documents]
            if own:
                moved[identity] = left.pop(min(own, key=lambda row: row["retired"])["first_name"])
    return moved


def stored_names(
    graph: Graph | None, source: str, tools: list[ToolSchema], stored: list[StoredTool]
) -> dict[Identity, str]:
    """Returns each tool's name in the catalog: the one that it has, or else the plainest free one."""
    wanted = {identity_of(tool): tool.name for tool in tools}
    names = {identity: row["name"] for identity, row in match_stored(wanted, source, stored).items()}
    choices = {key: candidate_names(name, source, key) for key, name in wanted.items() if key not in names}
    asked = [name for candidates in choices.values() for name in candidates]
    taken = set(sync.taken_names(graph, names=asked) if graph and asked else ())
    for identity, candidates in choices.items():
        names[identity] = next((name for name in candidates if name not in taken), candidates[-1])
        taken.add(names[identity])
    return names


def source_prefix(source: str) -> str:
    """Returns the prefix that a tool's name gets if another source took the name first."""
    return _safe(f"{source}_")


def is_tool_name(name: str) -> bool:
    return 0 < len(name) <= _MAX_TOOL_NAME and _safe(name) == name


def candidate_names(wanted: str, source: str, identity: Identity) -> list[str]:
    """Returns names that every provider accepts, the plainest first. The last is unique."""
    digest = hashlib.sha256(repr((source, identity)).encode()).hexdigest()[:8]
    plain = _safe(wanted) or f"tool_{digest}"
    return [*_plain_names(plain, source), f"{plain[: _MAX_TOOL_NAME - 9]}_{digest}"]


def _plain_names(wanted: str, source: str) -> list[str]:
    plain = _safe(wanted)
    return [name for name in (plain, _safe(f"{source}_{plain}")) if len(name) <= _MAX_TOOL_NAME]


def _safe(name: str) -> str:
    text = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    text = re.sub(r"[^A-Za-z0-9_-]+", "_", text)
    if not text.strip("_-"):
        return ""
    return text if re.match("[A-Za-z_]", text) else f"_{text}"
