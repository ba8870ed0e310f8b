"""Calls that a model wrote more than once."""

import json
from collections import Counter
from typing import Any

from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.references import references_in
from toolpath.repair.draft import Draft


def settle_repeats(draft: Draft) -> None:
    """A repeated read is made once, unless a write comes between. Only a person knows if a write was meant twice."""
    firsts: dict[str, Call] = {}
    versions: Counter[str | None] = Counter()  # a label that is used again means something else from then on
    repeats: list[tuple[Call, Call]] = []
    for call in draft.calls:
        key = _identity(draft, call, versions)
        if key in firsts and call.name != RESULT_CALL:
            repeats.append((firsts[key], call))
            if call.label == firsts[key].label:
                continue
        elif not draft.only_reads(call):
            firsts = {other: first for other, first in firsts.items() if not draft.only_reads(first)}
        firsts.setdefault(key, call)
        versions[call.label] += 1
    echoes = []
    for first in {id(first): first for first, _ in repeats}.values():
        echoes += _settle(draft, first, [repeat for other, repeat in repeats if other is first])
    draft.remove(echoes)


def _identity(draft: Draft, call: Call, versions: Counter[str | None]) -> str:
    name = draft.tools[call.name].name if call.name in draft.tools else call.name
    sources = [versions[reference.label] for reference in references_in(call.arguments)]
    return json.dumps([name, _in_order(call.arguments), sorted(sources)], default=id)


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _in_order(value[key]) for key in sorted(value, key=str)}
    return [_in_order(member) for member in value] if isinstance(value, list | tuple) else value


def _settle(draft: Draft, first: Call, repeats: list[Call]) -> list[Call]:
    """Returns the repeats that are to go."""
    fault = f"{first.name} is called {len(repeats) + 1} times with the same arguments."
    # A label of its own shows that the writer counted the call.
    echoes = [repeat for repeat in repeats if repeat.label == first.label]
    if draft.only_reads(first):
        if echoes:
            draft.report("repeated_call", first, fault, "note")
    else:
        draft.report("repeated_call", first, fault)
        echoes = echoes if len(echoes) == len(repeats) and _is_idle_between(draft, first, repeats) else []
        draft.doubt(first, f"{fault} It may write. Make {'it once' if echoes else 'each of these calls'}?")
    if echoes:
        draft.note("drop", first, f"Call {first.name} once.")
    return echoes


def _is_idle_between(draft: Draft, first: Call, repeats: list[Call]) -> bool:
    """Not so in lock, unlock, lock: without the last, it would end unlocked. A block that recurs whole is idle."""
    writes = [call for call in draft.calls if not draft.only_reads(call)]
    block = writes[: len(writes) // (len(repeats) + 1)]
    if writes == block * (len(repeats) + 1):
        return True
    between = draft.calls[draft.position(first) : draft.position(repeats[-1])]
    return all(draft.only_reads(call) or call == first for call in between)
