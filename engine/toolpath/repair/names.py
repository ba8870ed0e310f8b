"""The tool, parameter or field that a name means, where it is not written as the catalog has it."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA

from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.references import whole_reference
from toolpath.query.signatures import shown
from toolpath.query.validation import fits
from toolpath.repair.state import GraphRepair, Repair
from toolpath.repair.units import changes_unit
from toolpath.session import Session
from toolpath.weights import repair as weights
from toolpath_cypher.queries import repair as queries
from toolpath_ingest.inference.lexicon import GENERIC
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.export import exported_names
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.names import is_same_name, is_same_spelling, nearest_spelling, typo_distance
from toolpath_ingest.text.opposites import adds_a_sense, are_opposed
from toolpath_ingest.text.verbs import ACTION_OF, READ_ACTIONS
from toolpath_ingest.text.words import first_sentence, nouns, terms, words

Lookup = Callable[[Collection[str]], Mapping[str, ToolSchema]]

_LONGEST_NAME = 200
_MOST_PREFIXES = 4
_PLAIN_WORDS = frozenset("id name value text string str number code param parameter arg the".split())
_PREFIX_END = re.compile(r"\.|::?|/|__|\s+")
# What chat templates and frameworks put in front of every tool.
_PLAIN_PREFIXES = frozenset("functions function func fn tools tool default_api api call mcp self".split())


def unwrap_name(repair: Repair, call: Call, lookup: Lookup) -> None:
    """Take off quotes, escapes and prefixes, and put dots and underscores right. This needs no likeness."""
    if tool := repair.tools.get(call.name):
        # A provider takes `math.gcd` only as `math_gcd`. The caller's own specs know it by the first name.
        if repair.by_operation and call.name != repair.spelling(tool) and not tool.metadata.openapi:
            _rename(repair, call, repair.spelling(tool), tool)
    elif call.name != RESULT_CALL:
        known = lookup({name for _, name in _readings(call.name)})
        prefix, name = next((reading for reading in _readings(call.name) if reading[1] in known), ("", ""))
        if tool := known.get(name):
            written = _rename(repair, call, repair.spelling(tool) if repair.by_operation else name, tool)
            # `staging.drop_table` may well be another tool than `drop_table`.
            if tool.effect != "read" and {*_PREFIX_END.split(prefix)} - {*_PLAIN_PREFIXES, tool.source, ""}:
                repair.doubt(call, f"Does {written!r} mean {call.name}, which may write?")


def guess_name(repair: GraphRepair, call: Call) -> None:
    """Rename the call to the one tool that it clearly means, which does what its name says."""
    prefix, _, rest = (name := _unquoted(call.name)).partition(".")
    name = rest if prefix in _PLAIN_PREFIXES and rest else name
    options = sorted(_options(repair, call, name), key=lambda option: option[0])
    if not options or (len(options) > 1 and options[1][0] - options[0][0] < weights.CLEAR_TOOL_LEAD):
        return
    _, spelling, tool = options[0]
    written = _rename(repair, call, spelling, tool)
    if tool.effect != "read" and not is_same_spelling(written, spelling):
        repair.doubt(call, f"Does {written!r} mean {spelling}, which may write?")
    elif typo_distance(name, spelling) is None and nouns(name)[1:] != nouns(spelling)[1:]:
        repair.doubt(call, f"Does {written!r} mean {spelling}?")
    else:
        repair.doubt_unit(call, name, spelling)


def _rename(repair: Repair, call: Call, name: str, tool: ToolSchema) -> str:
    """Returns the name as it was written."""
    written = call.name[:_LONGEST_NAME]
    if call.name not in repair.tools:
        repair.report("unknown_tool", call, f"There is no tool {written!r}.")
    call.name, repair.tools[name] = name, tool
    repair.note("rename", call, f"Call {name} in place of {written}.")
    return written


def _readings(written: str) -> Iterator[tuple[str, str]]:
    """Each prefix that a name may have, shortest first, with a spelling of the rest."""
    name = _unquoted(written)
    starts = [0, *[end.end() for end in _PREFIX_END.finditer(name)][-_MOST_PREFIXES:]]
    for start in starts:
        rest = name[start:]
        joined = [re.sub(r"[.\s-]", "_", rest), rest.replace("_", "."), rest.replace("_", "-")]
        for spelling in (rest, *joined, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", rest).lower()):
            yield name[:start], spelling


def _unquoted(written: str) -> str:
    name = written[-_LONGEST_NAME:].replace("\\_", "_").strip("\"'`* \n")
    return re.sub(r"(\.call|:\d+|\(\))$", "", name)  # Llama's built-in tools, Kimi's call ids


def _options(repair: GraphRepair, call: Call, written: str) -> Iterator[tuple[float, str, ToolSchema]]:
    """Each tool that the name may mean, with its cost and the spelling to use."""
    session = repair.session
    fuzzy = " ".join(f"{term}~1" if len(term) > 3 else term for term in terms(written)[:12])
    rows = queries.similar_tools(
        session.reader,
        vector=session.vectors([" ".join(words(written))])[0],
        lucene=f"headline_terms:({fuzzy or 'none'})",
        pairs=[written[at : at + 2].lower() for at in range(len(written) - 1)],
        spelling_weight=weights.SPELLING_OVER_MEANING,
        baseline=session.state.baseline,
        only=session.only,
    )
    for row in rows:
        tool = session.tools.parse(row["tool"])
        if not _does_the_same(written, tool):
            continue
        own = repair.spelling(tool)
        spelling = min((own, tool.operation), key=lambda name: OSA.distance(written, name))
        misfits = len(call.arguments.keys() - tool.parameters["properties"].keys())
        misfits += len(set(tool.parameters.get("required", ())) - call.arguments.keys())
        if (slips := typo_distance(written, spelling)) is not None:
            raw_edits = min(OSA.distance(written, spelling), weights.MOST_RAW_EDITS)
            yield slips + weights.PER_MISFIT_COST * misfits + weights.PER_RAW_EDIT_COST * raw_edits, spelling, tool
        elif row["meaning"] >= weights.SAME_TOOL_LIKENESS and not misfits and _may_paraphrase(call, written, tool):
            yield weights.PARAPHRASE_COST - weights.PARAPHRASE_LIKENESS_WEIGHT * row["meaning"], own, tool


def _may_paraphrase(call: Call, written: str, tool: ToolSchema) -> bool:
    """An embedding puts `archive_user` beside `suspend_user`, so a write needs arguments that fit as well."""
    if are_opposed(written, tool.name) or (tool.effect != "read" and not call.arguments):
        return False
    return not adds_a_sense(" ".join(words(written)[1:]), tool.name)


def _does_the_same(written: str, tool: ToolSchema) -> bool:
    """Whether the name's verb is the tool's action: `get_user` is one letter from `set_user`."""
    verb, own_words = next(iter(words(written)), ""), words(tool.name)
    if verb not in ACTION_OF or verb in own_words:
        return True
    if own_words and own_words[0] not in ACTION_OF and typo_distance(verb, own_words[0]) == 1:
        return True
    action = tool.metadata.ai_metadata.action
    return action in READ_ACTIONS if ACTION_OF[verb] in READ_ACTIONS else action == ACTION_OF[verb]


def rename_parameters(repair: GraphRepair, call: Call, tool: ToolSchema) -> bool:
    """Returns whether each argument now has a parameter. Slips come first, so that no guess takes the place of one."""
    known = tool.parameters["properties"]
    exported = {safe: name for name, safe in exported_names(tool.parameters).items()}
    for name in [name for name in call.arguments if name not in known]:
        unset = [each for each in known if each not in call.arguments]
        if meant := exported[name] if exported.get(name) in unset else nearest_spelling(name, unset):
            _rename_parameter(repair, call, name, meant, is_sure=True)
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


def _rename_parameter(repair: GraphRepair, call: Call, name: str, meant: str, *, is_sure: bool) -> None:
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
            _rename_parameter(
                repair, call, name, alike[0], is_sure=not says_more and not changes_unit(spelling, alike[0])
            )
            return True
    if meant := missing and _nearest_in_meaning(repair.session, name, tool, missing):
        _rename_parameter(repair, call, name, meant, is_sure=False)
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


def path_likeness(written: str, actual: str) -> float:
    """How like two paths are, from 0 to 1. A model writes `ID`, `geo_id` or `data.geoId` for `geoId`."""
    parents, actual_parents = (path.replace("[]", "").split(".")[:-1] for path in (written, actual))
    share = weights.OTHER_PARENTS_SHARE - weights.PER_PARENT_LOSS * min(len(actual_parents), weights.MOST_PARENTS)
    return _name_likeness(leaf_of(written), leaf_of(actual)) * (1.0 if parents == actual_parents else share)


def is_generic(path: str) -> bool:
    """Whether it ends in a name such as `id`, which says nothing of whose it is."""
    return "_".join(nouns(leaf_of(path))) in GENERIC


def telling_words(name: str, beside: str) -> set[str]:
    """The words of a name that say something which `beside` does not. `city_name` has none beside `city`."""
    return set(nouns(name)) - set(nouns(beside)) - _PLAIN_WORDS


def _name_likeness(written: str, actual: str) -> float:
    first, second = nouns(written), nouns(actual)
    if is_same_name(written, actual):
        return 1.0
    if not first or not second or are_opposed(written, actual):
        return 0.0
    if second[-len(first) :] == first or first[-len(second) :] == second:
        return weights.SAME_ENDING_LIKENESS
    if len(actual) > weights.LONGEST_CODE_FIELD and typo_distance(written, actual) is not None:
        return weights.SLIP_LIKENESS
    return weights.SAME_START_LIKENESS * (first[: len(second)] == second)
