"""The parameter that an unknown argument was meant for."""

from typing import Any

import numpy as np

from toolpath.planning.roles import telling_words
from toolpath.query.call import Call
from toolpath.query.references import whole_reference
from toolpath.query.signatures import shown
from toolpath.query.values import fits
from toolpath.repair.draft import Context, Draft
from toolpath.repair.spelling import path_likeness
from toolpath.session import Session
from toolpath.weights import repair as weights
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.export import exported_names
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.names import nearest_spelling
from toolpath_ingest.text.opposites import adds_a_sense, are_opposed
from toolpath_ingest.text.words import first_sentence, nouns, words


def rename_parameters(draft: Draft, context: Context, call: Call, tool: ToolSchema) -> None:
    """Slips come first, so that no guess takes the place of one."""
    exported = {safe: name for name, safe in exported_names(tool.parameters).items()}
    for name in _unknown(call, tool):
        unset = _unset(call, tool)
        if meant := exported[name] if exported.get(name) in unset else nearest_spelling(name, unset):
            _rename(draft, call, name, meant)
            draft.doubt_unit(call, name, meant)
    for name in _unknown(call, tool):
        if not _rename_by_sense(draft, context.session, call, name) and not tool.parameters.get("additionalProperties"):
            _set_aside(draft, call, name)


def _unknown(call: Call, tool: ToolSchema) -> list[str]:
    return [name for name in call.arguments if name not in tool.parameters["properties"]]


def _unset(call: Call, tool: ToolSchema) -> list[str]:
    return [name for name in tool.parameters["properties"] if name not in call.arguments]


def _rename(draft: Draft, call: Call, name: str, meant: str) -> None:
    call.arguments = {meant if key == name else key: value for key, value in call.arguments.items()}
    draft.note("rename", call, f"Rename the parameter {name} to {meant}.")


def _rename_by_sense(draft: Draft, session: Session, call: Call, name: str) -> bool:
    """Such as `id` for a missing `order_id`, or `city` for a missing `location`."""
    tool, value = draft.tools[call.name], call.arguments[name]
    missing = [each for each in _unset(call, tool) if _could_take(tool, each, name, value)]
    reference = whole_reference(value)
    spellings = [name, leaf_of(reference.contract_path)] if reference else [name]
    for spelling in spellings:
        alike = [each for each in missing if path_likeness(spelling, each) >= weights.SAME_WORDS_LIKENESS]
        if len(alike) == 1:
            _rename(draft, call, name, alike[0])
            if telling_words(spelling, f"{alike[0]} {tool.name}") or adds_a_sense(alike[0], name):
                draft.doubt(call, f"Does {name} mean {alike[0]} in {call.name}?")
            else:
                draft.doubt_unit(call, spelling, alike[0])
            return True
    if meant := _nearest_in_meaning(session, name, tool, missing):
        _rename(draft, call, name, meant)
        draft.doubt(call, f"Does {name} mean {meant} in {call.name}?")
    return meant is not None


def _could_take(tool: ToolSchema, parameter: str, name: str, value: Any) -> bool:
    if parameter not in tool.parameters.get("required", ()) or are_opposed(name, parameter):
        return False
    if adds_a_sense(name, parameter) and not adds_a_sense(parameter, name):
        return False
    shares_a_word = not set(nouns(name)).isdisjoint(nouns(parameter))
    is_a_sibling = shares_a_word and telling_words(name, f"{parameter} {tool.name}") and telling_words(parameter, name)
    # `customer_id` is not `order_id`, however near their embeddings are.
    return not is_a_sibling and fits(value, tool.parameters["properties"][parameter])


def _nearest_in_meaning(session: Session, name: str, tool: ToolSchema, missing: list[str]) -> str | None:
    if not missing:
        return None
    texts = [" ".join(words(name[:100]))]
    for each in missing:
        description = tool.parameters["properties"][each].get("description", each)
        texts += [" ".join(words(each)), first_sentence(description, 60)]
    asked, *offered = np.array(session.vectors(texts))
    cosines = (np.array(offered) @ asked).reshape(-1, 2).max(axis=1)
    scores = (cosines - session.state.baseline) / (1 - session.state.baseline)
    is_clear = np.sum(scores > scores.max() - weights.CLEAR_PARAMETER_LEAD) == 1
    return missing[int(scores.argmax())] if is_clear and scores.max() >= weights.SAME_PARAMETER_LIKENESS else None


def _set_aside(draft: Draft, call: Call, name: str) -> None:
    """An argument that fits nowhere may be a filter. Where its loss could widen a change, it stays as an error."""
    draft.misfits.append(call)
    tool, value = draft.tools[call.name], call.arguments[name]
    changes_what_exists = tool.effect != "read" and tool.metadata.ai_metadata.action in ("update", "delete")
    if changes_what_exists or isinstance(value, dict | list):
        return
    del call.arguments[name]
    draft.note("drop", call, f"Leave out the parameter {name}, if the user agrees.")
    draft.doubt(call, f"{call.name} has no parameter {name}. Call it without {name}={shown(value)}?")
