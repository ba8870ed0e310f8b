"""The values that a prompt states, each with the words around it that say what it is."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from toolpath.search.clauses import QUOTED
from toolpath.search.intent import intent_of, opening
from toolpath_ingest.text.words import STOP_WORDS, terms, words

Kind = Literal["quoted", "email", "url", "date", "number", "ordinal", "code", "name", "word"]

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
NAMING = ("named", "called", "titled", "entitled", "saying")
_TRANSPARENT = frozenset("the a an is as number no id with my our".split())


@dataclass(frozen=True)
class Mention:
    """`before` and `after` are the stems of the neighbouring words that may name its kind."""

    text: str
    kind: Kind
    start: int
    end: int
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    is_named: bool = False  # "named", "titled" or the like came before it


def number_in(text: str) -> float:
    """Returns the value of a mention of the kind `number`."""
    return (float if "." in text else int)(text.replace(",", ""))


def mentions_in(text: str) -> list[Mention]:
    found: list[Mention] = []
    rest = text
    for kind, pattern in _PATTERNS:
        for match in pattern.finditer(rest):
            start, end = match.span()
            value = next(filter(None, match.groups()), match[0])
            if kind == "name":
                value = _without_opening(value, text[:start])
                start = end - len(value)
            if value and (kind != "date" or (value := _iso_date(value))):
                found.append(_mention(text, value, kind, start, end))
            rest = rest[:start] + "\0" * (end - start) + rest[end:]
    for match in re.finditer(rf"\b(?:{'|'.join(NAMING)}) ([a-z][\w.-]*\w)", rest):
        found.append(_mention(text, match[1], "word", *match.span(1)))
    return sorted(found, key=lambda mention: mention.start)


def _mention(text: str, value: str, kind: Kind, start: int, end: int) -> Mention:
    lead = words(re.split(r"[,.;?!\"”]\s", text[max(0, start - 60) : start])[-1])
    is_named = bool(lead) and lead[-1] in NAMING
    while lead and lead[-1] in (*NAMING, *_TRANSPARENT):
        lead.pop()
    before = [] if lead and lead[-1] in STOP_WORDS else lead[-2:]
    after = re.findall(r"^ (\w+)", text[end : end + 60])
    return Mention(value, kind, start, end, tuple(terms(" ".join(before))), tuple(terms(" ".join(after))), is_named)


def _without_opening(name: str, preceding: str) -> str:
    """A sentence's first word has its capital anyway, and neither "I" nor "TV" is a name."""
    first, _, rest = name.partition(" ")
    if not preceding.strip() or preceding.rstrip(" ")[-1] in ".?!:\n":
        is_plain = not rest or first.lower() in STOP_WORDS or not opening(first) or intent_of(first).action
        name = re.sub(r"^([a-z]+ )+", "", rest) if is_plain else name
    name = name.removeprefix("I ")
    return "" if re.fullmatch(r"I(['’]\w+)?|IDs?|TV|PRs?|URL|API|SMS|PDF|CI", name) else name


def _iso_date(text: str) -> str:
    """Empty for a date without a year, which only its writer can complete."""
    if text[0].isdigit():
        return text
    day, *year = map(int, re.findall(r"\d+", text))
    try:
        return date(year[0], _MONTHS.index(text[:3].lower()) + 1, day).isoformat() if year else ""
    except ValueError:
        return ""
