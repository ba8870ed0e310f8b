"""The values that a prompt states, each with the words around it that say what it is."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

from toolpath.reading.clauses import QUOTED
from toolpath.reading.deeds import deed_of, opening
from toolpath_ingest.text.verbs import ACTION_OF
from toolpath_ingest.text.words import STOP_WORDS, stem, terms, words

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
NAMING = {"named": "name", "called": "name", "titled": "title", "entitled": "title", "saying": "text"}
_TRANSPARENT = frozenset("the a an is as number no id with my our".split())
DESCRIPTIVE = frozenset(
    """same current latest last first next new newest old oldest other most top best this that each every all
    entire whole given specified previous recent open closed main default my our right wrong now again too out off up
    down back away today""".split()
)
_WORD = re.compile(r"\w[\w.-]*\w|\w")


@dataclass(frozen=True)
class Mention:
    """`before` and `after` are the stems of the neighbouring words that may name its kind."""

    text: str
    kind: Kind
    start: int
    end: int
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    preposition: str = ""
    naming: str | None = None  # "named", "titled" or "saying" came before it

    @property
    def is_name(self) -> bool:
        return self.kind in ("quoted", "name", "code", "word")

    @property
    def number(self) -> int | float | None:
        if self.text in ORDINALS:
            return ORDINALS.index(self.text) + 1
        digits = re.sub(r",|(st|nd|rd|th)$", "", self.text)
        return (
            None if not re.fullmatch(r"-?\d{1,30}(\.\d+)?", digits) else float(digits) if "." in digits else int(digits)
        )

    def is_beside(self, stems: set[str]) -> bool:
        return bool(stems.intersection(self.before + self.after))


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


def word_beside(text: str, stems: set[str], vocabulary: set[str]) -> Mention | None:
    """A plain word that stands as a thing's name: "repository website", or "in the staging namespace"."""
    tokens = list(_WORD.finditer(QUOTED.sub(lambda quote: "\0" * len(quote[0]), text)))
    lowered = [token[0].lower() for token in tokens]

    def is_free(at: int) -> bool:
        word = lowered[at]
        is_known = (
            word in STOP_WORDS or word in ACTION_OF or word in DESCRIPTIVE or word in NAMING or stem(word) in vocabulary
        )
        return not is_known and tokens[at][0].islower()

    def touches(at: int) -> bool:
        return text[tokens[at].end() : tokens[at + 1].start()] == " "

    for at, word in enumerate(lowered):
        if stem(word) not in stems or (word.endswith("s") and not word.endswith("ss")):
            continue
        if at + 1 < len(tokens) and touches(at) and is_free(at + 1) and not re.search("(ed|ing|ly)$", lowered[at + 1]):
            following = lowered[at + 2] if at + 2 < len(tokens) and touches(at + 1) else ""
            is_definite = at > 0 and (lowered[at - 1] in STOP_WORDS - {"a", "an", "s"} or lowered[at - 1] in ACTION_OF)
            is_compound = following in ("of", "for") and bool(
                mentions_in(text[tokens[at + 1].end() :])
            )  # "movie poster of X"
            if is_definite and not is_compound and (not following or following in STOP_WORDS):
                return _mention(text, tokens[at + 1][0], "word", *tokens[at + 1].span())
        elif at >= 2 and touches(at - 1) and is_free(at - 1) and lowered[at - 2] in ("the", "our", "my", "in"):
            lead = lowered[at - 3] if at >= 3 and lowered[at - 2] != "in" else lowered[at - 2]
            is_place = lead == "in" or (
                lead in ("to", "from", "of", "on") and not lowered[at - 1].endswith(("ing", "ed"))
            )
            if is_place or re.search(r"[-.]", lowered[at - 1]):  # "the crashing pod" names none
                return _mention(text, tokens[at - 1][0], "word", *tokens[at - 1].span())
    return None


def without_values(text: str, kinds: tuple[Kind, ...] | None = None) -> str:
    """The prompt's own words, without what it quotes and names."""
    for mention in mentions_in(text):
        if kinds is None or mention.kind in kinds:
            text = text.replace(mention.text, "", 1)
    return " ".join(re.sub(r"""["“”`]|''|['’]s\b""", " ", text).split())


def _mention(text: str, value: str, kind: Kind, start: int, end: int) -> Mention:
    lead = words(re.split(r"[,.;?!\"”]\s", text[max(0, start - 60) : start])[-1])
    naming = NAMING.get(lead[-1]) if lead else None
    lead = lead[:-1] if naming else lead
    while lead and lead[-1] in _TRANSPARENT:
        lead.pop()
    preposition = lead[-1] if lead and lead[-1] in (*STOP_WORDS, "near") else ""
    before = [] if preposition else lead[-2:]
    trail = re.match(r" (\w+)(?: (\w+))?", text[end:])
    after = [word for word in trail.groups("") if word] if trail and trail[1].lower() not in STOP_WORDS else []
    return Mention(
        value,
        kind,
        start,
        end,
        before=tuple(terms(" ".join(before))),
        after=tuple(terms(" ".join(after))),
        preposition=preposition,
        naming=naming,
    )


def _without_opening(name: str, preceding: str) -> str:
    """A sentence's first word has its capital anyway, and neither "I" nor "TV" is a name."""
    first, _, rest = name.partition(" ")
    if not preceding.strip() or preceding.rstrip(" ")[-1] in ".?!:\n":
        is_plain = not rest or first.lower() in STOP_WORDS or not opening(first) or deed_of(first).action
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
