"""Criteria and actions. A plan takes its steps in order, and stops at the first that fails."""

import json
import re
from collections.abc import Mapping

from toolpath_ingest.documents.values import list_of, mapping_of, mappings_in, text_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.references import Ref, bracketed_json
from toolpath_ingest.readers.arazzo.expressions import Problems, WorkflowError, at

GUARD = "x-toolpath-guard"  # on a criterion that stops runners which do not know `x-toolpath-select`

_LITERAL = r"""null|true|false|-?(?:0|[1-9]\d{0,17})(?:\.\d+)?|'(?:[^']|'')*'|"[^"\\]*\""""
_BODY_TEST = re.compile(rf"\$response\.body([#.\[][^\s=!<>]+)\s*(==|!=|<=|>=|<|>)\s*({_LITERAL})")
_PATH_TEST = re.compile(r"\$\[\?\(?@(\.[\w.]+\s*[=!<>].*?)\)?\]")
_STATUS_TEST = re.compile(r"\$statusCode\s*(?:==\s*'?2\d\d'?|>=\s*200|<\s*[345]00|<=\s*[23]99|!=\s*[345]\d\d)")


def checks_of(step: Json, result: Ref | None) -> dict[str, str]:
    """Returns each success criterion as a selection that is empty if it fails, with the path that it tests."""
    checks = {}
    for criterion in mappings_in(step, "successCriteria"):
        if criterion.get(GUARD) or _asks_for_success(criterion):
            continue
        for condition in _conditions(criterion):
            test = _BODY_TEST.fullmatch(condition)
            item, bracket, key = at(result, test[1]).path.rpartition("]") if test and result else ("", "", "")
            if test and result and key:
                where = f"where {bracketed_json(key.removeprefix('.'))}{test[2]}{bracketed_json(_literal(test[3]))}"
                check = Ref(result.label, f"{item}{bracket}[?{where} | itself]")
                checks[str(check)] = at(result, test[1]).contract_path
            elif not _STATUS_TEST.fullmatch(condition):
                raise WorkflowError(f"the criterion `{text_of(criterion.get('condition'))[:200]}` cannot be checked")
    return checks


def check_statuses(step: Json, tool: ToolSchema, problems: Problems) -> None:
    """Warns if the API has successes that the step would refuse, since a plan accepts any 2xx."""
    responses = mapping_of(tool.metadata.openapi.original, "responses") if tool.metadata.openapi else {}
    conditions = " ".join(text_of(each, "condition") for each in list_of(step, "successCriteria"))
    wanted = set(re.findall(r"\$statusCode\s*==\s*'?(2\d\d)", conditions))
    documented = {code for code in responses if code.startswith("2")}
    if wanted and len(documented) > 1 and (others := sorted(documented - wanted)):
        problems.unsupported(f"the status {' or '.join(others)} passes too: a plan takes any 2xx for success")


def in_order(steps: list[Json], done: Mapping[str, Json]) -> list[Json]:
    """Returns the steps in listed order, but each after its `dependsOn`. `done` has the workflows that ran."""
    steps_done = ((name, step) for name, workflow in done.items() for step in list_of(workflow, "steps"))
    ended = {f"$workflows.{name}.steps.{text_of(step, 'stepId')}" for name, step in steps_done}
    ordered, left = [], list(steps)
    while left:
        ready = next((step for step in left if ended.issuperset(map(text_of, list_of(step, "dependsOn")))), None)
        if ready is None:
            name, needed = text_of(left[0], "stepId"), {*map(text_of, list_of(left[0], "dependsOn"))} - ended
            raise WorkflowError(f"the step {name} depends on {', '.join(sorted(needed))[:200]}, which cannot run first")
        left.remove(ready)
        ordered.append(ready)
        ended.add(text_of(ready, "stepId"))
    return ordered


def check_success_actions(actions: list[Json], following: str | None) -> None:
    """Refuses an action that leads anywhere but to `following`, the next step."""
    for action in actions:
        ends_anyway = action.get("type") == "end" and following is None
        goes_on = action.get("type") == "goto" and following is not None and action.get("stepId") == following
        if not ends_anyway and not goes_on:
            raise WorkflowError(f"on success, {_described(action)} changes the order of the steps")


def check_failure_actions(actions: list[Json], problems: Problems) -> None:
    for action in actions:
        if action.get("type") != "end":
            problems.unsupported(f"on failure, {_described(action)} is not taken: the plan stops at a step that fails")


def _described(action: Json) -> str:
    return f"the {text_of(action.get('type'))} action {text_of(action.get('name'))!r}"


def _asks_for_success(criterion: Json) -> bool:
    """Returns whether a criterion only asks for a 2xx status, which the executor checks anyway."""
    condition = text_of(criterion, "condition")
    if criterion.get("type") == "regex":
        return criterion.get("context") == "$statusCode" and condition.lstrip("^(").startswith("2")
    return all(_STATUS_TEST.fullmatch(part.strip("() ")) for part in re.split(r"\|\||&&", condition))


def _conditions(criterion: Json) -> list[str]:
    condition, kind = text_of(criterion, "condition"), criterion.get("type", "simple")
    if kind == "simple":
        return [part.strip("() ") for part in condition.split("&&")]
    test = _PATH_TEST.fullmatch(condition)
    is_plain = kind == "jsonpath" and criterion.get("context") == "$response.body"
    return [f"$response.body{test[1]}" if test and is_plain else ""]


def _literal(written: str) -> object:
    return written[1:-1].replace("''", "'") if written.startswith("'") else json.loads(written, strict=False)
