"""What in the catalog rests on the tools that a new version changes: other tools, links and lessons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from toolpath_cypher.database import Row
from toolpath_cypher.queries import curate, impact
from toolpath_cypher.store import Graph
from toolpath_ingest.jsonschema.schemas import at_path
from toolpath_ingest.model import SURE_OUTPUT, ToolSchema


class Stranded(BaseModel):
    """A required input that loses its `producers`. Any that are `remaining` write, or only may return it."""

    tool: str
    parameter: str
    producers: list[str]
    remaining: list[str]


class Broken(BaseModel):
    """A link or lesson, and why it no longer holds."""

    name: str
    problems: list[str]


@dataclass(frozen=True)
class Touched:
    """The changed and removed tools as they are, and all of the source's tools as they would be, by stored name."""

    before: Mapping[str, ToolSchema]
    after: Mapping[str, ToolSchema]

    def lost_paths(self, name: str) -> list[str]:
        paths = [each.path for each in self.before[name].metadata.api_contract.produces]
        return [path for path in paths if not self._returns(name, path)]

    def problems(self, tools: list[str], path: str | None, parameter: str | None) -> Iterator[str]:
        """Of a chain of tools, in which a value may go from `path` of the first to `parameter` of the last."""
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


def stranded_by(graph: Graph, source: str, touched: Touched, feeds: list[Row]) -> list[Stranded]:
    """`feeds` are the links that the new version declares."""
    version = impact.Version(
        lost={name: touched.lost_paths(name) for name in touched.before},
        removed=[name for name in touched.before if name not in touched.after],
        needs={name: _needs(tool) for name, tool in touched.after.items()},
        offers={},
        feeds={},
    )
    for name, tool in touched.after.items():
        for field, offer in _offers(name, tool):
            version["offers"].setdefault(field, []).append(offer)
    for row in feeds:
        is_lookup = _reads(touched.after[row["producer"]])
        feed = impact.Feed(producer=row["producer"], path=row["path"], parameter=row["parameter"], is_lookup=is_lookup)
        version["feeds"].setdefault(row["consumer"], []).append(feed)
    return [Stranded(**row) for row in impact.stranded(graph, source=source, version=version, sure=SURE_OUTPUT)]


def links_broken_by(graph: Graph, touched: Touched) -> Iterator[Broken]:
    for link in curate.links(graph, names=[*touched.before]):
        if problems := [*touched.problems([link["producer"], link["consumer"]], link["path"], link["parameter"])]:
            yield Broken(name=f"{link['producer']} -> {link['consumer']}", problems=problems)


def lessons_broken_by(graph: Graph, touched: Touched) -> Iterator[Broken]:
    for lesson in impact.lessons(graph, names=[*touched.before]):
        if problems := [*touched.problems(lesson["tools"], lesson["path"], lesson["parameter"])]:
            yield Broken(name=lesson["id"], problems=problems)


def _needs(tool: ToolSchema) -> dict[str, list[str]]:
    contract = tool.metadata.api_contract
    needs = {each.name: each.fields for each in contract.consumes if each.required}
    return needs | {each.place: each.fields for each in contract.nested if each.required}


def _offers(name: str, tool: ToolSchema) -> Iterator[tuple[str, impact.Offer]]:
    needed = {field for fields in _needs(tool).values() for field in fields}
    for output in tool.metadata.api_contract.produces:
        if output.field and output.field not in needed:
            is_lookup = _reads(tool) and output.confidence >= SURE_OUTPUT
            yield output.field, impact.Offer(producer=name, path=output.path, is_lookup=is_lookup)


def _reads(tool: ToolSchema) -> bool:
    """As far as a plan is concerned, which takes a tool of unknown effect as a last resort."""
    return tool.effect != "write"
