"""Validates a sequence of calls against the tools' schemas, with no database."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.paths import resolve
from toolpath.query.references import Reference, references_in
from toolpath.query.validation import IssueCode, ValueProblem, member_problems
from toolpath.repair.result import Issue, Severity
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.schema import at_path

_UNCLOSED = re.compile(r"\$([A-Za-z_]\w*)([.\[][^$\s]+)?")
_GENERATED_LABEL = re.compile(r"var_?\d+")


def check(calls: list[Call], tools: Mapping[str, ToolSchema], memory: Mapping[str, Any]) -> list[Issue]:
    issues = []
    for step, call in enumerate(calls):
        for code, parameter, message in _flow_problems(calls, step, tools, memory):
            severity: Severity = "note" if code in ("open_question", "duplicate_label") else "error"
            issues.append(
                Issue(code=code, message=message, step=step, tool=call.name, parameter=parameter, severity=severity)
            )
        if tool := tools.get(call.name):
            issues += [issue_of(problem, call, step) for problem in argument_problems(call, tool)]
    return issues


def argument_problems(call: Call, tool: ToolSchema) -> list[ValueProblem]:
    is_closed = not tool.parameters.get("additionalProperties")
    return list(member_problems(call.arguments, tool.parameters, (), is_closed=is_closed, allows_finds=True))


def issue_of(problem: ValueProblem, call: Call, step: int) -> Issue:
    return Issue(
        code=problem.code,
        message=f"{call.name}: {problem.message}",
        step=step,
        tool=call.name,
        parameter=str(problem.path[0]) if problem.path else None,
        path=[part if isinstance(part, int) else str(part) for part in problem.path[1:]],
        severity="error" if problem.is_error else "note",
    )


def questions(calls: list[Call], memory: Mapping[str, Any]) -> list[str]:
    """Returns the bare `$name$` references that neither a step nor memory defines. The user is asked for them."""
    known = {*memory, *(call.label for call in calls)}
    references = references_in([call.arguments for call in calls])
    return list(dict.fromkeys(each.label for each in references if each.label not in known and is_question(each)))


def is_generated(label: str) -> bool:
    return bool(_GENERATED_LABEL.fullmatch(label))


def is_question(reference: Reference) -> bool:
    return not reference.path and not is_generated(reference.label)


def labelled(calls: list[Call], label: str) -> Call | None:
    return next((call for call in reversed(calls) if call.label == label), None)


def reference_problem(
    reference: Reference, calls: list[Call], step: int, tools: Mapping[str, ToolSchema], memory: Mapping[str, Any]
) -> tuple[IssueCode, str] | None:
    """Returns why a step's reference is broken, or None. A tool with no result schema may return any field."""
    if producer := labelled(calls[:step], reference.label):
        schema = tools[producer.name].output_schema if producer.name in tools else None
        if at_path(schema or {}, reference.contract_path) is None:
            return "unknown_field", f"but {producer.name} returns no such field"
    elif reference.label in memory:
        try:
            resolve(reference, memory[reference.label], lambda _item, members, _where: members[0])
        except (KeyError, RunError):
            return "unknown_field", "but memory holds no such field"
    elif labelled(calls[step + 1 :], reference.label):
        return "wrong_order", f"but {reference.label} comes later"
    elif is_question(reference) and reference.label != calls[step].label:
        return "open_question", "which the user has yet to give"
    else:
        return "unknown_label", f"but no earlier call is labelled {reference.label}"
    return None


def closed_reference(value: Any, labels: set[str | None]) -> str | None:
    """Returns `$var1.id$` for `$var1.id`, or None if the value is no unclosed reference."""
    match = _UNCLOSED.fullmatch(value) if isinstance(value, str) else None
    return f"{value}$" if match and (match[1] in labels or is_generated(match[1])) else None


def _flow_problems(
    calls: list[Call], step: int, tools: Mapping[str, ToolSchema], memory: Mapping[str, Any]
) -> Iterator[tuple[IssueCode, str | None, str]]:
    call = calls[step]
    if call.name not in tools and call.name != RESULT_CALL:
        yield "unknown_tool", None, f"There is no tool {call.name[:200]!r}."
    if call.label and labelled(calls[:step], call.label):
        yield ("duplicate_label", None, f"The label {call.label} is used again, and from here on means {call.name}.")
    for parameter, value in call.arguments.items():
        if closed_reference(value, {*memory, *(each.label for each in calls)}):
            yield "malformed_reference", parameter, f"{call.name}: {value} lacks its closing $."
        for reference in references_in(value):
            if problem := reference_problem(reference, calls, step, tools, memory):
                yield problem[0], parameter, f"{call.name}: {parameter} uses {reference}, {problem[1]}."
