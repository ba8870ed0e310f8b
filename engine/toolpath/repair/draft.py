"""A repair in the making."""

from collections.abc import Callable
from collections.abc import Mapping as MappingOf
from dataclasses import dataclass, field
from typing import Any

from toolpath.query.call import Call
from toolpath.query.finds import finds_in
from toolpath.query.references import fresh_name, references_in
from toolpath.query.values import IssueCode
from toolpath.repair.mappings import Mapping
from toolpath.repair.result import Change, ChangeKind, Doubt, Issue, Severity
from toolpath.repair.units import changes_unit
from toolpath.search.mentions import Mention
from toolpath.session import Session
from toolpath_ingest.model import ToolSchema

# The value that a clause gives for a tool's parameter, out of some of its mentions. It is the reader's to say.
Stated = Callable[[str, ToolSchema, str, list[Mention]], Any]


@dataclass
class Draft:
    """The calls as mended so far, with what was wrong with them and what was done about it."""

    calls: list[Call]
    tools: dict[str, ToolSchema]  # by the name that the calls use
    memory: MappingOf[str, Any]
    issues: list[Issue] = field(default_factory=list)
    unresolved: list[Issue] = field(default_factory=list)
    unnamed: list[Issue] = field(default_factory=list)  # about values that no parameter could be given
    changes: list[Change] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    added_writes: list[str] = field(default_factory=list)  # by label
    misfits: list[Call] = field(default_factory=list)  # calls with an argument that fits nowhere

    def position(self, call: Call) -> int:
        return next(at for at, each in enumerate(self.calls) if each is call)

    def earlier(self, call: Call) -> list[Call]:
        return self.calls[: self.position(call)]

    def remove(self, calls: list[Call]) -> None:
        self.calls = [call for call in self.calls if not any(call is gone for gone in calls)]

    def only_reads(self, call: Call) -> bool:
        return call.name in self.tools and self.tools[call.name].effect == "read"

    def has_finds(self, call: Call) -> bool:
        return call.name in self.tools and any(finds_in(call.arguments, self.tools[call.name].parameters))

    def used_labels(self) -> set[str]:
        return {reference.label for call in self.calls for reference in references_in(call.arguments)}

    def taken_names(self) -> set[str]:
        return {*self.memory, *self.used_labels(), *(call.label for call in self.calls if call.label)}

    def question(self, call: Call, wanted: str) -> str:
        name = fresh_name(wanted, self.taken_names())
        self.note("ask", call, f"Ask the user for {wanted}.")
        return f"${name}$"

    def note(self, kind: ChangeKind, call: Call, message: str, producer: Call | None = None) -> None:
        source = self._tool_name(producer) if producer else None
        self.changes.append(Change(kind=kind, message=message, tool=self._tool_name(call), producer=source))

    def report(self, code: IssueCode, call: Call, message: str, severity: Severity = "error") -> None:
        self.issues.append(
            Issue(code=code, message=message, step=self.position(call), tool=call.name, severity=severity)
        )

    def doubt(self, call: Call, question: str) -> None:
        """Keep the repair from running until a person says yes."""
        taken = self.taken_names() | {doubt.label for doubt in self.doubts}
        self.doubts.append(Doubt(label=fresh_name(call.name[:100], taken), message=question))

    def doubt_unit(self, call: Call, written: str, meant: str) -> None:
        """Ask if one name takes the place of another with a different unit, since no value is converted."""
        if changes_unit(written, meant):
            self.doubt(
                call, f"{written} and {meant} may differ in their unit. Use {meant} in {call.name}, unconverted?"
            )

    def _tool_name(self, call: Call) -> str:
        return self.tools[call.name].name if call.name in self.tools else call.name


@dataclass(frozen=True)
class Context:
    """What a repair may draw on, beyond the calls and their schemas."""

    session: Session
    stated: Stated
    query: str
    mappings: list[Mapping]
    may_insert: bool
    by_operation: bool  # whether the caller spells tools as their source does


def spelling_of(tool: ToolSchema, *, by_operation: bool) -> str:
    return tool.operation if by_operation and not tool.metadata.openapi else tool.name
