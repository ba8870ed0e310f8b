"""Keeps mappings and hand-drawn edges when a sync gives their fields other names.

A field's name is only what inference chose. What it means is the inputs and outputs that meet at it, so its edges
go where those go.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from toolpath_cypher.queries import sync
from toolpath_cypher.queries.sync import CuratedField, Succession
from toolpath_cypher.store import Writer
from toolpath_ingest.graph.amending import Named
from toolpath_ingest.model import ToolSchema

FieldsAt = Callable[[ToolSchema, str], Iterator[str]]


def carry_over(writer: Writer, source: str, curated: list[CuratedField], named: Named) -> None:
    """`curated` was read before the sync, and `named` are the tools that it wrote."""
    for field in curated:
        taken_as = _successors(field["name"], field["inputs"], named, _fields_taken)
        given_as = _successors(field["name"], field["outputs"], named, _fields_given)
        if taken_as or given_as:
            row = Succession(name=field["name"], taken_as=taken_as, given_as=given_as)
            sync.carry_over(writer, source=source, row=row)


def _successors(field: str, places: list[list[str]], named: Named, fields_at: FieldsAt) -> list[str]:
    """The most common first, and none if the field is still at one of its places."""
    found: Counter[str] = Counter()
    for tool, place in sorted(places):
        if tool in named:
            found.update(fields_at(named[tool], place))
    return [] if field in found else [name for name, _ in found.most_common()]


def _fields_taken(tool: ToolSchema, place: str) -> Iterator[str]:
    contract = tool.metadata.api_contract
    for each in contract.consumes:
        if each.name == place.removesuffix("[]"):
            yield from each.fields
    for nested in contract.nested:
        if nested.place == place:
            yield from nested.fields


def _fields_given(tool: ToolSchema, path: str) -> Iterator[str]:
    return (each.field for each in tool.metadata.api_contract.produces if each.path == path and each.field)
