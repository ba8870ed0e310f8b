"""Calls that a model wrote more than once."""

import json
from collections import Counter
from typing import Any

from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.references import references_in
from toolpath.repair.state import Repair


def settle_repeats(repair: Repair) -> None:
    """A repeated read is made once, unless a write comes between. Only a person knows if a write was meant twice."""
    firsts: dict[str, Call] = {}
    versions: Counter[str | None] = Counter()  # a label that is used again means something else from then on
    repeats: list[tuple[Call, Call]] = []
    for call in repair.calls:
        key = _identity(repair, call, versions)
        if key in firsts and call.name != RESULT_CALL:
            repeats.append((firsts[key], call))
            if call.label == firsts[key].label:
                continue
        elif not repair.only_reads(call):
            firsts = {other: first for other, first in firsts.items() if not repair.only_reads(first)}
        firsts.setdefault(key, call)
        versions[call.label] += 1
    echoes = []
    for first in {id(first): first for first, _ in repeats}.values():
        echoes += _settle(repair, first, [repeat for other, repeat in repeats if other is first])
    repair.remove(echoes)


def _identity(repair: Repair, call: Call, versions: Counter[str | None]) -> str:
    sources = [versions[reference.label] for reference in references_in(call.arguments)]
    return json.dumps([repair.tool_name(call), _in_order(call.arguments), sorted(sources)], default=id)


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _in_order(value[key]) for key in sorted(value, key=str)}
    return [_in_order(member) for member in value] if isinstance(value, list | tuple) else value


def _settle(repair: Repair, first: Call, repeats: list[Call]) -> list[Call]:
    """Returns the repeats that are to go."""
    fault = f"{first.name} is called {len(repeats) + 1} times with the same arguments."
    # A label of its own shows that the writer counted the call.
    echoes = [repeat for repeat in repeats if repeat.label == first.label]
    if repair.only_reads(first):
        if echoes:
            repair.report("repeated_call", first, fault, "note")
    else:
        repair.report("repeated_call", first, fault)
        echoes = echoes if len(echoes) == len(repeats) and _is_idle_between(repair, first, repeats) else []
        repair.doubt(first, f"{fault} It may write. Make {'it once' if echoes else 'each of these calls'}?")
    if echoes:
        repair.note("drop", first, f"Call {first.name} once.")
    return echoes


def _is_idle_between(repair: Repair, first: Call, repeats: list[Call]) -> bool:
    """Whether the repeats can go: no other write is between them, as in lock, unlock, lock, or all recur."""
    writes = [call for call in repair.calls if not repair.only_reads(call)]
    block = writes[: len(writes) // (len(repeats) + 1)]
    if writes == block * (len(repeats) + 1):
        return True
    between = repair.calls[repair.position(first) : repair.position(repeats[-1])]
    return all(repair.only_reads(call) or call == first for call in between)
