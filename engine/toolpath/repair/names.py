"""Repairs the names of tools and parameters. `toolpath_ingest.text` measures likeness, and this decides what to do."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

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
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.export import exported_names
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.likeness import nearest_names, spelling_likeness
from toolpath_ingest.text.names import extra_words, is_same_spelling, nearest_spelling, typo_distance
from toolpath_ingest.text.opposites import adds_polarity, are_opposed
from toolpath_ingest.text.verbs import ACTION_OF, READ_ACTIONS
from toolpath_ingest.text.words import nouns, terms, words

ToolLookup = Callable[[Collection[str]], Mapping[str, ToolSchema]]

_LONGEST_NAME = 200
_MOST_PREFIXES = 4
_PREFIX_END = re.compile(r"\.|::?|/|__|\s+")
# What chat templates and frameworks put in front of every tool.
_STOCK_PREFIXES = frozenset("functions function func fn tools tool default_api api call mcp self".split())


def normalize_tool_name(repair: Repair, call: Call, lookup: ToolLookup) -> None:
    """Strips quotes, escapes and prefixes from the call's name, and corrects its separators."""
    if tool := repair.tools.get(call.name):
        # A provider takes `math.gcd` only as `math_gcd`. The caller's own specs know it by the first name.
        if repair.by_operation and call.name != repair.spelling(tool) and not tool.metadata.openapi:
            _rename_tool(repair, call, repair.spelling(tool), tool)
    elif call.name != RESULT_CALL:
        known = lookup({name for _, name in _variants(call.name)})
        prefix, name = next((variant for variant in _variants(call.name) if variant[1] in known), ("", ""))
        if tool := known.get(name):
            written = _rename_tool(repair, call, repair.spelling(tool) if repair.by_operation else name, tool)
            # `staging.drop_table` may well be another tool than `drop_table`.
            if tool.effect != "read" and {*_PREFIX_END.split(prefix)} - {*_STOCK_PREFIXES, tool.source, ""}:
                repair.doubt(call, f"Does {written!r} mean {call.name}, which may write?")


def guess_tool_name(repair: GraphRepair, call: Call) -> None:
    """Renames the call to the best candidate, unless another is as good. A paraphrase or a write gets a doubt."""
    prefix, _, rest = (name := _unquoted(call.name)).partition(".")
    name = rest if prefix in _STOCK_PREFIXES and rest else name
    candidates = _similar_tools(repair.session, name)
    misspelt = _misspelt_tools(repair, call, name, [tool for tool, _ in candidates])
    meant = misspelt or [(repair.spelling(tool), tool) for tool in _paraphrased_tools(call, name, candidates)]
    if len(meant) != 1:
        return
    spelling, tool = meant[0]
    written = _rename_tool(repair, call, spelling, tool)
    if tool.effect != "read" and not is_same_spelling(written, spelling):
        repair.doubt(call, f"Does {written!r} mean {spelling}, which may write?")
    elif typo_distance(name, spelling) is None and nouns(name)[1:] != nouns(spelling)[1:]:
        repair.doubt(call, f"Does {written!r} mean {spelling}?")
    else:
        repair.doubt_unit(call, name, spelling)


def _rename_tool(repair: Repair, call: Call, name: str, tool: ToolSchema) -> str:
    """Renames the call, and returns its name as it was written."""
    written = call.name[:_LONGEST_NAME]
    if call.name not in repair.tools:
        repair.report("unknown_tool", call, f"There is no tool {written!r}.")
    call.name, repair.tools[name] = name, tool
    repair.log("rename", call, f"Call {name} in place of {written}.")
    return written


def _variants(written: str) -> Iterator[tuple[str, str]]:
    """Yields each possible prefix of a name, shortest first, with each spelling of the rest."""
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


def _similar_tools(session: Session, written: str) -> list[tuple[ToolSchema, float]]:
    """Returns a shortlist of tools whose action fits the name, each with its likeness in meaning."""
    fuzzy = " ".join(f"{term}~1" if len(term) > 3 else term for term in terms(written)[:12])
    rows = queries.similar_tools(
        session.reader,
        vector=session.vectors([" ".join(words(written))])[0],
        lucene=f"headline_terms:({fuzzy or 'none'})",
        pairs=[written[at : at + 2].lower() for at in range(len(written) - 1)],
        baseline=session.state.baseline,
        only=session.only,
    )
    tools = [(session.tools.parse(row["tool"]), row["meaning"]) for row in rows]
    return [(tool, meaning) for tool, meaning in tools if _has_same_action(written, tool)]


def _misspelt_tools(repair: Repair, call: Call, written: str, tools: list[ToolSchema]) -> list[tuple[str, ToolSchema]]:
    """Returns the spellings and tools that tie for fewest typos, then mismatched arguments, then edits of any kind."""
    by_cost: dict[tuple[int, int, int], list[tuple[str, ToolSchema]]] = {}
    for tool in tools:
        spelling = min((repair.spelling(tool), tool.operation), key=lambda name: OSA.distance(written, name))
        if (typos := typo_distance(written, spelling)) is not None:
            cost = typos, _mismatches(call, tool), OSA.distance(written, spelling)
            by_cost.setdefault(cost, []).append((spelling, tool))
    return by_cost[min(by_cost)] if by_cost else []


def _paraphrased_tools(call: Call, written: str, candidates: list[tuple[ToolSchema, float]]) -> list[ToolSchema]:
    """Returns the tools that tie for nearest in meaning, of those that take exactly the call's arguments."""
    fitting = [
        (tool, meaning)
        for tool, meaning in candidates
        if meaning >= weights.SAME_TOOL_LIKENESS
        and not _mismatches(call, tool)
        and (call.arguments or tool.effect == "read")  # an embedding puts `archive_user` beside `suspend_user`
        and not (are_opposed(written, tool.name) or adds_polarity(" ".join(words(written)[1:]), tool.name))
    ]
    best = max((meaning for _, meaning in fitting), default=0)
    return [tool for tool, meaning in fitting if best - meaning < weights.CLEAR_TOOL_LEAD]


def _mismatches(call: Call, tool: ToolSchema) -> int:
    """Returns the number of unknown and missing arguments."""
    given = call.arguments.keys()
    return len(given - tool.parameters["properties"].keys()) + len({*tool.parameters.get("required", ())} - given)


def _has_same_action(written: str, tool: ToolSchema) -> bool:
    """Returns whether the name's verb fits the tool, since `get_user` is one letter from `set_user`."""
    verb, action = next(iter(words(written)), ""), tool.metadata.ai_metadata.action
    if verb not in ACTION_OF or verb in words(tool.name):
        return True
    return action in READ_ACTIONS if ACTION_OF[verb] in READ_ACTIONS else action == ACTION_OF[verb]


def rename_parameters(repair: GraphRepair, call: Call, tool: ToolSchema) -> bool:
    """Returns whether every argument now has a parameter. Typos go first, so that no guess takes their parameter."""
    known = tool.parameters["properties"]
    exported = {safe: name for name, safe in exported_names(tool.parameters).items()}
    for name in [name for name in call.arguments if name not in known]:
        unset = [each for each in known if each not in call.arguments]
        if meant := exported[name] if exported.get(name) in unset else nearest_spelling(name, unset):
            _rename_parameter(repair, call, name, meant, is_sure=True)
    unknown = [name for name in [*call.arguments] if name not in known and not _guess_parameter(repair, call, name)]
    if tool.parameters.get("additionalProperties"):
        return True
    # An unknown argument may be a filter. Dropping it could widen an update or delete, so there it stays an error.
    may_drop = tool.effect == "read" or tool.metadata.ai_metadata.action not in ("update", "delete")
    for name in unknown:
        if may_drop and not isinstance(call.arguments[name], dict | list):
            value = call.arguments.pop(name)
            repair.log("drop", call, f"Leave out the parameter {name}, if the user agrees.")
            repair.doubt(call, f"{call.name} has no parameter {name}. Call it without {name}={shown(value)}?")
    return not unknown


def _rename_parameter(repair: GraphRepair, call: Call, name: str, meant: str, *, is_sure: bool) -> None:
    call.arguments = {meant if key == name else key: value for key, value in call.arguments.items()}
    repair.log("rename", call, f"Rename the parameter {name} to {meant}.")
    if is_sure:
        repair.doubt_unit(call, name, meant)
    else:
        repair.doubt(call, f"Does {name} mean {meant} in {call.name}?")


def _guess_parameter(repair: GraphRepair, call: Call, name: str) -> bool:
    """Returns whether it renamed the argument to a missing parameter: `id` to `order_id`, or `city` to `location`."""
    tool, value = repair.tools[call.name], call.arguments[name]
    unset = [each for each in tool.parameters.get("required", ()) if each not in call.arguments]
    missing = [each for each in unset if _could_take(tool, each, name, value)]
    if not missing:
        return False
    reference = whole_reference(value)
    for written in [name, leaf_of(reference.contract_path)] if reference else [name]:
        if len(alike := [each for each in missing if field_likeness(written, each)]) == 1:
            is_sure = is_same_field(written, alike[0], tool.name) and not changes_unit(written, alike[0])
            _rename_parameter(repair, call, name, alike[0], is_sure=is_sure and not adds_polarity(alike[0], name))
            return True
    descriptions = {each: tool.parameters["properties"].get(each, {}).get("description", "") for each in missing}
    (meant, best), *others = nearest_names(repair.session.embedder(), name[:100], missing, descriptions).items()
    if best < weights.LEAST_LIKENESS or any(best - score < weights.CLEAR_PARAMETER_LEAD for _, score in others):
        return False
    _rename_parameter(repair, call, name, meant, is_sure=False)
    return True


def _could_take(tool: ToolSchema, parameter: str, name: str, value: Any) -> bool:
    if are_opposed(name, parameter) or (adds_polarity(name, parameter) and not adds_polarity(parameter, name)):
        return False
    # `customer_id` is not `order_id`, however near their embeddings are.
    shares_a_word = not set(nouns(name)).isdisjoint(nouns(parameter))
    is_a_sibling = shares_a_word and extra_words(name, f"{parameter} {tool.name}") and extra_words(parameter, name)
    return not is_a_sibling and fits(value, tool.parameters["properties"].get(parameter, {}))


def field_likeness(written: str, name: str) -> float:
    """Returns the likeness in spelling, or 0 if it is too low. Unlike a suggestion, a repair may drop written words."""
    likeness = max(spelling_likeness(written, name), weights.DROPPED_WORD_SHARE * spelling_likeness(name, written))
    return likeness if likeness >= weights.LEAST_LIKENESS else 0


def is_same_field(written: str, name: str, context: str) -> bool:
    """Returns whether a like name surely means the same: it has the same head noun, and loses no word.

    `id` and `order_id` do, but not `order` and `order_total`. A word that the `context` has is not lost.
    """
    return {*nouns(name)[-1:]} <= {*nouns(written)} and not extra_words(written, f"{name} {context}")
