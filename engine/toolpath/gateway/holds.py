"""Tools that may write wait, when they are new or have changed, until a person admits them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from toolpath.catalog import Catalog
from toolpath.gateway.patterns import check_patterns, matches
from toolpath_cypher.queries import gateway as queries
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.properties import tool_from
from toolpath_ingest.model import ToolSchema

Hold = Literal["new", "changed"]


@dataclass(frozen=True)
class ListedTool:
    """A tool without its definition. `hold` says why it would wait."""

    name: str
    source: str
    operation: str
    hold: Hold | None
    first_name: str | None = None


def roster(graph: Graph) -> list[ListedTool]:
    rows = queries.roster(graph)
    return [ListedTool(row["name"], row["source"], row["operation"], _hold(row), row["first_name"]) for row in rows]


def held_tools(catalog: Catalog) -> list[ListedTool]:
    return [tool for tool in catalog.sessions.store.read(roster) if tool.hold]


def admit(catalog: Catalog, patterns: Sequence[str]) -> list[str]:
    """Admit the waiting tools that these patterns name, as they are now, and return their names."""

    def work(writer: Writer) -> list[str]:
        tools = roster(writer)
        check_patterns(patterns, tools)
        names = [tool.name for tool in tools if tool.hold and matches(tool, patterns)]
        found = catalog.sessions.tools.candidates(writer, names)
        queries.admit(writer, rows=[{"name": name, "fingerprint": _fingerprint(found[name][0])} for name in names])
        return names

    return catalog.sessions.write(work)


def _hold(row: queries.RosterRow) -> Hold | None:
    """An admitted tool that changes waits whatever its effect, or a server could escape by calling it a read."""
    if row["admitted"] is None:
        return None if row["effect"] == "read" else "new"
    if row["changed"] and _fingerprint(tool_from(row["changed"])) != row["admitted"]:
        return "changed"
    return None


def _fingerprint(tool: ToolSchema) -> str:
    """Of what the source says, and not of what was inferred, which other tools and other releases can change."""
    said = tool.model_dump(include={"operation", "summary", "description", "parameters"})
    said["annotations"] = (tool.metadata.mcp or {}).get("annotations")
    if workflow := tool.metadata.workflow:
        said["steps"] = [step.model_dump() for step in workflow.steps]
    return hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()
