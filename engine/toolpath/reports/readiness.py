"""A source's readiness report: its issues, its score and the advice for each issue."""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from toolpath.reports.duplicates import Duplicate
from toolpath.reports.gaps import EntityReadiness, Gap, GapAnalysis
from toolpath_ingest.model import Effect, Finding, Json, ToolSchema

_VALIDATOR_SECONDS = 20

# Each code's cost to the score of the tool that has it, and its advice.
CODES = {
    "broken_operation": (1.0, "Correct the definition; until then the tool is missing."),
    "broken_ref": (0.4, "Correct the $ref, or allow outside references."),
    "broken_parameter": (0.3, "Give the parameter a name and a location that fit the path."),
    "broken_link": (0.05, "Name an operationId that the document has."),
    "unknown_security": (0.1, "Define the scheme under securitySchemes."),
    "duplicate_name": (0.1, "Give each tool its own name."),
    "unsupported": (0.0, "The rest works without it."),
    "broken_workflow": (1.0, "Correct the workflow; until then it does not run."),
    "doubtful_workflow": (0.3, "Correct the workflow, or the API document that it disagrees with."),
    "repeated_cursor": (0.0, "End the tool list with no nextCursor."),
    "unreadable_file": (0.0, "Correct the file, or move it out of the folder."),
    "no_description": (0.35, "Say what the tool does: search ranks by it."),
    "no_operation_id": (0.05, "Add an operationId: it becomes the tool's name."),
    "no_output_schema": (0.25, "Describe the result, so that plans can use it."),
    "undescribed_input": (0.1, "Describe each required input."),
    "untyped_input": (0.15, "Give each input a type."),
    "unknown_effect": (0.1, "Start the name with a verb, add readOnlyHint, or set the effect."),
    "no_producer": (0.5, "State the facts under the gaps, or add a tool that lists it."),
    "no_server": (0.0, "Add a server URL, or give a base URL when you run."),
    "invalid_openapi": (0.0, "Toolpath reads it anyway, but other tools may not."),
    "not_validated": (0.0, "Run openapi-spec-validator yourself."),
}


class Join(BaseModel):
    """A field, or a tool's parameter, takes its values from a field or tool of another source."""

    subject: str
    other_source: str
    other: str
    evidence: str  # `doubted` if nothing acts on it yet


class Readiness(BaseModel):
    """How ready a source is for agents. `score` is the mean of its tools': 100, less a cost for each kind of issue.

    `entities` says whether a find by name works for each. `gaps` are the missing and doubted facts, each with `yaml`
    for the map file. `joins` are foreign keys to other sources, and `duplicates` their near-identical tools.
    `effects_command` confirms all of `guessed_effects`.
    """

    source: str
    tools: int
    score: int
    issues: list[Finding]
    entities: list[EntityReadiness] = []
    gaps: list[Gap] = []
    joins: list[Join] = []
    duplicates: list[Duplicate] = []
    guessed_effects: dict[str, Effect] = {}
    effects_command: str | None = None


def assess(
    source: str,
    tools: list[ToolSchema],
    analysis: GapAnalysis,
    guessed: dict[str, Effect],
    findings: list[Finding],
    options: Sequence[str] = (),
) -> Readiness:
    """Returns a source's report. `findings` are its reader's, and `options` name the catalog in a command."""
    issues = findings + [issue for tool in tools for issue in _tool_issues(tool)]
    places = {tool.name: _where(tool) for tool in tools}
    for tool, place, _ in analysis.blocked:
        message = f"No find by name gives the required {place!r}."
        issues.append(Finding(code="no_producer", where=places[tool], message=message))
    command = ["toolpath", "effects", "--accept", "--source", source, *options]
    return Readiness(
        source=source,
        tools=len(tools),
        score=_score(len(tools), issues),
        issues=[issue.model_copy(update={"advice": CODES[issue.code][1]}) for issue in issues],
        entities=analysis.entities(),
        gaps=analysis.gaps(),
        guessed_effects=guessed,
        effects_command=shlex.join(command) if guessed else None,
    )


def _score(tools: int, issues: list[Finding]) -> int:
    costs: dict[str, dict[str, float]] = {}
    for issue in issues:
        costs.setdefault(issue.where, {})[issue.code] = CODES[issue.code][0]
    lost = sum(min(1.0, sum(by_code.values())) for by_code in costs.values())
    count = tools + sum(issue.code == "broken_operation" for issue in issues)
    return int(100 * max(0.0, 1 - lost / count)) if count else 0


def _where(tool: ToolSchema) -> str:
    return ": ".join(filter(None, (tool.document, tool.operation)))


def _tool_issues(tool: ToolSchema) -> Iterator[Finding]:
    def issue(code: str, message: str) -> Finding:
        return Finding(code=code, where=_where(tool), message=message)

    api = tool.metadata.openapi
    if not tool.description and not tool.summary:
        yield issue("no_description", "It has no summary or description.")
    if api and not api.operation_id:
        yield issue("no_operation_id", "It has no operationId.")
    if api and not any("://" in server.url or server.variables for server in api.servers):
        yield Finding(code="no_server", where=tool.operation, message="It has no absolute server URL.")
    if tool.effect == "read" and not tool.output_schema and not (api and api.method == "HEAD"):
        yield issue("no_output_schema", "Its result has no schema.")
    if tool.effect == "unknown" and not tool.metadata.workflow:
        yield issue("unknown_effect", "Nothing says whether it reads or writes.")
    for each in tool.metadata.api_contract.consumes:
        schema = tool.inputs.get(each.name)
        if schema is None or not each.required:
            continue
        if not schema.get("description") and "enum" not in schema:
            yield issue("undescribed_input", f"The required input {each.name!r} has no description.")
        if each.type is None and "enum" not in schema:
            yield issue("untyped_input", f"The required input {each.name!r} has no type.")


def validator_issues(document: Json) -> list[Finding]:
    """Returns openapi-spec-validator's findings. It runs in a process of its own, since it can take minutes."""
    command = [sys.executable, "-P", "-m", "toolpath.reports.validate"]
    try:
        done = subprocess.run(
            command, input=json.dumps(document).encode(), capture_output=True, timeout=_VALIDATOR_SECONDS
        )
        output, finished = done.stdout, done.returncode == 0
    except subprocess.TimeoutExpired as late:
        output, finished = (late.stdout or b"").rpartition(b"\n")[0], False
    issues = [Finding(code="invalid_openapi", **json.loads(line)) for line in output.splitlines()]
    message = f"openapi-spec-validator gave up, or took over {_VALIDATOR_SECONDS} s."
    return issues + [Finding(code="not_validated", where="document", message=message)] * (not finished)
