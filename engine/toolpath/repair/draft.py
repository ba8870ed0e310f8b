"""A repair in the making."""

from collections.abc import Mapping as MappingOf
from dataclasses import dataclass, field
from typing import Any

from toolpath.calls.call import Call
from toolpath.calls.references import fresh_name, references_in
from toolpath.repair.mappings import Mapping
from toolpath.repair.result import Change
from toolpath.session import Session
from toolpath_ingest.model import ToolSchema


@dataclass
class Draft:
    session: Session
    calls: list[Call]
    tools: dict[str, ToolSchema]  # by the name that the calls use
    memory: MappingOf[str, Any]
    query: str
    mappings: list[Mapping]
    may_insert: bool
    by_operation: bool  # whether the caller spells tools as their source does
    changes: list[Change] = field(default_factory=list)
    confirmations: list[str] = field(default_factory=list)

    def earlier(self, call: Call) -> list[Call]:
        return self.calls[: self.position(call)]

    def position(self, call: Call) -> int:
        return next(at for at, each in enumerate(self.calls) if each is call)

    def taken_names(self) -> set[str]:
        used = {reference.label for call in self.calls for reference in references_in(call.arguments)}
        return {*self.memory, *used, *(call.label for call in self.calls if call.label)}

    def spelling_of(self, tool: ToolSchema) -> str:
        name = tool.operation if self.by_operation and not tool.metadata.openapi else tool.name
        self.tools[name] = tool
        return name

    def question(self, call: Call, wanted: str) -> str:
        name = fresh_name(wanted, self.taken_names())
        self.note("ask", call, f"Ask the user for {wanted}.")
        return f"${name}$"

    def note(self, kind: Any, call: Call, message: str, producer: Call | None = None) -> None:
        def name(each: Call) -> str:
            return self.tools[each.name].name if each.name in self.tools else each.name

        self.changes.append(
            Change(kind=kind, message=message, tool=name(call), producer=name(producer) if producer else None)
        )
