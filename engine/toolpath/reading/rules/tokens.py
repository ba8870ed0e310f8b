"""A prompt as its values, its words and its punctuation."""

import re
from dataclasses import dataclass
from typing import Literal

from toolpath.search.mentions import Kind, mentions_in
from toolpath_ingest.text.words import singular, stem

# Verbs with no action of their own, as in "give Ada the role" and "take Ada out of the group".
LIGHT_VERBS = frozenset("give put make take".split())
_CODE = re.compile(r"(?!top-\d).*[.\d]")
_PIECE = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*(?:['’](?!s\b)\w+)?|['’]s\b|\n|[^\s\0]")


@dataclass(frozen=True, eq=False)
class Token:
    """A quotation's `text` is without its marks, and a date's is in ISO form."""

    text: str
    kind: Kind | Literal["plain", "mark"]
    start: int
    end: int

    @property
    def word(self) -> str:
        """Empty for a value, so that a quoted "not" is no negation."""
        return "" if self.is_value else self.text.lower().replace("’", "'")

    @property
    def stem(self) -> str:
        return stem(self.word)

    @property
    def is_value(self) -> bool:
        return self.kind not in ("plain", "mark", "ordinal")

    @property
    def number(self) -> int | float:
        digits = self.text.replace(",", "")
        return float(digits) if "." in digits else int(digits)

    @property
    def is_plural(self) -> bool:
        return self.word.endswith("s") and singular(self.word) != self.word


def tokens_of(text: str) -> list[Token]:
    if text.partition(" ")[0].lower() in LIGHT_VERBS:  # or "Take Ada" would be one name
        text = text[0].lower() + text[1:]
    tokens = [Token(each.text, each.kind, each.start, each.end) for each in mentions_in(text)]
    rest = list(text)
    for token in tokens:
        rest[token.start : token.end] = "\0" * (token.end - token.start)
    for piece in _PIECE.finditer("".join(rest)):
        is_word = piece[0][0].isalnum()
        is_code = is_word and len(piece[0]) > 3 and _CODE.match(piece[0])
        tokens.append(Token(piece[0], "code" if is_code else "plain" if is_word else "mark", *piece.span()))
    return sorted(tokens, key=lambda token: token.start)


def phrases_of(tokens: list[Token], among: list[Token], prompt: str) -> list[str]:
    """Some of a request's tokens, with neighbours together, as the prompt spells them."""
    runs: list[list[Token]] = []
    for token in tokens:
        if runs and among.index(token) - among.index(runs[-1][-1]) <= 2:
            runs[-1].append(token)
        else:
            runs.append([token])
    return [prompt[run[0].start : run[-1].end] for run in runs]
