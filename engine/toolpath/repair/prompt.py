"""The user's prompt beside the calls: which clause asks for a call, and which of its values no call holds."""

import re
from collections.abc import Iterator, Set
from typing import Any

from toolpath.query.call import Call
from toolpath.query.references import references_in
from toolpath.query.validation import fits
from toolpath.repair.state import GraphRepair
from toolpath.search.clauses import clauses_of
from toolpath.search.mentions import Mention, mentions_in
from toolpath.weights import repair as weights
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.text.words import first_sentence, nouns, terms

_FORMATS = {"email": ("email", "mail"), "url": ("url", "uri", "link"), "date": ("date", "time", "day")}
_DENIAL = re.compile(r"\b(no|not|non|without|never|except)\b|n['’]t\b", re.IGNORECASE)
_LONGEST_QUANTITY = 5  # digits; a longer number may be a code, and so a text


def clause_for(repair: GraphRepair, call: Call) -> str:
    """The clause that shares most words with the call. Empty without a prompt."""
    tool, clauses = repair.tools[call.name], clauses_of(repair.task.query)
    named, described = set(terms(tool.operation)), set(terms(first_sentence(tool.description)))
    expected = repair.position(call) / max(1, len(repair.calls) - 1)

    def fit(at: int) -> float:
        said = set(terms(clauses[at]))
        shared = weights.CLAUSE_NAME_WEIGHT * len(said & named) + len(said & described)
        return shared - abs(at / max(1, len(clauses) - 1) - expected)  # between like clauses, their order tells

    return clauses[max(range(len(clauses)), key=fit)] if clauses else ""


def leftovers(repair: GraphRepair, call: Call, wanted: Input, clause: str) -> list[Mention]:
    """The values of a call's clause that could be this input's, and that it does not hold."""
    wants_number = wanted.type in ("integer", "number")

    def could_fit(mention: Mention) -> bool:
        if mention.kind == "number":
            return wants_number or len(mention.text) > _LONGEST_QUANTITY
        return not wants_number and mention.kind != "ordinal"

    return list(filter(could_fit, _unused(clause, repair.tools[call.name], [call])))


def stated(repair: GraphRepair, call: Call, wanted: Input, clause: str) -> Any:
    """The one literal that the clause plainly gives for an input, or None. A loose name is only a search text."""
    tool, spare = repair.tools[call.name], leftovers(repair, call, wanted, clause)
    if not clause or wanted.role == "auth":
        return None
    schema, is_number = tool.parameters["properties"][wanted.name], wanted.type in ("integer", "number")
    name = set(terms(wanted.name)) - {"id", "number"}
    values: list[Any] = [each for each in schema.get("enum", ()) if _is_said(each, clause, tool)]
    if "enum" not in schema:
        found = [each for each in spare if name and name <= {*each.before, *each.after}]  # "order 12", "3 guests"
        if wanted.is_key:  # no lookup follows, so a name is no key
            found = [each for each in found if each.kind == "number"]
        elif wanted.required and not found:
            found = [each for each in spare if _has_form(each, wanted, schema)]
            found = found[:1] if format_of(wanted.name, schema) == "date" else found  # a period's start comes first
        values = [each.number if is_number else each.text for each in found]
    if not values and wanted.is_query and "text" not in nouns(wanted.name):
        values = [spare_name(repair, tool)]
    return values[0] if len(values) == 1 and fits(values[0], schema) else None


def _has_form(mention: Mention, wanted: Input, schema: Json) -> bool:
    """A date, address or link for its format, or a number in a unit that the input's description has."""
    if mention.kind == "number":
        return not set(terms(schema.get("description", ""))).isdisjoint(mention.after)
    return mention.kind == format_of(wanted.name, schema)


def format_of(name: str, schema: Json) -> str | None:
    """The kind of mention that a text parameter takes, if its name, format or description says so."""
    hints = {*nouns(name), *nouns(schema.get("format", ""))}
    if re.search(r"\bdate\b|yyyy", schema.get("description", "")[:60], re.IGNORECASE):
        hints.add("date")
    return next((kind for kind, names in _FORMATS.items() if hints.intersection(names)), None)


def _is_said(choice: Any, clause: str, tool: ToolSchema) -> bool:
    """A choice that the clause spells and does not deny, and that is no word of the tool's name."""
    own = set(terms(str(choice))) - set(terms(tool.name))
    return bool(own) and own <= set(terms(clause)) and not _DENIAL.search(clause)


def spare_name(repair: GraphRepair, tool: ToolSchema, other_things: Set[str] = frozenset()) -> str | None:
    """The prompt's one name or address that no call holds, and that does not follow a word for some other thing."""
    unused = _unused(repair.task.query, tool, repair.calls)
    spare = [each for each in unused if other_things.isdisjoint(each.before[-1:])]
    names = {each.text for each in spare if each.kind in ("name", "quoted")}
    names = names or {each.text for each in spare if each.kind == "email"}
    return names.pop() if len(names) == 1 else None


def _unused(text: str, tool: ToolSchema, calls: list[Call]) -> list[Mention]:
    """A name that the tool itself bears, such as GitHub or COVID-19, is no value for it."""
    own = set(terms(f"{tool.source} {tool.operation} {first_sentence(tool.description)}"))
    given = [each.lower() for call in calls for each in _literals(call.arguments)]

    def is_spare(mention: Mention) -> bool:
        if (number := mention.number) is not None:
            return not any(form in given for form in (str(number), f"{number}.0", str(number / 100)))
        is_own = mention.kind in ("name", "code") and not mention.is_named and own.issuperset(terms(mention.text))
        return not is_own and not any(mention.text.lower() in each for each in given)

    return list(filter(is_spare, mentions_in(text)))


def _literals(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _literals(member)
    elif not any(references_in(value)):
        yield str(value)
