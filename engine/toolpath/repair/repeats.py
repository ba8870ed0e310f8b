"""Handles calls that a model wrote more than once."""

import json
from collections import Counter
from typing import Any

from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.references import references_in
from toolpath.repair.state import Repair


def handle_repeats(repair: Repair) -> None:
    """Drops a repeated read, unless a write comes between. A repeated write gets a doubt."""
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
    dropped = []
    for first in {id(first): first for first, _ in repeats}.values():
        dropped += _to_drop(repair, first, [repeat for other, repeat in repeats if other is first])
    repair.calls = [call for call in repair.calls if not any(call is each for each in dropped)]


def _identity(repair: Repair, call: Call, versions: Counter[str | None]) -> str:
    sources = [versions[reference.label] for reference in references_in(call.arguments)]
    return json.dumps([repair.tool_name(call), _with_sorted_keys(call.arguments), sorted(sources)], default=id)


def _with_sorted_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _with_sorted_keys(value[key]) for key in sorted(value, key=str)}
    return [_with_sorted_keys(member) for member in value] if isinstance(value, list | tuple) else value


def _to_drop(repair: Repair, first: Call, repeats: list[Call]) -> list[Call]:
    """Reports the repeats of one call, and returns those to drop."""
    fault = f"{first.name} is called {len(repeats) + 1} times with the same arguments."
    # A repeat with a label of its own was probably meant.
    dropped = [repeat for repeat in repeats if repeat.label == first.label]
    if repair.only_reads(first):
        if dropped:
            repair.report("repeated_call", first, fault, "note")
    else:
        repair.report("repeated_call", first, fault)
        dropped = dropped if len(dropped) == len(repeats) and _is_redundant(repair, first, repeats) else []
        repair.doubt(first, f"{fault} It may write. Make {'it once' if dropped else 'each of these calls'}?")
    if dropped:
        repair.log("drop", first, f"Call {first.name} once.")
    return dropped


def _is_redundant(repair: Repair, first: Call, repeats: list[Call]) -> bool:
    """Returns whether all writes repeat as a block, or no other write comes between, as in lock, unlock, lock."""
    writes = [call for call in repair.calls if not repair.only_reads(call)]
    block = writes[: len(writes) // (len(repeats) + 1)]
    if writes == block * (len(repeats) + 1):
        return True
    between = repair.calls[repair.position(first) : repair.position(repeats[-1])]
    return all(repair.only_reads(call) or call == first for call in between)
