"""A model's reading, held against the prompt itself. What the model says of its own work is not enough."""

from collections.abc import Sequence

from toolpath.query.call import Call
from toolpath.query.finds import Find, finds_in, read_find
from toolpath.query.references import whole_reference
from toolpath.reading.account import Account
from toolpath.reading.rules.reader import read
from toolpath.reading.rules.requests import Request, requests_of, whole_request
from toolpath.reading.rules.verbs import performs_action
from toolpath.search.intent import intent_of
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import folded

_DENIALS = ("never", "no", "not", "don't", "dont", "do", "nobody", "if", "unless", "should", "how", "what", "why")


def account_of(prompt: str, tool: ToolSchema, calls: Sequence[Call], unread: list[str]) -> Account:
    """`calls` are those of this tool. Where the rules cannot confirm an order, the user is asked."""
    requests = requests_of(prompt)
    by_rules = read(whole_request(prompt), tool, {})
    orders = [each for each in requests if performs_action(each, tool) or read(each, tool, {}).is_ordered]
    doubts = [f"The request does not give {key!r}. Use it for {tool.name}?" for key in _made_up(prompt, tool, calls)]
    if not orders:
        doubts.append(f"The request may not be asking for {tool.name}, which writes. Run it?")
    elif hedge := next(filter(None, (each.hedge for each in orders)), None):
        doubts.append(f"The request says “{hedge}”. Run {tool.name} all the same?")
    needs_every_word = _needs_every_word(tool, calls, by_rules)
    return Account(
        calls=[*calls],
        is_ordered=bool(orders) or not all(map(_forbids_writing, requests)),
        unread=unread,
        unread_values=unread,
        stated=[*by_rules.values, *by_rules.unread_values],
        conditions=[*unread, *(by_rules.conditions if needs_every_word else [])],
        remarks=by_rules.unread if needs_every_word else [],
        doubts=doubts,
    )


def _forbids_writing(request: Request) -> bool:
    """A question, a denial, a condition or a plain request to read."""
    if request.verb is not None:
        return intent_of(request.text).reads
    opening = request.tokens[len(request.opening) :][:1]
    return request.is_question or any(each.word in _DENIALS for each in opening) or intent_of(request.text).reads


def _needs_every_word(tool: ToolSchema, calls: Sequence[Call], by_rules: Account) -> bool:
    """A call for all of a kind, or the very call that the rules wrote, has honoured nothing that they could not."""
    finds = [read_find(each) for call in calls for _, each in finds_in(call.arguments, tool.parameters)]
    is_for_all = any(find.is_several and find == Find(find.kind, take=find.take) for find in finds)
    return is_for_all or [call.arguments for call in calls] == [call.arguments for call in by_rules.calls]


def _made_up(prompt: str, tool: ToolSchema, calls: Sequence[Call]) -> list[str | int]:
    keys = [each.name for each in tool.metadata.api_contract.consumes if each.is_key]
    written = [call.arguments.get(name) for call in calls for name in keys]
    written += [
        find.id
        for call in calls
        for _, each in finds_in(call.arguments, tool.parameters)
        for find in read_find(each).all_finds()
    ]
    plain = [each for each in written if isinstance(each, str | int) and not whole_reference(each) and each != "me"]
    return [each for each in plain if folded(each) not in folded(prompt)]
