"""Lists the catalog's tools, matches them against patterns, and admits those that `hold_writes` holds back."""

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
    """A tool without its definition. `hold` says why `hold_writes` would hold it back."""

    name: str
    source: str
    operation: str
    hold: Hold | None = None
    first_name: str | None = None


def roster(graph: Graph) -> list[ListedTool]:
    rows = queries.roster(graph)
    return [ListedTool(row["name"], row["source"], row["operation"], _hold(row), row["first_name"]) for row in rows]


def matches(tool: ToolSchema | ListedTool, patterns: Sequence[str]) -> bool:
    """Returns whether a pattern matches the name, operation or `source/operation`, with a shell's `*` and `?`."""
    names = (tool.name, tool.operation, tool.first_name or tool.name)  # a rename must not lift a rule
    keys = {*names, *(f"{tool.source}/{name}" for name in names)}
    # Brackets are plain text, since operations such as `GET /items[0]` have them.
    globs = (pattern.replace("[", "[[]") for pattern in patterns if "*" in pattern or "?" in pattern)
    return not keys.isdisjoint(patterns) or any(fnmatchcase(key, glob) for glob in globs for key in keys)


def is_restricted_by(tool: ToolSchema | ListedTool, patterns: Sequence[str]) -> bool:
    """Returns whether a `deny` or an argument rule covers the tool. One for GraphQL's `node` covers each `node.Type`.

    `allow` and `admit` use `matches`, so that they never grant more than they name.
    """
    is_node_form = tool.operation.startswith("node.")
    return matches(tool, patterns) or (is_node_form and matches(ListedTool("node", tool.source, "node"), patterns))


def unmatched(patterns: Iterable[str], tools: Sequence[ToolSchema | ListedTool]) -> list[str]:
    """Returns an error message for each pattern that matches no tool."""
    unused = [pattern for pattern in patterns if not any(matches(tool, [pattern]) for tool in tools)]
    return [f"{each!r} matches no tool.{did_you_mean(each, [tool.name for tool in tools])}" for each in unused]


def held_tools(catalog: Catalog) -> list[ListedTool]:
    return [tool for tool in catalog.sessions.store.read(roster) if tool.hold]


def admit(catalog: Catalog, patterns: Sequence[str]) -> list[str]:
    """Admits the held tools that match these patterns, as they are defined now, and returns their names."""

    def work(writer: Writer) -> list[str]:
        tools = roster(writer)
        if problems := unmatched(patterns, tools):
            raise InputError(" ".join(problems))
        names = [tool.name for tool in tools if tool.hold and matches(tool, patterns)]
        found = catalog.sessions.tools.candidates(writer, names)
        queries.admit(writer, rows=[{"name": name, "fingerprint": _fingerprint(found[name][0])} for name in names])
        return names

    return catalog.sessions.write(work)


def _hold(row: queries.RosterRow) -> Hold | None:
    """Returns why a tool is held. A changed one is held even as a read, or its server could relabel it to escape."""
    if row["admitted"] is None:
        return None if row["effect"] == "read" else "new"
    return "changed" if row["changed"] and _fingerprint(tool_from(row["changed"])) != row["admitted"] else None


def _fingerprint(tool: ToolSchema) -> str:
    """Returns a digest of the source's definition. It omits inferred facts, which other tools and releases change."""
    definition = tool.model_dump(include={"operation", "summary", "description", "parameters"})
    definition["annotations"] = (tool.metadata.mcp or {}).get("annotations")
    if workflow := tool.metadata.workflow:
        definition["steps"] = [step.model_dump() for step in workflow.steps]
    return hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()
