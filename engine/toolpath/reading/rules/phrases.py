"""Groups a request's tokens into noun phrases and comparisons."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest

from toolpath.query.finds import Where
from toolpath.search.clauses import Clause
from toolpath.search.tokens import DETERMINERS, NAMING, PRONOUNS, QUANTIFIERS, Token, number_in
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.words import STOP_WORDS, singular

ID_MARKERS = (*NAMING, "id", "number", "#")  # between a noun and its value
PARENT_PREPOSITIONS = ("of", "in", "on", "from", "for", "by", "under", "inside", "within", "at")
_BOUNDARIES = (STOP_WORDS | {*PARENT_PREPOSITIONS}) - DETERMINERS
_NOT_NAMES = frozenset(
    """same current latest last first next new newest old oldest other main default open closed now again too out off
    up down back away today""".split()
)
_OPERATORS: dict[str, Operator] = {
    **dict.fromkeys(("over", "above", "more than"), "gt"),
    **dict.fromkeys(("under", "below", "less than", "cheaper than"), "lt"),
    "at least": "gte",
    "at most": "lte",
}
_COMPARISON = re.compile(rf"\b({'|'.join(_OPERATORS)}) ([$€£])?(\d{{1,15}}(?:,\d{{3}})*(?:\.\d+)?)\b(?(2)| ([a-z]+))")


@dataclass(eq=False)
class Phrase:
    """A noun phrase. In "of the old Apollo board", "old" is `before`, "Apollo" a value, and "board" `after`."""

    preposition: str = ""  # or the other stop word or mark before it
    tokens: list[Token] = field(default_factory=list)  # with determiners and markers
    before: list[Token] = field(default_factory=list)
    values: list[Token] = field(default_factory=list)
    after: list[Token] = field(default_factory=list)
    is_possessive: bool = False  # as in "Ada's"

    @property
    def words(self) -> list[Token]:
        return self.before + self.after

    @property
    def is_plural(self) -> bool:
        return any(each.is_plural for each in self.words)

    @property
    def is_pronoun(self) -> bool:
        return not self.values and bool(self.having(*PRONOUNS))

    @property
    def is_personal(self) -> bool:
        return (
            self.is_possessive or self.preposition in ("for", "by") or any(each.kind == "email" for each in self.values)
        )

    def having(self, *words: str) -> list[Token]:
        return [token for token in self.tokens if token.word in words]

    def lower_case_name(self, noun: Token) -> list[Token]:
        """Returns any plain word that is a name: "the repository website", "in the staging namespace"."""
        if len(self.words) != 2 or noun.is_plural or self.having("a", "an", *QUANTIFIERS):
            return []
        first, last = self.words
        if first is noun:
            name, is_name = last, not last.is_plural and not last.word.endswith(("ly", "ed", "ing"))
        else:
            name, is_name = first, self.preposition in ("in", "on") or "-" in first.word
        return [name] if is_name and name.kind == "plain" and name.word not in _NOT_NAMES else []

    def noun_and_name(self) -> tuple[Token | None, Token | None]:
        """Returns the noun and name of "the project Apollo", "the Apollo project" or "the organization acme"."""
        if not self.values and len(self.before) == 2 and self.having("the") and self.preposition in PARENT_PREPOSITIONS:
            return self.before[0], self.before[1]
        if len(self.values) != 1 or (name := self.values[0]).kind in ("date", "url"):
            return None, None
        if name.kind == "number":
            return (self.before[-1], name) if self.before else (None, None)
        before = self.before[-1:] if self.having("the") or self.preposition in PARENT_PREPOSITIONS else []
        return next(iter(before + self.after[:1]), None), name


def phrases_in(tokens: list[Token]) -> list[Phrase]:
    phrases = [Phrase()]
    for token, following in zip_longest(tokens, tokens[1:], fillvalue=Token("", "mark", 0, 0)):
        last = phrases[-1]
        if token.word == "'s":  # in "all of Ada's orders", the "all" goes with the orders
            phrases.append(Phrase(tokens=last.having(*QUANTIFIERS)))
            last.is_possessive, last.tokens = True, [each for each in last.tokens if each.word not in QUANTIFIERS]
        elif _continues(last, token, following):
            last.tokens.append(token)
        elif token.kind == "mark" or token.word in _BOUNDARIES:
            phrases.append(Phrase(token.word))
        else:
            if _starts_another(last, token, following):
                phrases.append(last := Phrase())
            last.tokens.append(token)
            if token.word not in DETERMINERS:
                (last.values if token.is_value else last.after if last.values else last.before).append(token)
    return [phrase for phrase in phrases if phrase.tokens]


def _continues(phrase: Phrase, token: Token, following: Token) -> bool:
    """Returns whether a stop word continues a phrase: "all of the orders", "with id 12", "no 12", "11, 12 and 13"."""
    if token.word == "of":
        return bool(phrase.having(*QUANTIFIERS)) and not phrase.words
    if token.word in (",", "and") and phrase.values and not phrase.after:
        first, is_list = phrase.values[0], any(each.is_plural for each in phrase.before[-1:])
        is_item = following.kind == first.kind and (is_list or following.is_id)
        return (is_list or first.is_id) and (is_item or following.word == "and")
    if token.word == "no":
        return bool(phrase.before) and (following.kind == "number" or following.word == ".")
    return token.word in (*ID_MARKERS, ":", ".", "=", "$") or (token.word, following.word) == ("with", "id")


def _starts_another(phrase: Phrase, token: Token, following: Token) -> bool:
    if token.is_value:
        return bool(phrase.values) and phrase.tokens[-1].word not in (",", "and")
    if token.word in DETERMINERS:
        return bool(phrase.words or phrase.values)
    return bool(phrase.values) and following.is_value  # "season 1 episode 2"


def comparisons_in(request: Clause) -> dict[Where, list[Token]]:
    """Returns the comparisons, such as "over $50", each with its tokens. Money is compared with `price`."""
    found = {}
    for match in _COMPARISON.finditer(request.prompt):
        tokens = [each for each in request.tokens if match.start() <= each.start < match.end()]
        unit = "price" if match[2] or singular(match[4]) in ("dollar", "euro", "usd", "eur") else match[4]
        if tokens and tokens[-1].end == match.end():
            found[Where(unit, _OPERATORS[match[1]], number_in(match[3]))] = tokens
    return found
