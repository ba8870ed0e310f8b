"""A call while a request is read into it: the arguments so far, and the tokens that they used."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from toolpath.calls.references import literal
from toolpath.reading.rules.blanks import Blank, blanks_of, own_words
from toolpath.reading.rules.requests import Request
from toolpath.reading.rules.things import Thing, comparisons_in, number_of, things_in
from toolpath.reading.rules.tokens import Token
from toolpath.reading.rules.verbs import meanings_of
from toolpath.reading.synonyms import noun_meanings
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import terms


@dataclass(frozen=True)
class Several:
    """Values for one parameter that takes a single one, so that the call is made for each."""

    values: list[Any]


class Sheet:
    def __init__(self, request: Request, tool: ToolSchema) -> None:
        self.request = request
        self.tool = tool
        self.writes = tool.effect == "write"
        self.verbs = meanings_of(request)
        self.blanks = blanks_of(tool)
        self.own_words = own_words(tool)
        self.filled: dict[Blank, Any] = {}
        self.used: set[Token] = {*request.opening, *filter(None, [request.verb])}
        self.placed: list[Token] = []  # the values, which the plan must hold in the end
        self.is_vague = False
        self.tokens = [self._as_read(each) for each in request.tokens]
        self.remarks = [self._as_read(each) for each in request.remarks]
        self.comparisons = comparisons_in(self.tokens)
        compared = {token for each in self.comparisons for token in each.tokens}
        spoken = [each for each in self.tokens if each not in self.used | compared]
        self.things = things_in(spoken) + things_in(self.remarks)

    @property
    def open_blanks(self) -> list[Blank]:
        return [blank for blank in self.blanks if blank not in self.filled]

    @property
    def open_things(self) -> list[Thing]:
        """Those with a value that has no place yet."""
        return [thing for thing in self.things if thing.values and self.used.isdisjoint(thing.values)]

    def fill(self, blank: Blank, value: Any, tokens: Iterable[Token] = ()) -> None:
        self.filled[blank] = value
        self.use(tokens)

    def fill_with(self, blank: Blank, values: list[Token], tokens: Iterable[Token] = ()) -> None:
        written = [_as_argument(each, blank) for each in values]
        several = written if blank.is_list else Several(written)
        self.fill(blank, written[0] if len(written) == 1 and not blank.is_list else several, [*values, *tokens])

    def use(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            self.used.add(token)
            self.placed += [token] if token.is_value else []

    def _as_read(self, token: Token) -> Token:
        """A name that the tool itself bears, such as Jira or COVID-19, is no value for it."""
        if self.verbs[:1] == ["rename"] and token.kind == "plain" and self.request.ends_with("to", token):
            return replace(token, kind="word")
        is_own = token.kind == "name" and len(terms(token.text)) == 1 and self.own_words.issuperset(terms(token.text))
        is_own |= token.kind == "name" and token.text.isupper() and bool(noun_meanings([token.text.lower()]))  # SSO
        is_source = token.kind in ("name", "code") and terms(token.text) == terms(self.tool.source) != []
        is_introduced = self.request.prompt[: token.start].rstrip().endswith(("named", "called", "titled"))
        return replace(token, kind="plain") if (is_own or is_source) and not is_introduced else token


def _as_argument(token: Token, blank: Blank) -> Any:
    if token.kind == "number":
        types = {main_type(each) for each in blank.schema.get("anyOf", [blank.schema])}
        return number_of(token) if types & {"integer", "number", None} else token.text
    return literal(token.text)
