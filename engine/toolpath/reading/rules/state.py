"""The state that the matching rules share: the arguments so far, and the tokens that they used."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from toolpath.query.finds import Where
from toolpath.query.references import literal
from toolpath.reading.gate import changes_data
from toolpath.reading.rules.parameters import Aliases, ToolParameter, parameters_of, tool_words
from toolpath.reading.rules.phrases import Phrase, comparisons_in, phrases_in
from toolpath.reading.rules.verbs import verbs_of_request
from toolpath.search.clauses import Clause
from toolpath.search.tokens import Token, number_in
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.schema import main_type


@dataclass(eq=False)
class Description:
    """What a request says about the row that a key parameter identifies. It becomes a find."""

    parameter: ToolParameter
    phrase: Phrase = field(default_factory=Phrase)
    name: Token | None = None
    is_bare_name: bool = False  # no noun says what the name is of
    modifiers: list[str] = field(default_factory=list)  # "second", "cheapest", "open"
    comparisons: list[Where] = field(default_factory=list)
    parent: Phrase | None = None
    role: str = ""  # the "author" of "the author of Low Tide"
    is_me: bool = False
    refers_back: bool = False  # "it", "that order"

    @property
    def is_only_noun(self) -> bool:
        return not (self.name or self.modifiers or self.comparisons or self.parent or self.is_me or self.refers_back)


class ToolMatch:
    """One request, read as a call of one tool."""

    def __init__(self, request: Clause, tool: ToolSchema, aliases: Aliases) -> None:
        self.request, self.tool, self.writes = request, tool, changes_data(tool)
        self.action, self.resource = tool.metadata.ai_metadata.action, tool.metadata.ai_metadata.resource
        self.parameters, self.tool_words = parameters_of(tool, aliases), tool_words(tool)
        self.verbs, self.comparisons = verbs_of_request(request), comparisons_in(request)
        self.arguments: dict[ToolParameter, list[Any]] = {}  # literals or Descriptions. Empty if the caller knows it
        self.used = {each for each in request.tokens if each not in request.body or each is request.verb}
        self.placed: list[Token] = []  # the values that the plan must hold in the end
        self.guessed: dict[ToolParameter, str] = {}  # the bare names whose key was guessed
        self.state: ToolParameter | None = None  # the parameter that the verb sets, as "close" does `state`
        skipped = self.used.union(*self.comparisons.values())
        self.phrases = phrases_in([e for e in request.tokens if e not in skipped]) + phrases_in(request.remarks)

    @property
    def descriptions(self) -> list[Description]:
        return [each for values in self.arguments.values() for each in values if isinstance(each, Description)]

    @property
    def unfilled(self) -> list[ToolParameter]:
        return [each for each in self.parameters if each not in self.arguments]

    @property
    def free_phrases(self) -> list[Phrase]:
        taken = [each.phrase for each in self.descriptions]
        return [each for each in self.phrases if each not in taken and self.used.isdisjoint(each.tokens)]

    def fill(self, parameter: ToolParameter, values: list[Any], tokens: Iterable[Token] = ()) -> None:
        self.arguments[parameter] = values
        self.use(tokens)

    def fill_literally(self, parameter: ToolParameter, values: list[Token], labels: Iterable[Token] = ()) -> None:
        """Fills a parameter with the tokens' own text or numbers. `labels` are the words that named the parameter."""
        types = {main_type(each) for each in parameter.schema.get("anyOf", [parameter.schema])}
        is_numeric = types & {"integer", "number", None}
        written = [number_in(e.text) if e.kind == "number" and is_numeric else literal(e.text) for e in values]
        self.fill(parameter, written, [*values, *labels])

    def use(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            self.used.add(token)
            self.placed += [token] * token.is_value
