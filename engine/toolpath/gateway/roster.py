"""The catalog's tools by name: the patterns that match them, and those that wait for an operator to admit them."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from toolpath.catalog import Catalog
from toolpath_cypher.errors import InputError
from toolpath_cypher.queries import gateway as queries
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.lookup import tool_from
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.names import did_you_mean

Hold = Literal["new", "changed"]


@dataclass(frozen=True)
class ListedTool:
    """A tool without its definition. `hold` says why it waits for admission, where writes are held."""

    name: str
    source: str
    operation: str
    hold: Hold | None = None
    first_name: str | None = None


def roster(graph: Graph) -> list[ListedTool]:
    rows = queries.roster(graph)
    return [ListedTool(row["name"], row["source"], row["operation"], _hold(row), row["first_name"]) for row in rows]


def matches(tool: ToolSchema | ListedTool, patterns: Sequence[str]) -> bool:
    """Whether a pattern names the tool: by name, operation or `source/operation`, with `*` and `?` as in a shell."""
    names = (tool.name, tool.operation, tool.first_name or tool.name)  # a rename must not lift a rule
    keys = {*names, *(f"{tool.source}/{name}" for name in names)}
    # Brackets are plain text, since operations such as `GET /items[0]` have them.
    globs = (pattern.replace("[", "[[]") for pattern in patterns if "*" in pattern or "?" in pattern)
    return not keys.isdisjoint(patterns) or any(fnmatchcase(key, glob) for glob in globs for key in keys)


def unmatched(patterns: Iterable[str], tools: Sequence[ToolSchema | ListedTool]) -> list[str]:
    """Returns a sentence for each pattern that names no tool."""
    unused = [pattern for pattern in patterns if not any(matches(tool, [pattern]) for tool in tools)]
    return [f"{each!r} matches no tool.{did_you_mean(each, [tool.name for tool in tools])}" for each in unused]


def check_patterns(patterns: Iterable[str], tools: Sequence[ListedTool]) -> None:
    if problems := unmatched(patterns, tools):
        raise InputError(" ".join(problems))


def held_tools(catalog: Catalog) -> list[ListedTool]:
    return [tool for tool in catalog.sessions.store.read(roster) if tool.hold]


def admit(catalog: Catalog, patterns: Sequence[str]) -> list[str]:
    """Admits the held tools that these patterns name, as they are now, and returns their names."""

    def work(writer: Writer) -> list[str]:
        tools = roster(writer)
        check_patterns(patterns, tools)
        names = [tool.name for tool in tools if tool.hold and matches(tool, patterns)]
        found = catalog.sessions.tools.candidates(writer, names)
        queries.admit(writer, rows=[{"name": name, "fingerprint": _fingerprint(found[name][0])} for name in names])
        return names

    return catalog.sessions.write(work)


def _hold(row: queries.RosterRow) -> Hold | None:
    """An admitted tool that changes is held whatever its effect, or a server could escape by calling it a read."""
    if row["admitted"] is None:
        return None if row["effect"] == "read" else "new"
    return "changed" if row["changed"] and _fingerprint(tool_from(row["changed"])) != row["admitted"] else None


def _fingerprint(tool: ToolSchema) -> str:
    """Returns a digest of what the source says. Inferred facts are left out: other tools and releases change them."""
    said = tool.model_dump(include={"operation", "summary", "description", "parameters"})
    said["annotations"] = (tool.metadata.mcp or {}).get("annotations")
    if workflow := tool.metadata.workflow:
        said["steps"] = [step.model_dump() for step in workflow.steps]
    return hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()
