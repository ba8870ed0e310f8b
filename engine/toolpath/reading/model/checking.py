"""A model's reading, held against the prompt itself. What the model says of its own work is not enough."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from toolpath.planning.known import KnownValues
from toolpath.query.call import Call
from toolpath.query.finds import Find, finds_in, read_find
from toolpath.query.references import whole_reference
from toolpath.reading.gate import Account, changes_data, held_by, spaced
from toolpath.reading.rules import accounts, verbs
from toolpath.reading.rules.matching import ToolMatch
from toolpath.reading.rules.requests import Clause, hedges_in, requests_of, whole_request
from toolpath.search.intent import intent_of
from toolpath.search.mentions import NAMING
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import folded

_DENIALS = ("never", "no", "not", "don't", "dont", "do", "nobody", "if", "unless", "should", "how", "what", "why")
_TIME = re.compile(r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?|\b1\d{9}\b")


def checked_account(prompt: str, tool: ToolSchema, calls: list[Call], unread: list[str]) -> Account:
    """The account of one tool's calls. Where the rules cannot confirm an order, the user is asked."""
    requests, match = requests_of(prompt), ToolMatch(whole_request(prompt), tool, KnownValues(), {})
    finds = [read_find(each) for call in calls for _, each in finds_in(call.arguments, tool.parameters)]
    held = f"{held_by(calls)}{' '.join(_time_words(calls))} "
    asides = _lost_values(match, held)
    # A call for all of a kind, or one with only the values that the rules placed, honours nothing that they could not.
    is_for_all = any(find.is_several and find == Find(find.kind, take=find.take) for find in finds)
    literals = {each.path: values[0] for each, values in match.values.items() if values}
    if is_for_all or [call.arguments for call in calls] == [literals]:
        asides += accounts.account_of(match).unread
    orders = [each for each in requests if changes_data(tool) and _orders(each, tool, calls, len(requests) == 1)]
    spoken = [token for each in orders for token in (*each.body, *each.remarks)]
    made_up = _made_up(prompt, tool, calls, finds)
    doubts = [f"The request does not give {key!r}. Use it for {tool.name}?" for key in made_up]
    if not orders:
        doubts.append(f"The request may not be asking for {tool.name}, which writes. Run it?")
    elif hedges := [each for each in hedges_in(spoken) if f" {spaced(each)} " not in held and each not in NAMING]:
        doubts.append(f"The request says “{hedges[0]}”. Run {tool.name} all the same?")
    return Account(tool, bool(orders) or not all(map(_forbids_writing, requests)), unread, asides, (), doubts)


def _orders(request: Clause, tool: ToolSchema, calls: list[Call], is_alone: bool) -> bool:
    """A light verb, as in "give Ada the role", orders only a call that joins a person to a thing, or parts them."""
    match = ToolMatch(request, tool, KnownValues(), {})
    keys = [e for e in match.parameters if e.entity and any(e.path.partition(".")[0] in c.arguments for c in calls)]
    joins = len(keys) > 1 and any(each.is_person for each in keys)
    if joins and verbs.is_light_order(request, tool):
        return accounts.says_subject(match)
    if {"take", "from"} <= {token.word for token in request.tokens}:  # it does not ask to delete the thing itself
        return False
    # Among several requests, one's verb does not order a call for another's thing.
    is_own_verb = verbs.verb_fit(request, tool) == "same" and (is_alone or accounts.says_subject(match))
    return is_own_verb or (verbs.verb_fit(request, tool) != "near" and accounts.is_ordered(match))


def _forbids_writing(request: Clause) -> bool:
    """A question, a denial, a condition or a plain request to read."""
    is_no_order = request.is_question or any(each.word in _DENIALS for each in request.body[:1])
    return intent_of(request.text).reads or (request.verb is None and is_no_order)


def _lost_values(match: ToolMatch, held: str) -> list[str]:
    """The prompt's names and numbers that the calls do not hold, be it as a time or without the product's name."""

    def is_held(text: str) -> bool:
        words = spaced(text).split()
        rest = [word for word in words if word != match.tool.source.lower()] or words
        return any(f" {' '.join(form)} " in held for form in (words, rest))

    tokens = match.request.tokens + match.request.remarks
    return [each.text for each in tokens if each.is_value and not is_held(each.text)]


def _time_words(calls: list[Call]) -> Iterator[str]:
    """What a prompt may call each time in the calls, as in "Thursday 4pm" and "before Dec 8"."""
    for text in _TIME.findall(str([call.arguments for call in calls])):
        with suppress(ValueError):
            time = datetime.fromtimestamp(int(text), UTC) if text.isdecimal() else datetime.fromisoformat(text)
            hour = f"{time.hour % 12 or 12}{'pm' if time.hour >= 12 else 'am'}" * (":" in text)
            yield f"{time:%A %a %B} {time.day} {time:%b} {time.day} {hour} tomorrow before after until".lower()


def _made_up(prompt: str, tool: ToolSchema, calls: list[Call], finds: list[Find]) -> list[str | int]:
    keys = [each.name for each in tool.metadata.api_contract.consumes if each.is_key]
    written = [call.arguments.get(name) for call in calls for name in keys]
    written += [each.id for find in finds for each in find.all_finds()]
    plain = [each for each in written if isinstance(each, str | int) and not whole_reference(each) and each != "me"]
    return [each for each in plain if folded(each) not in folded(prompt)]
