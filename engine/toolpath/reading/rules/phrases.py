"""Splits a prompt into tokens, and groups tokens into noun phrases."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from toolpath.search.mentions import NAMING, Kind, mentions_in
from toolpath_ingest.text.words import STOP_WORDS, is_plural, stem

TokenKind = Kind | Literal["plain", "mark"]

LIGHT_VERBS = ("give", "put", "make", "take")  # with no action of their own: "give Ada the role"
QUANTIFIERS = ("all", "every", "each")
PRONOUNS = frozenset("it them him her this that these those its his their".split())
DETERMINERS = frozenset(("the", "a", "an", "my", "our", *QUANTIFIERS, *PRONOUNS))
ID_MARKERS = (*NAMING, "id", "number", "#")  # between a noun and its value
PARENT_PREPOSITIONS = ("of", "in", "on", "from", "for", "by", "under", "inside", "within", "at")
_BOUNDARIES = (STOP_WORDS | {*PARENT_PREPOSITIONS}) - DETERMINERS
_NOT_NAMES = frozenset(
    """same current latest last first next new newest old oldest other main default open closed now again too out off
    up down back away today""".split()
)
_PIECE = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*(?:['’](?!s\b)\w+)?|['’]s\b|\n|[^\s\0]")
_CODE = re.compile(r"(?!top-\d)(?=\w...).*[.\d]")
_ID = re.compile(r"[A-Z]{1,10}-\d+|[a-z]{1,5}_\w*\d\w{6,}|[\da-fA-F-]{12,}")


@dataclass(frozen=True, eq=False)
class Token:
    """A word, a punctuation mark or a value. The `text` of a quotation has no marks, and a date's is in ISO form."""

    text: str
    kind: TokenKind
    start: int
    end: int

    @property
    def word(self) -> str:
        """The text in lower case. It is empty for a value, so that a quoted "not" is no negation."""
        return "" if self.is_value else self.text.lower().replace("’", "'")

    @property
    def stem(self) -> str:
        return stem(self.word)

    @property
    def is_value(self) -> bool:
        return self.kind not in ("plain", "mark", "ordinal")

    @property
    def is_id(self) -> bool:
        return self.kind == "number" or (self.kind == "code" and bool(_ID.fullmatch(self.text)))

    @property
    def is_plural(self) -> bool:
        return is_plural(self.word)


def tokens_of(text: str) -> list[Token]:
    if text.partition(" ")[0].lower() in LIGHT_VERBS:  # or "Take Ada" would be one name
        text = text[0].lower() + text[1:]
    tokens, rest = [Token(each.text, each.kind, each.start, each.end) for each in mentions_in(text)], list(text)
    for token in tokens:
        rest[token.start : token.end] = "\0" * (token.end - token.start)
    for piece in _PIECE.finditer("".join(rest)):
        kind: TokenKind = "code" if _CODE.match(piece[0]) else "plain" if piece[0][0].isalnum() else "mark"
        tokens.append(Token(piece[0], kind, *piece.span()))
    return sorted(tokens, key=lambda token: token.start)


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
        kind, is_list = phrase.values[0].kind, any(each.is_plural for each in phrase.before[-1:])
        return (is_list or kind == "number") and (following.kind == kind or following.word == "and")
    if token.word == "no":
        return bool(phrase.before) and (following.kind == "number" or following.word == ".")
    return token.word in (*ID_MARKERS, ":", ".", "=", "$") or (token.word, following.word) == ("with", "id")


def _starts_another(phrase: Phrase, token: Token, following: Token) -> bool:
    if token.is_value:
        return bool(phrase.values) and phrase.tokens[-1].word not in (",", "and")
    if token.word in DETERMINERS:
        return bool(phrase.words or phrase.values)
    return bool(phrase.values) and following.is_value  # "season 1 episode 2"
