"""The ids and keys that tools require, and who supplies each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from toolpath_cypher.queries import readiness as queries
from toolpath_cypher.queries.readiness import Supply
from toolpath_cypher.store import Graph
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.model import Input, NestedInput, ToolSchema

_NAME = 0.7  # a key that is bound no more surely is a name, which people can be expected to know
_MOST_SUPPLIES = 20


@dataclass
class Need:
    """`place` is the parameter's name, or a place inside it. The `supplies` that do not write come first."""

    tool: ToolSchema
    parameter: str
    place: str
    input: Input | NestedInput
    supplies: list[Supply] = field(default_factory=list)

    @property
    def lookups(self) -> list[Supply]:
        return [supply for supply in self.supplies if not supply["writes"]]


def needs_in_reading(tools: list[ToolSchema]) -> list[Need]:
    """From what inference made of one source, without a graph."""
    by_field, by_link = _offers(tools)
    needs = [need for tool in tools for need in _needs_of(tool)]
    for need in needs:
        supplies = [supply for name in need.input.fields for supply in by_field[name]]
        if isinstance(need.input, Input):
            supplies += by_link[need.tool.operation, need.input.wire_name]
        supplies.sort(key=lambda supply: (supply["writes"], -supply["confidence"], supply["producer"]))
        need.supplies = supplies[:_MOST_SUPPLIES]
    return needs


def needs_in_graph(graph: Graph, tools: list[ToolSchema]) -> list[Need]:
    needs = [need for tool in tools for need in _needs_of(tool)]
    inputs = [queries.Wanted(tool=need.tool.name, parameter=need.parameter, place=need.place) for need in needs]
    found = queries.supplies(graph, inputs=inputs, limit=_MOST_SUPPLIES)
    for need in needs:
        need.supplies = found.get((need.tool.name, need.place), [])
    return needs


def _needs_of(tool: ToolSchema) -> Iterator[Need]:
    if tool.metadata.workflow:  # whoever runs a saved plan gives its inputs
        return
    contract = tool.metadata.api_contract
    for each in contract.consumes:
        is_id = each.confidence > _NAME or split_key(each.wire_name)[1] == "id"
        is_settled = each.field is None and each.evidence == "stated"
        if each.required and each.role == "data" and is_id and not is_settled:
            yield Need(tool, each.name, each.name, each)
    for nested in contract.nested:
        if nested.required and nested.confidence > _NAME:
            yield Need(tool, nested.parameter, nested.place, nested)


def _offers(tools: list[ToolSchema]) -> tuple[dict[str, list[Supply]], dict[tuple[str, str], list[Supply]]]:
    """By field, and by the operation and parameter that a declared link leads to."""
    by_field: dict[str, list[Supply]] = defaultdict(list)
    by_link: dict[tuple[str, str], list[Supply]] = defaultdict(list)
    for tool in tools:
        contract, writes = tool.metadata.api_contract, tool.effect == "write"
        given = {name for each in contract.consumes if each.required for name in each.fields}
        for output in contract.produces:
            if output.field and output.field not in given:
                supply = Supply(producer=tool.name, path=output.path, confidence=output.confidence, writes=writes)
                by_field[output.field].append(supply)
        for link in contract.links:
            supply = Supply(producer=tool.name, path=link.path, confidence=1.0, writes=writes)
            by_link[link.operation, link.parameter].append(supply)
    return by_field, by_link
