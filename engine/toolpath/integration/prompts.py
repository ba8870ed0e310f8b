"""A refraction as feedback for a language model."""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from toolpath.integration.refractor import Refractor
from toolpath.query.call import Call
from toolpath.query.parsing.formats import read_output
from toolpath.query.parsing.literals import CutOffError
from toolpath.repair.result import Refraction


class PromptType(StrEnum):
    NO_HELP = "NO_HELP"  # only that the calls are wrong
    SANITY_CHECK = "SANITY_CHECK"  # a request to check them, with no verdict
    WITH_SUGGESTIONS = "WITH_SUGGESTIONS"  # each issue, and how to fix it
    WITH_FIX = "WITH_FIX"  # each issue, and the repaired calls


def generate_prompt(
    result: Refraction,
    sequence: Any,
    catalog: Any,
    memory_objects: Mapping[str, Any] | None = None,
    prompt_type: PromptType = PromptType.NO_HELP,
    *,
    memory: Mapping[str, Any] | None = None,
) -> str:
    """Returns a prompt with the calls, their tools' specs, the memory, and the help that `prompt_type` asks for."""
    calls, refractor = _calls_in(sequence), Refractor(catalog)
    has_help = prompt_type in (PromptType.WITH_SUGGESTIONS, PromptType.WITH_FIX)
    names = dict.fromkeys(call.name for call in calls + result.calls * has_help)
    specs = [
        {"name": name, "description": tool.description, "parameters": tool.parameters}
        for name in names
        if (tool := refractor.tool(name))
    ]
    if prompt_type == PromptType.SANITY_CHECK or result.report.determination is not False:
        opening = "Check these tool calls against the specs. Answer with the calls, corrected if they need it."
    else:
        opening = "These tool calls cannot run as they are. Answer with corrected calls."
    is_malformed = any(issue.code in ("wrong_form", "cut_off") for issue in result.issues)
    written = sequence if isinstance(sequence, str) and is_malformed else [c.model_dump() for c in calls]
    parts = [opening, _tagged("tool_call", written), _tagged("tool_specs", specs)]
    if known := memory_objects or memory:
        parts.append(_tagged("memory", dict(known)))
    if has_help and result.issues:
        parts.append("\n".join(["Issues:", *(f"- {issue.message}" for issue in result.issues)]))
    if has_help and result.doubts:  # a model would follow the repair, and only the user can say if it is right
        parts.append("\n".join(f"Ask the user: {doubt.message}" for doubt in result.doubts))
    if prompt_type == PromptType.WITH_SUGGESTIONS and result.changes and not result.doubts:
        parts.append("\n".join(f"- Possible fix: {change.message}" for change in result.changes))
    if prompt_type == PromptType.WITH_FIX and result.changes and result.is_sure:
        parts.append(_tagged("fix", [call.model_dump() for call in result.calls]))
        if result.asks:
            parts.append(f"Ask the user for: {', '.join(result.asks)}.")
    return "\n\n".join(parts)


def _calls_in(sequence: Any) -> list[Call]:
    try:
        return [each.call for each in read_output(sequence).calls]
    except CutOffError:
        return []


def _tagged(tag: str, value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str).replace("</", "<\\/")  # a value cannot close the tag
    return f"<{tag}>{text}</{tag}>"
