"""The user's prompt beside the calls: which clause asks for a call, and which of its values no call holds."""

from collections.abc import Iterator, Set
from typing import Any

from toolpath.query.call import Call
from toolpath.query.references import references_in
from toolpath.repair.draft import Context, Draft
from toolpath.search.clauses import clauses_of
from toolpath.search.mentions import Mention, mentions_in
from toolpath.weights import repair as weights
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import first_sentence, terms


def clause_for(draft: Draft, context: Context, call: Call) -> str | None:
    tool, clauses = draft.tools.get(call.name), clauses_of(context.query)
    if tool is None or not clauses:
        return None
    named, described = set(terms(tool.operation)), set(terms(first_sentence(tool.description)))
    given = set(terms(" ".join(literals(call.arguments))))
    has_twin = sum(each.name == call.name for each in draft.calls) > 1
    expected = draft.position(call) / max(1, len(draft.calls) - 1)

    def fit(at: int) -> float:
        said = set(terms(clauses[at]))
        shared = weights.CLAUSE_NAME_WEIGHT * len(said & named) + len(said & described) + len(said & given)
        distance = abs(at / max(1, len(clauses) - 1) - expected)
        return shared - distance * (weights.CLAUSE_ORDER_WEIGHT if has_twin else 1)

    return clauses[max(range(len(clauses)), key=fit)]


def values_in(text: str, tool: ToolSchema) -> list[Mention]:
    """A name that the tool itself bears, such as GitHub or COVID-19, is no value for it."""
    own = set(terms(f"{tool.source} {tool.operation} {first_sentence(tool.description)}"))

    def is_value(mention: Mention) -> bool:
        return mention.kind not in ("name", "code") or mention.is_named or not own.issuperset(terms(mention.text))

    return list(filter(is_value, mentions_in(text)))


def spare_name(draft: Draft, context: Context, tool: ToolSchema, other_things: Set[str] = frozenset()) -> str | None:
    """The prompt's one name or address that no call holds, and that does not follow a word for some other thing."""
    spare = unused(values_in(context.query, tool), draft.calls)
    spare = [mention for mention in spare if other_things.isdisjoint(mention.before[-1:])]
    names = {mention.text for mention in spare if mention.kind in ("name", "quoted")}
    names = names or {mention.text for mention in spare if mention.kind == "email"}
    return names.pop() if len(names) == 1 else None


def unused(mentions: list[Mention], calls: list[Call]) -> list[Mention]:
    given = [text.lower() for call in calls for text in literals(call.arguments)]

    def is_given(mention: Mention) -> bool:
        number = mention.number
        if number is None:
            return any(mention.text.lower() in text for text in given)
        return any(form in given for form in (str(number), f"{number}.0", str(number / 100)))

    return [mention for mention in mentions if not is_given(mention)]


def literals(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from literals(member)
    elif not any(references_in(value)):
        yield str(value)
