"""Whether a request asks for what a tool does. This keeps unasked writes out of selections and plans."""

from toolpath.reading.clauses import Clause
from toolpath.reading.hints import identifiers_in
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.verbs import READ_ACTIONS, leading_verb
from toolpath_ingest.text.words import stem, terms, words

_CALLING = frozenset(("use", "call", "run", "invoke", "execute"))
_STOPPING = frozenset(("cancel", "terminate", "kill"))  # they count as deleting, yet "stop" asks for them
_GENERAL_UPDATES = "update edit modify change set patch put replace mark fix".split()


def may_act(clause: Clause, tool: ToolSchema) -> bool:
    """Whether a tool that writes is what the clause asks for. A question never asks for one."""
    action = tool.metadata.ai_metadata.action
    if tool.effect != "write":
        return True
    starts_with_its_word = bool(clause.opening) and stem(clause.opening[0]) in terms(f"{tool.name} {tool.summary}")
    if action == "delete":
        return clause.action == "delete" or (starts_with_its_word and clause.action not in (*READ_ACTIONS, "create"))
    own_verb = leading_verb(words(tool.summary or tool.name))
    if action == clause.action == "update" and own_verb not in (*_GENERAL_UPDATES, None) and not starts_with_its_word:
        return clause.verb in _GENERAL_UPDATES  # "reopen" never asks for a tool that locks
    return clause.asks_to_write or (starts_with_its_word and clause.action is None)


def is_called_by_name(clause: Clause, tool: ToolSchema) -> bool:
    """As in "deleteProduct" and "use deleteProduct", but not in "what does deleteProduct do?"."""
    is_alone = clause.text in (tool.name, tool.operation, f"{tool.source}/{tool.operation}")
    return is_alone or (tool.name in identifiers_in(clause.text) and not _CALLING.isdisjoint(clause.opening[:1]))


def conflicts(clause: Clause, tool: ToolSchema) -> bool:
    """Whether the clause plainly asks for another kind of action than the tool's."""
    action = tool.metadata.ai_metadata.action
    if clause.action is None or tool.effect == "unknown":
        return action == "delete" and not may_act(clause, tool)
    if clause.verb == "stop" and not _STOPPING.isdisjoint(words(f"{tool.name} {tool.summary}")):
        return False
    if tool.effect == "write" and action != "delete" and clause.asks_to_write and _ends_in(tool, clause.verb):
        return False
    if clause.verb in (*words(tool.name)[:1], leading_verb(words(tool.summary or tool.description[:60]))):
        return False
    return (tool.effect == "write") != clause.asks_to_write or (action == "delete") != (clause.action == "delete")


def _ends_in(tool: ToolSchema, verb: str | None) -> bool:
    """As `POST /invoices/{id}/void` does in "void"."""
    return words(tool.operation)[-1:] == [verb]
