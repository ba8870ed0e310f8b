"""The gate: a write is planned only if the request asks for it, and no call drops a condition of its request."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from toolpath.query.call import Call
from toolpath.reading.account import Account
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.verbs import READ_ACTIONS
from toolpath_ingest.text.words import folded

_SHOWN = 200


@dataclass(frozen=True)
class Verdict:
    """An `ask` is confirmed before any call, and after a `refuse` nothing is planned."""

    kind: Literal["go", "ask", "refuse"]
    message: str = ""


def changes_data(tool: ToolSchema) -> bool:
    """A tool of unknown effect that looks like a read is planned as one, and then needs approval to run."""
    return tool.effect == "write" or (
        tool.effect == "unknown" and tool.metadata.ai_metadata.action not in (*READ_ACTIONS, "other")
    )


def judge(tool: ToolSchema, account: Account, steps: Sequence[Call], *, is_chosen: bool) -> Verdict:
    """`steps` are the plan that the account's calls became. With `is_chosen`, the caller named the tool."""
    lost, rewritten = _lost(account.values, steps), _lost(account.stated, steps)
    if not changes_data(tool):
        return _asking(tool, [*account.conditions, *lost, *rewritten], [])
    unread = [*account.unread, *lost]
    if not is_chosen and (refusal := _refusal(tool, account, unread)):
        return Verdict("refuse", refusal)
    return _asking(tool, [*unread, *rewritten, *account.remarks], account.doubts)


def _asking(tool: ToolSchema, unread: list[str], doubts: list[str]) -> Verdict:
    questions = [*doubts, f"{tool.name} has no place for {_quoted(unread)}. Run it without that?"] if unread else doubts
    return Verdict("ask", " ".join(questions)) if questions else Verdict("go")


def _refusal(tool: ToolSchema, account: Account, unread: list[str]) -> str | None:
    if not account.is_ordered:
        return f"The request does not plainly ask for {tool.name}, which writes."
    if account.hedge:
        return f"{tool.name} writes, and {_quoted([account.hedge])} may take the request back or put it off."
    if unread:
        return f"{tool.name} writes, and has no place for {_quoted(unread)}."
    return None


def _lost(values: list[str], steps: Sequence[Call]) -> list[str]:
    """The request's values that no step holds, whatever the reader says that it did with them."""
    written = json.dumps([step.arguments for step in steps], ensure_ascii=False, default=str)
    held = f" {_spaced(written)} "
    return [value for value in values if f" {_spaced(value)} " not in held]


def _spaced(text: str) -> str:
    """Its letters and digits alone, since a value is escaped once or more on its way into a reference."""
    plain = re.sub(r"\\+u0024|\\+[nt]", " ", re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)\.0+\b", "", text))
    return " ".join(re.findall(r"[^\W_]+", folded(plain)))


def _quoted(phrases: Sequence[str]) -> str:
    return " and ".join(f"“{phrase[:_SHOWN]}”" for phrase in dict.fromkeys(phrases))
