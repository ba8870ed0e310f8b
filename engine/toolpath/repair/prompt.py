"""Reads a missing argument from the user's prompt: from the call's own clause, among the values that no call uses."""

import re
from collections.abc import Iterator, Set
from typing import Any

from toolpath.query.call import Call
from toolpath.query.references import references_in
from toolpath.query.validation import fits
from toolpath.repair.state import GraphRepair
from toolpath.search.tokens import NAMING, Token, number_in, values_in
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.text.words import STOP_WORDS, first_sentence, has_negation, nouns, terms, words

_FORMATS = {"email": ("email", "mail"), "url": ("url", "uri", "link"), "date": ("date", "time", "day")}
_AFTER_A_LABEL = frozenset("the a an is as number no id with my our".split()).union(NAMING)
_LONGEST_QUANTITY = 5  # digits; a longer number may be a code, and so a text


def clause_for(repair: GraphRepair, call: Call) -> str:
    """Returns the clause that shares most words with the call, or "" without a prompt."""
    tool, clauses = repair.tools[call.name], repair.task.clauses
    own = set(terms(f"{tool.operation} {first_sentence(tool.description)}"))
    expected = repair.position(call) / max(1, len(repair.calls) - 1)

    def fit(at: int) -> float:
        return len(own & {*terms(clauses[at])}) - abs(at / max(1, len(clauses) - 1) - expected)  # position breaks ties

    return clauses[max(range(len(clauses)), key=fit)] if clauses else ""


def unused_values(repair: GraphRepair, call: Call, wanted: Input, clause: str) -> list[Token]:
    """Returns the clause's values that have the input's type and that the call does not use."""
    wants_number = wanted.type in ("integer", "number")

    def could_fit(value: Token) -> bool:
        if value.kind == "number":
            return wants_number or len(value.text) > _LONGEST_QUANTITY
        return not wants_number and value.kind != "ordinal"

    return list(filter(could_fit, _unused(clause, repair.tools[call.name], [call])))


def stated_value(repair: GraphRepair, call: Call, wanted: Input, clause: str) -> Any:
    """Returns the one literal that the clause gives for an input, or None. A bare name fills only a search text."""
    tool, unused = repair.tools[call.name], unused_values(repair, call, wanted, clause)
    if not clause or wanted.role == "auth":
        return None
    schema, is_number = tool.parameters["properties"][wanted.name], wanted.type in ("integer", "number")
    name = set(terms(wanted.name)) - {"id", "number"}
    values: list[Any] = [each for each in schema.get("enum", ()) if _states_choice(each, clause, tool)]
    if "enum" not in schema:
        # The name stands beside its value: "order 12", "3 guests".
        found = [each for each in unused if name and name <= {*_before(clause, each), *_after(clause, each)}]
        if wanted.is_key:  # no lookup follows, so a name is no key
            found = [each for each in found if each.kind == "number"]
        elif wanted.required and not found:
            found = [each for each in unused if _has_format(clause, each, wanted, schema)]
            found = found[:1] if format_of(wanted.name, schema) == "date" else found  # a period's start comes first
        values = [number_in(each.text) if is_number else each.text for each in found]
    if not values and wanted.is_query and "text" not in nouns(wanted.name):
        values = [unused_name(repair, tool)]
    return values[0] if len(values) == 1 and fits(values[0], schema) else None


def _has_format(clause: str, value: Token, wanted: Input, schema: Json) -> bool:
    """Returns whether it is the date, address or URL that the input takes, or a number in the input's unit."""
    if value.kind == "number":
        return not set(terms(schema.get("description", ""))).isdisjoint(_after(clause, value))
    return value.kind == format_of(wanted.name, schema)


def format_of(name: str, schema: Json) -> str | None:
    """Returns the kind of token that a text parameter takes, going by its name, format and description."""
    hints = {*nouns(name), *nouns(schema.get("format", ""))}
    if re.search(r"\bdate\b|yyyy", schema.get("description", "")[:60], re.IGNORECASE):
        hints.add("date")
    return next((kind for kind, names in _FORMATS.items() if hints.intersection(names)), None)


def _states_choice(choice: Any, clause: str, tool: ToolSchema) -> bool:
    """Returns whether the clause has an enum value and no negation. The words of the tool's name do not count."""
    own = set(terms(str(choice))) - set(terms(tool.name))
    return bool(own) and own <= set(terms(clause)) and not has_negation(clause)


def unused_name(repair: GraphRepair, tool: ToolSchema, other_nouns: Set[str] = frozenset()) -> str | None:
    """Returns the prompt's one name or address that no call uses, and that follows none of `other_nouns`."""
    prompt = repair.task.query
    spare = [each for each in _unused(prompt, tool, repair.calls) if other_nouns.isdisjoint(_before(prompt, each)[-1:])]
    names = {each.text for each in spare if each.kind in ("name", "quoted")}
    names = names or {each.text for each in spare if each.kind == "email"}
    return names.pop() if len(names) == 1 else None


def _unused(text: str, tool: ToolSchema, calls: list[Call]) -> list[Token]:
    """Returns the values that no call uses. A word of the tool itself, such as GitHub or COVID-19, is no value."""
    own = set(terms(f"{tool.source} {tool.operation} {first_sentence(tool.description)}"))
    given = [each.lower() for call in calls for each in _literals(call.arguments)]

    def is_unused(value: Token) -> bool:
        if value.kind == "number":
            number = number_in(value.text)
            return not any(form in given for form in (str(number), f"{number}.0", str(number / 100)))
        is_own = value.kind in ("name", "code") and own.issuperset(terms(value.text))
        return not is_own and not any(value.text.lower() in each for each in given)

    return list(filter(is_unused, values_in(text)))


def _before(text: str, value: Token) -> list[str]:
    """Returns the terms of the two words before a value that may be its label: "order" in "order with id 12"."""
    lead = words(re.split(r"[,.;?!\"”]\s", text[max(0, value.start - 60) : value.start])[-1])
    while lead and lead[-1] in _AFTER_A_LABEL:
        lead.pop()
    return [] if lead and lead[-1] in STOP_WORDS else terms(" ".join(lead[-2:]))


def _after(text: str, value: Token) -> list[str]:
    return terms("".join(re.findall(r"^ (\w+)", text[value.end : value.end + 60])))


def _literals(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _literals(member)
    elif not any(references_in(value)):
        yield str(value)
