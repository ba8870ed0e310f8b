"""A call while a request is read into it: the arguments so far, and the tokens that they used."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from toolpath.query.call import Call
from toolpath.query.references import literal
from toolpath.reading.rules.blanks import Aliases, Blank, blanks_of, own_words
from toolpath.reading.rules.descriptions import Description, comparisons_in
from toolpath.reading.rules.requests import PromptClause
from toolpath.reading.rules.things import Thing, things_in
from toolpath.reading.rules.tokens import Token
from toolpath.reading.rules.verbs import meanings_of
from toolpath.reading.rules.vocabulary import meanings
from toolpath.search.mentions import NAMING
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import with_value
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import nouns, stem, words


@dataclass(frozen=True)
class Several:
    """Values for one parameter that takes a single one, so that the call is made for each."""

    values: list[Any]


class Sheet:
    def __init__(
        self, request: PromptClause, tool: ToolSchema, *, has_earlier: bool = False, aliases: Aliases | None = None
    ) -> None:
        self.request = request
        self.tool = tool
        self.has_earlier = has_earlier
        self.writes = tool.effect == "write"
        self.action = tool.metadata.ai_metadata.action
        self.resource = tool.metadata.ai_metadata.resource
        self.verbs = meanings_of(request)
        self.blanks = blanks_of(tool, aliases or {})
        self.own_words = own_words(tool)
        self.named_words = words(f"{tool.name} {tool.summary}")

        self.filled: dict[Blank, Any] = {}
        self.keys: dict[Blank, Description] = {}
        self.guessed: dict[Blank, str] = {}  # the names that had no noun to say which key they are
        self.used: set[Token] = {*request.opening, *filter(None, [request.verb])}
        self.placed: list[Token] = []  # the values, which the plan must hold in the end
        self.state: Blank | None = None  # the argument that the verb gives
        self.is_vague = False  # it speaks of several things where the tool takes one

        self.tokens = [self._as_read(each) for each in request.tokens]
        self.remarks = [self._as_read(each) for each in request.remarks]
        self.comparisons = comparisons_in(self.tokens)
        compared = {token for each in self.comparisons for token in each.tokens}
        spoken = [each for each in self.tokens if each not in self.used | compared]
        self.things = things_in(spoken) + things_in(self.remarks)

    @property
    def open_blanks(self) -> list[Blank]:
        return [blank for blank in self.blanks if blank not in self.filled and blank not in self.keys]

    @property
    def open_keys(self) -> list[Blank]:
        """An optional key is closed by another of the same thing."""
        taken = {(blank.entity, blank.direction) for blank in [*self.keys, *self.filled]}
        keys = [blank for blank in self.open_blanks if blank.field and not self._names_what_is_made(blank)]
        return [blank for blank in keys if blank.is_needed or (blank.entity, blank.direction) not in taken]

    @property
    def free_things(self) -> list[Thing]:
        """Those that no argument stands for yet."""
        taken = [key.thing for key in self.keys.values()]
        return [thing for thing in self.things if thing not in taken and self.used.isdisjoint(thing.tokens)]

    @property
    def open_things(self) -> list[Thing]:
        return [thing for thing in self.free_things if thing.values]

    @property
    def written(self) -> dict[Blank, Any]:
        """The arguments, without those that are left to the caller."""
        values = {blank: value for blank, value in self.filled.items() if value is not None}
        return values | self.keys

    def calls(self) -> list[Call]:
        """One call, or one for each of several values. A key that needs a lookup holds its Description."""
        variants: list[Json] = [{}]
        for blank, value in self.written.items():
            choices, path = value.values if isinstance(value, Several) else [value], ".".join(blank.place)
            variants = [with_value(each, path, choice, self.tool.parameters) for each in variants for choice in choices]
        return [Call(name=self.tool.name, arguments=arguments) for arguments in variants]

    def fill(self, blank: Blank, value: Any, tokens: Iterable[Token] = ()) -> None:
        self.filled[blank] = value
        self.use(tokens)

    def fill_with(self, blank: Blank, values: list[Token], tokens: Iterable[Token] = ()) -> None:
        written = [_as_argument(each, blank) for each in values]
        self.fill(blank, written if blank.is_list else Several(written), [*values, *tokens])

    def use(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            self.used.add(token)
            if token.is_value:
                self.placed.append(token)

    def _names_what_is_made(self, blank: Blank) -> bool:
        """A tool that makes a branch takes that branch's name as content. It is not the one to start from, either."""
        makes = self.action == "create" and not self.tool.operation.endswith("}")
        is_of_that_kind = nouns(blank.entity)[-1:] == nouns(self.resource)[-1:] and not blank.is_list
        return makes and is_of_that_kind and (blank.attribute == "name" or not blank.is_required)

    def _as_read(self, token: Token) -> Token:
        """A name that the tool itself bears, as Jira or SSO, is no value. The last word of a renaming is one."""
        lead = self.request.prompt[: token.start].split()[-1:]
        is_own = token.text.isalpha() and stem(token.text.lower()) in self.own_words
        is_acronym = token.text.isupper() and meanings([token.text.lower()])
        if token.kind == "name" and (is_own or is_acronym) and set(lead).isdisjoint(NAMING):
            return replace(token, kind="plain")
        is_new_name = self.verbs[:1] == ["rename"] and lead == ["to"] and token is self.request.tokens[-1]
        return replace(token, kind="word") if is_new_name and token.kind == "plain" else token


def _as_argument(token: Token, blank: Blank) -> Any:
    if token.kind == "number":
        types = {main_type(each) for each in blank.schema.get("anyOf", [blank.schema])}
        return token.number if types & {"integer", "number", None} else token.text
    return literal(token.text)
