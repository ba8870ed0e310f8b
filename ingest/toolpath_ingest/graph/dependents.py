"""Finds the links and lessons that a new version of a source breaks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from toolpath_cypher.queries import curate, reports
from toolpath_cypher.store import Graph
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.schema import at_path


class Broken(BaseModel):
    """A link or lesson, and why it no longer holds."""

    name: str
    problems: list[str]


@dataclass(frozen=True)
class ChangedTools:
    """By stored name: the changed and removed tools `before`, and all of the source's tools `after`."""

    before: Mapping[str, ToolSchema]
    after: Mapping[str, ToolSchema]

    def problems(self, tools: list[str], path: str | None, parameter: str | None) -> Iterator[str]:
        """Yields what breaks a chain of tools, in which the first's `path` may feed the last's `parameter`."""
        if removed := [name for name in tools if name in self.before and name not in self.after]:
            yield from (f"{name} is removed." for name in removed)
            return
        producer, consumer = tools[0], tools[-1]
        if path and producer in self.after and not self._returns(producer, path):
            yield f"The result of {producer} no longer has {path}."
        if parameter and consumer in self.after and parameter not in self.after[consumer].parameters["properties"]:
            yield f"{consumer} no longer takes {parameter}."

    def _returns(self, name: str, path: str) -> bool:
        return name in self.after and at_path(self.after[name].output_schema or {}, path) is not None


def links_broken_by(graph: Graph, touched: ChangedTools) -> Iterator[Broken]:
    for link in curate.links(graph, names=[*touched.before]):
        if problems := [*touched.problems([link["producer"], link["consumer"]], link["path"], link["parameter"])]:
            yield Broken(name=f"{link['producer']} -> {link['consumer']}", problems=problems)


def lessons_broken_by(graph: Graph, touched: ChangedTools) -> Iterator[Broken]:
    for lesson in reports.lessons(graph, names=[*touched.before]):
        if problems := [*touched.problems(lesson["tools"], lesson["path"], lesson["parameter"])]:
            yield Broken(name=lesson["id"], problems=problems)
