"""The state of one repair: its calls, the issues found in them, and the changes and doubts so far."""

from collections.abc import Iterable
from collections.abc import Mapping as MappingOf
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from toolpath.query.call import Call
from toolpath.query.finds import finds_in
from toolpath.query.parsing.formats import prompt_of, read_output
from toolpath.query.parsing.literals import CutOffError
from toolpath.query.parsing.written import ModelOutput
from toolpath.query.references import fresh_label, references_in
from toolpath.query.validation import IssueCode
from toolpath.repair.mappings import Mapping
from toolpath.repair.result import Change, ChangeKind, Doubt, Issue, Severity, doubts_of
from toolpath.repair.units import changes_unit
from toolpath.search.clauses import clauses_of
from toolpath.search.prompts import check_prompt
from toolpath.session import Session
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.model.references import fresh_name


@dataclass(frozen=True)
class Task:
    """The input of a repair."""

    output: ModelOutput
    memory: MappingOf[str, Any]
    query: str
    mappings: list[Mapping]
    may_insert: bool
    doubts: dict[str, str]  # carried over from a plan or an earlier repair
    cut_off: str | None = None  # the error, if the output was truncated and so has no calls

    @cached_property
    def clauses(self) -> list[str]:
        return [*dict.fromkeys(each.text for each in clauses_of(self.query))]

    @classmethod
    def of(
        cls,
        sequence: Any,
        memory: MappingOf[str, Any] | None,
        query: str | None,
        mappings: Iterable[Mapping] | None,
        given_only: bool,
    ) -> "Task":
        prompt = check_prompt(query or prompt_of(sequence) or "")
        listed = [Mapping.model_validate(mapping, from_attributes=True) for mapping in mappings or ()]
        try:
            return cls(read_output(sequence), memory or {}, prompt, listed, not given_only, doubts_of(sequence))
        except CutOffError as error:
            return cls(ModelOutput(), {}, prompt, [], False, {}, str(error))


@dataclass
class Repair:
    """A repair that uses only the tools' schemas and the caller's memory, and so needs no database."""

    task: Task
    by_operation: bool = False  # whether the caller spells tools as their source does
    calls: list[Call] = field(default_factory=list)
    tools: dict[str, ToolSchema] = field(default_factory=dict)  # by the name that the calls use
    issues: list[Issue] = field(default_factory=list)
    unresolved: list[Issue] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    added_writes: list[str] = field(default_factory=list)  # by label

    @property
    def memory(self) -> MappingOf[str, Any]:
        return self.task.memory

    def position(self, call: Call) -> int:
        return next(at for at, each in enumerate(self.calls) if each is call)

    def earlier(self, call: Call) -> list[Call]:
        return self.calls[: self.position(call)]

    def mappings_to(self, parameter: str) -> list[Mapping]:
        """Returns the caller's mappings to a parameter, the likeliest first."""
        return sorted((e for e in self.task.mappings if e.target_name == parameter), key=lambda e: -e.probability)

    def only_reads(self, call: Call) -> bool:
        return call.name in self.tools and self.tools[call.name].effect == "read"

    def has_finds(self, call: Call) -> bool:
        return call.name in self.tools and any(finds_in(call.arguments, self.tools[call.name].parameters))

    def inputs(self, call: Call) -> list[Input]:
        return self.tools[call.name].metadata.api_contract.consumes if call.name in self.tools else []

    def tool_name(self, call: Call) -> str:
        return self.tools[call.name].name if call.name in self.tools else call.name

    def spelling(self, tool: ToolSchema) -> str:
        """Returns the tool's name in the style that the calls use."""
        by_operation = self.by_operation or any(key == each.operation != each.name for key, each in self.tools.items())
        return tool.operation if by_operation and not tool.metadata.openapi else tool.name

    def used_labels(self) -> set[str]:
        return {reference.label for call in self.calls for reference in references_in(call.arguments)}

    def taken_names(self) -> set[str]:
        return {*self.memory, *self.used_labels(), *(call.label for call in self.calls if call.label)}

    def insert(self, tool: ToolSchema, before: Call, label: str | None = None) -> Call:
        """Inserts and returns a call, which has no arguments yet."""
        added = Call(name=self.spelling(tool), label=(label := label or fresh_label(self.taken_names())))
        self.tools[added.name] = tool
        self.calls.insert(self.position(before), added)
        needs = f" It takes {', '.join(inputs)}." if (inputs := tool.parameters.get("required")) else ""
        self.log("insert", before, f"Call {added.name} before {before.name}.{needs}", added)
        self.added_writes += [label] * (tool.effect != "read")
        return added

    def ask(self, call: Call, wanted: str) -> str:
        """Returns the reference that stands for the user's answer."""
        self.log("ask", call, f"Ask the user for {wanted}.")
        return f"${fresh_name(wanted, self.taken_names())}$"

    def log(self, kind: ChangeKind, call: Call, message: str, producer: Call | None = None) -> None:
        source = self.tool_name(producer) if producer else None
        self.changes.append(Change(kind=kind, message=message, tool=self.tool_name(call), producer=source))

    def report(self, code: IssueCode, call: Call, message: str, severity: Severity = "error") -> Issue:
        issue = Issue(code=code, message=message, step=self.position(call), tool=call.name, severity=severity)
        self.issues.append(issue)
        return issue

    def doubt(self, call: Call, question: str) -> None:
        """Keeps the repair from running until a person says yes."""
        taken = self.taken_names() | {doubt.label for doubt in self.doubts}
        self.doubts.append(Doubt(label=fresh_name(call.name[:100], taken), message=question))

    def doubt_unit(self, call: Call, written: str, meant: str) -> None:
        """Adds a doubt if the two names differ in their unit, since no value is converted."""
        if changes_unit(written, meant):
            question = f"{written} and {meant} may differ in their unit. Use {meant} in {call.name}, unconverted?"
            self.doubt(call, question)


@dataclass(kw_only=True)
class GraphRepair(Repair):
    """A repair that may also draw on the graph."""

    session: Session
