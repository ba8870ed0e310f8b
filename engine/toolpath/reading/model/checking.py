"""Audits a model's calls against the prompt by the rules, since the model's own report is not enough."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from toolpath.planning.known import KnownValues
from toolpath.query.call import Call
from toolpath.query.finds import Find, finds_in, read_find
from toolpath.query.references import whole_reference
from toolpath.reading.gate import Audit, argument_words, bare_words, changes_data
from toolpath.reading.rules import audit, verbs
from toolpath.reading.rules.matching import match_tool
from toolpath.reading.rules.state import ToolMatch
from toolpath.search.clauses import Clause, requests_of, whole_request
from toolpath.search.intent import intent_of
from toolpath.search.tokens import NAMING
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import folded

_DENIALS = ("never", "no", "not", "don't", "dont", "do", "nobody", "if", "unless", "should", "how", "what", "why")
_TIME = re.compile(r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?|\b1\d{9}\b")


def audit_calls(prompt: str, tool: ToolSchema, calls: list[Call], unread: list[str]) -> Audit:
    """Returns the audit of one tool's calls. If the rules cannot confirm a write, the user is asked."""
    requests, match = requests_of(prompt), match_tool(whole_request(prompt), tool, KnownValues(), {})
    finds = [read_find(each) for call in calls for _, each in finds_in(call.arguments, tool.parameters)]
    held = f"{argument_words(calls)}{' '.join(_time_words(calls))} "
    minor = _lost_values(match, held)
    # A call with no condition, or with just the rules' own arguments, drops every word that the rules leave unused.
    is_for_all = any(find.is_several and find == Find(find.kind, take=find.take) for find in finds)
    literals = {each.path: values[0] for each, values in match.arguments.items() if values}
    if is_for_all or [call.arguments for call in calls] == [literals]:
        minor += audit.audit_of(match).unused
    commands = [each for each in requests if changes_data(tool) and _asks_for(each, tool, calls, len(requests) == 1)]
    tokens = [token for each in commands for token in (*each.body, *each.remarks)]
    invented = _invented_keys(prompt, tool, calls, finds)
    doubts = [f"The request does not give {key!r}. Use it for {tool.name}?" for key in invented]
    if not commands:
        doubts.append(f"The request may not be asking for {tool.name}, which writes. Run it?")
    elif hedges := [each for each in audit.hedges_in(tokens) if bare_words(each) not in held and each not in NAMING]:
        doubts.append(f"The request says “{hedges[0]}”. Run {tool.name} all the same?")
    return Audit(tool, bool(commands) or not all(map(_forbids_writing, requests)), unread, minor, (), doubts)


def _asks_for(request: Clause, tool: ToolSchema, calls: list[Call], is_alone: bool) -> bool:
    """Returns whether the request asks for the calls. A light verb ("give Ada the role") fits only a membership."""
    match = match_tool(request, tool, KnownValues(), {})
    keys = [e for e in match.parameters if e.entity and any(e.path.partition(".")[0] in c.arguments for c in calls)]
    joins = len(keys) > 1 and any(each.is_person for each in keys)
    if joins and verbs.fits_light_verb(request, tool):
        return audit.names_subject(match)
    if {"take", "from"} <= {token.word for token in request.tokens}:  # it does not ask to delete the thing itself
        return False
    # Among several requests, one's verb does not count for another's entity.
    is_own_verb = verbs.verb_fit(request, tool) == "same" and (is_alone or audit.names_subject(match))
    return is_own_verb or (verbs.verb_fit(request, tool) != "near" and audit.is_requested(match))


def _forbids_writing(request: Clause) -> bool:
    """Returns whether it is a question, a negation, a condition or a plain request to read."""
    is_no_command = request.is_question or any(each.word in _DENIALS for each in request.body[:1])
    return intent_of(request.text).reads or (request.verb is None and is_no_command)


def _lost_values(match: ToolMatch, held: str) -> list[str]:
    """Returns the prompt's names and numbers that the calls do not hold, with or without the source's name."""

    def is_held(text: str) -> bool:
        words = bare_words(text).split()
        rest = [word for word in words if word != match.tool.source.lower()] or words
        return any(f" {' '.join(form)} " in held for form in (words, rest))

    return [each.text for each in match.request.all_tokens if each.is_value and not is_held(each.text)]


def _time_words(calls: list[Call]) -> Iterator[str]:
    """Yields the words that a prompt may have for each time in the calls: "Thursday 4pm", "before Dec 8"."""
    for text in _TIME.findall(str([call.arguments for call in calls])):
        with suppress(ValueError):
            time = datetime.fromtimestamp(int(text), UTC) if text.isdecimal() else datetime.fromisoformat(text)
            hour = f"{time.hour % 12 or 12}{'pm' if time.hour >= 12 else 'am'}" * (":" in text)
            yield f"{time:%A %a %B} {time.day} {time:%b} {time.day} {hour} tomorrow before after until".lower()


def _invented_keys(prompt: str, tool: ToolSchema, calls: list[Call], finds: list[Find]) -> list[str | int]:
    keys = [each.name for each in tool.metadata.api_contract.consumes if each.is_key]
    written = [call.arguments.get(name) for call in calls for name in keys]
    written += [each.id for find in finds for each in find.all_finds()]
    plain = [each for each in written if isinstance(each, str | int) and not whole_reference(each) and each != "me"]
    return [each for each in plain if folded(each) not in folded(prompt)]
