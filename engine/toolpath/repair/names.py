"""Repairs the names of tools and parameters."""

from typing import Any

import numpy as np
from rapidfuzz.distance import OSA

from toolpath.calls.call import Call
from toolpath.calls.references import whole_reference
from toolpath.calls.values import problems
from toolpath.repair.draft import Draft
from toolpath.repair.spelling import nearest_spelling, path_likeness, typo_distance
from toolpath_ingest.jsonschema.export import exported_names
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, READ_ACTIONS
from toolpath_ingest.text.words import first_sentence, terms, words

_SAME_TOOL = 0.6
_SAME_PARAMETER = 0.5


def rename_tool(draft: Draft, call: Call) -> None:
    """Only a clear winner is taken, and never one that does something else than the name says."""
    session, written = draft.session, call.name[:200]
    fuzzy = " ".join(f"{term}~1" if len(term) > 3 else term for term in terms(written)[:12])
    rows = session.reader.rows(
        "repair/similar_tools",
        vector=session.vectors([" ".join(words(written))])[0],
        lucene=f"headline_terms:({fuzzy or 'none'})",
        pairs=[written[at : at + 2].lower() for at in range(len(written) - 1)],
        baseline=session.state.baseline,
    )
    options = []
    for row in rows:
        tool = session.tools.parse(row["tool"])
        if not session.permits(tool) or not _does_the_same(written, tool):
            continue
        spellings = [tool.operation] if draft.by_operation else [tool.name, tool.operation]
        spelling = min(spellings, key=lambda name: OSA.distance(written, name))
        misfits = len(call.arguments.keys() - tool.parameters["properties"].keys())
        misfits += len(set(tool.parameters.get("required", ())) - call.arguments.keys())
        if (edits := typo_distance(written, spelling)) is not None:
            options.append((edits + misfits / 2 + min(OSA.distance(written, spelling), 4) / 10, spelling, tool))
        elif row["meaning"] >= _SAME_TOOL and not misfits and (call.arguments or tool.effect == "read"):
            options.append((10 - 2 * row["meaning"], spellings[0], tool))
    options.sort(key=lambda option: option[0])
    if options and (len(options) == 1 or options[1][0] - options[0][0] >= 0.09):
        _, call.name, draft.tools[options[0][1]] = options[0]
        draft.note("rename", call, f"Call {call.name} in place of {written}.")


def rename_parameters(draft: Draft, call: Call, tool: ToolSchema) -> None:
    """An unknown argument is renamed if it is clear what was meant, and else dropped."""
    properties = tool.parameters["properties"]
    exported = {safe: name for name, safe in exported_names(tool).items()}
    for name in [name for name in call.arguments if name not in properties]:
        unset = [each for each in properties if each not in call.arguments]
        meant = exported[name] if exported.get(name) in unset else nearest_spelling(name, unset)
        meant = meant or _by_meaning(draft, name, call.arguments[name], tool, unset)
        if meant:
            call.arguments = {meant if key == name else key: value for key, value in call.arguments.items()}
            draft.note("rename", call, f"Rename the parameter {name} to {meant}.")
        elif not tool.parameters.get("additionalProperties"):
            del call.arguments[name]
            draft.note("drop", call, f"Leave out the parameter {name}.")


def _by_meaning(draft: Draft, name: str, value: Any, tool: ToolSchema, unset: list[str]) -> str | None:
    """Such as `city` for a missing `location`."""
    properties = tool.parameters["properties"]
    missing = [
        each
        for each in unset
        if each in tool.parameters.get("required", ())
        and not any(p.is_error for p in problems(value, properties[each], ()))
    ]
    reference = whole_reference(value)
    spellings = [name, *([reference.contract_path] if reference else [])]
    by_words = [each for each in missing if any(path_likeness(spelling, each) >= 0.6 for spelling in spellings)]
    if len(by_words) == 1 or not missing:
        return by_words[0] if by_words else None
    texts = [
        text
        for each in missing
        for text in (" ".join(words(each)), first_sentence(properties[each].get("description", each), 60))
    ]
    asked, *offered = np.array(draft.session.vectors([" ".join(words(name[:100])), *texts]))
    baseline = draft.session.state.baseline
    scores = ((np.array(offered) @ asked).reshape(-1, 2).max(axis=1) - baseline) / (1 - baseline)
    is_clear = scores.max() >= _SAME_PARAMETER and np.sum(scores > scores.max() - 0.1) == 1
    return missing[int(scores.argmax())] if is_clear else None


def _does_the_same(written: str, tool: ToolSchema) -> bool:
    """`get_user` is one letter from `set_user`."""
    first = next(iter(words(written)), "")
    if first not in ACTION_OF or first in words(tool.name):
        return True
    if typo_distance(first, next(iter(words(tool.name)), "")) == 1 and words(tool.name)[0] not in ACTION_OF:
        return True
    action = tool.metadata.ai_metadata.action
    return action in READ_ACTIONS if ACTION_OF[first] in READ_ACTIONS else action == ACTION_OF[first]
