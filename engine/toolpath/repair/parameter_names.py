"""The parameter that an unknown argument was meant for."""

from typing import Any

import numpy as np

from toolpath.query.call import Call
from toolpath.query.references import whole_reference
from toolpath.query.signatures import shown
from toolpath.query.validation import fits
from toolpath.repair.likeness import path_likeness, telling_words
from toolpath.repair.state import GraphRepair
from toolpath.repair.units import changes_unit
from toolpath.session import Session
from toolpath.weights import repair as weights
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.export import exported_names
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.names import nearest_spelling
from toolpath_ingest.text.opposites import adds_a_sense, are_opposed
from toolpath_ingest.text.words import first_sentence, nouns, words


def rename_parameters(repair: GraphRepair, call: Call, tool: ToolSchema) -> bool:
    """Returns whether each argument now has a parameter. Slips come first, so that no guess takes the place of one."""
    known = tool.parameters["properties"]
    exported = {safe: name for name, safe in exported_names(tool.parameters).items()}
    for name in [name for name in call.arguments if name not in known]:
        unset = [each for each in known if each not in call.arguments]
        if meant := exported[name] if exported.get(name) in unset else nearest_spelling(name, unset):
            _rename(repair, call, name, meant, is_sure=True)
    strays = [name for name in [*call.arguments] if name not in known and not _rename_by_sense(repair, call, name)]
    misfits = [] if tool.parameters.get("additionalProperties") else strays
    # A misfit may be a filter. Where its loss could widen a change, it stays as an error.
    changes_what_exists = tool.effect != "read" and tool.metadata.ai_metadata.action in ("update", "delete")
    for name in misfits:
        if not changes_what_exists and not isinstance(call.arguments[name], dict | list):
            value = call.arguments.pop(name)
            repair.note("drop", call, f"Leave out the parameter {name}, if the user agrees.")
            repair.doubt(call, f"{call.name} has no parameter {name}. Call it without {name}={shown(value)}?")
    return not misfits


def _rename(repair: GraphRepair, call: Call, name: str, meant: str, *, is_sure: bool) -> None:
    call.arguments = {meant if key == name else key: value for key, value in call.arguments.items()}
    repair.note("rename", call, f"Rename the parameter {name} to {meant}.")
    if is_sure:
        repair.doubt_unit(call, name, meant)
    else:
        repair.doubt(call, f"Does {name} mean {meant} in {call.name}?")


def _rename_by_sense(repair: GraphRepair, call: Call, name: str) -> bool:
    """Returns whether it found a name, such as `order_id` for `id`, or `location` for `city`."""
    tool, value = repair.tools[call.name], call.arguments[name]
    unset = [each for each in tool.parameters.get("required", ()) if each not in call.arguments]
    missing = [each for each in unset if _could_take(tool, each, name, value)]
    reference = whole_reference(value)
    for spelling in [name, leaf_of(reference.contract_path)] if reference else [name]:
        alike = [each for each in missing if path_likeness(spelling, each) >= weights.SAME_START_LIKENESS]
        if len(alike) == 1:
            says_more = telling_words(spelling, f"{alike[0]} {tool.name}") or adds_a_sense(alike[0], name)
            _rename(repair, call, name, alike[0], is_sure=not says_more and not changes_unit(spelling, alike[0]))
            return True
    if meant := missing and _nearest_in_meaning(repair.session, name, tool, missing):
        _rename(repair, call, name, meant, is_sure=False)
    return bool(meant)


def _could_take(tool: ToolSchema, parameter: str, name: str, value: Any) -> bool:
    if are_opposed(name, parameter) or (adds_a_sense(name, parameter) and not adds_a_sense(parameter, name)):
        return False
    shares_a_word = not set(nouns(name)).isdisjoint(nouns(parameter))
    is_a_sibling = shares_a_word and telling_words(name, f"{parameter} {tool.name}") and telling_words(parameter, name)
    # `customer_id` is not `order_id`, however near their embeddings are.
    return not is_a_sibling and fits(value, tool.parameters["properties"].get(parameter, {}))


def _nearest_in_meaning(session: Session, name: str, tool: ToolSchema, missing: list[str]) -> str | None:
    texts = [" ".join(words(name[:100]))]
    for each in missing:
        description = tool.parameters["properties"].get(each, {}).get("description", each)
        texts += [" ".join(words(each)), first_sentence(description, 60)]
    asked, *offered = np.array(session.vectors(texts))
    cosines = (np.array(offered) @ asked).reshape(-1, 2).max(axis=1)
    scores = (cosines - session.state.baseline) / (1 - session.state.baseline)
    is_clear = np.sum(scores > scores.max() - weights.CLEAR_PARAMETER_LEAD) == 1
    return missing[int(scores.argmax())] if is_clear and scores.max() >= weights.SAME_PARAMETER_LIKENESS else None
