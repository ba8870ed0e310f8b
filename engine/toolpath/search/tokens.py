"""Splits a prompt into tokens: its values, such as names, numbers and quotations, and the words and marks between."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from toolpath.search.intent import intent_of, opening
from toolpath_ingest.text.words import STOP_WORDS, is_plural, stem

# A `code` has digits or signs, as `web-02` does. A `word` is a lower-case name, as in "named web".
Kind = Literal["quoted", "email", "url", "date", "number", "ordinal", "code", "name", "word", "plain", "mark"]

LIGHT_VERBS = ("give", "put", "make", "take")  # with no action of their own: "give Ada the role"
QUANTIFIERS = ("all", "every", "each")
PRONOUNS = frozenset("it them him her this that these those its his their".split())
DETERMINERS = frozenset(("the", "a", "an", "my", "our", *QUANTIFIERS, *PRONOUNS))
NAMING = ("named", "called", "titled", "entitled", "saying")
QUOTED = re.compile(r""""([^"\n]+)"|“([^”\n]+)”|`([^`\n]+)`|(?<!\w)['‘](\S[^\n]*?)['’](?!\w)""")
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?"
_MONTH += r"|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?)"
_CAPITALS = "".join(letter for letter in map(chr, range(0x2000)) if letter.isupper())
_CAPITAL = rf"[{_CAPITALS}][\w&\u0300-\u036f-]*(?:\.[a-z]\w*)*(?:['’](?!s\b)\w+)?"
_PATTERNS: list[tuple[Kind, re.Pattern[str]]] = [
    ("quoted", QUOTED),
    ("url", re.compile(r"https?://\S*[^\s.,;)?!]")),
    ("email", re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")),
    ("date", re.compile(rf"\b\d{{4}}-\d\d-\d\d(?:T[\d:.+-]+Z?)?|\b{_MONTH} \d\d?(?:st|nd|rd|th)?\b(?:, ?\d{{4}})?")),
    ("code", re.compile(r"(?<!\S)(?:~/|\.\.?/|\.(?=[a-z]))[\w./-]*\w")),  # `./notes.md`, `.env`
    ("code", re.compile(r"(?<![\w/#@-])(?:[#@](?!\d+\b)[\w-]+|[\w.-]*\w(?:/[\w.-]*\w)+|\+\d{6,}|/[\w./-]*\w)")),
    (
        "code",
        re.compile(
            r"(?<![\w-])(?!top-\d|\d+(?:st|nd|rd|th)\b)(?=[\w.-]{0,80}?[A-Za-z])(?=[\w.-]{0,80}?[\d_])\w+(?:[.-]\w+)*"
        ),
    ),
    (
        "name",
        re.compile(
            rf"(?<![\w-])(?:\d (?={_CAPITAL} [A-Z]))?{_CAPITAL}"
            rf"(?: (?:(?:of|&|de|van|von|and the|of the) )?{_CAPITAL})*"
        ),
    ),
    ("number", re.compile(r"(?<![\w.-])-?\d{1,30}(?:,\d{3})*(?:\.\d+)?(?![\w-]|\.\d)")),
    ("ordinal", re.compile(rf"\b(?:{'|'.join(ORDINALS)}|\d{{1,3}}(?:st|nd|rd|th))\b")),
]
_PIECE = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*(?:['’](?!s\b)\w+)?|['’]s\b|\n|[^\s\0]")
_CODE = re.compile(r"(?!top-\d)(?=\w...).*[.\d]")
_ID = re.compile(r"[A-Z]{1,10}-\d+|[a-z]{1,5}_\w*\d\w{6,}|[\da-fA-F-]{12,}")


@dataclass(frozen=True, eq=False)
class Token:
    """A word, a punctuation mark or a value. The `text` of a quotation has no marks, and a date's is in ISO form."""

    text: str
    kind: Kind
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
    tokens, rest = values_in(text), list(text)
    for token in tokens:
        rest[token.start : token.end] = "\0" * (token.end - token.start)
    for piece in _PIECE.finditer("".join(rest)):
        kind: Kind = "code" if _CODE.match(piece[0]) else "plain" if piece[0][0].isalnum() else "mark"
        tokens.append(Token(piece[0], kind, *piece.span()))
    return sorted(tokens, key=lambda token: token.start)


def values_in(text: str) -> list[Token]:
    """Returns the tokens that the value patterns match. An earlier pattern hides its matches from the later ones."""
    found, rest = [], text
    for kind, pattern in _PATTERNS:
        for match in pattern.finditer(rest):
            start, end = match.span()
            value = next(filter(None, match.groups()), match[0])
            if kind == "name":
                value = _without_opening(value, text[:start])
                start = end - len(value)
            if value and (kind != "date" or (value := _iso_date(value))):
                found.append(Token(value, kind, start, end))
            rest = rest[:start] + "\0" * (end - start) + rest[end:]
    named = re.finditer(rf"\b(?:{'|'.join(NAMING)}) ([a-z][\w.-]*\w)", rest)
    return sorted([*found, *(Token(each[1], "word", *each.span(1)) for each in named)], key=lambda token: token.start)


def number_in(text: str) -> float:
    """Returns the value of a `number` token's text."""
    return (float if "." in text else int)(text.replace(",", ""))


def _without_opening(name: str, preceding: str) -> str:
    """Returns a capitalized run without a sentence's first word, or "" if it is no name, as "I" and "TV" are not."""
    first, _, rest = name.partition(" ")
    if not preceding.strip() or preceding.rstrip(" ")[-1] in ".?!:\n":
        is_plain = not rest or first.lower() in STOP_WORDS or not opening(first) or intent_of(first).action
        name = re.sub(r"^([a-z]+ )+", "", rest) if is_plain else name
    name = name.removeprefix("I ")
    return "" if re.fullmatch(r"I(['’]\w+)?|IDs?|TV|PRs?|URL|API|SMS|PDF|CI", name) else name


def _iso_date(text: str) -> str:
    """Returns the date in ISO form, or "" if it is invalid or has no year."""
    if text[0].isdigit():
        return text
    day, *year = map(int, re.findall(r"\d+", text))
    try:
        return date(year[0], _MONTHS.index(text[:3].lower()) + 1, day).isoformat() if year else ""
    except ValueError:
        return ""
