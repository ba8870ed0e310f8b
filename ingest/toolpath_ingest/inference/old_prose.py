"""What the description of a value says that it identifies, and by which keys."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from toolpath_ingest.inference.old_names import ID_WORDS, KEY_WORDS, Noun
from toolpath_ingest.text.words import STOP_WORDS, nouns, plain

_READ = 240  # characters. What a value is comes first, and the rest is about its use
_TOKEN = re.compile(r"\w+|[,;:()/=<>]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s")
_IDENTIFYING = frozenset([*ID_WORDS, "identifying"])
_ANY_ID = re.compile(r"(\b|_)([gsu]|[gu]u)?ids?\b|identif", re.IGNORECASE)
_SEPARATORS = (",", "or", "/")
_ENDS = STOP_WORDS | frozenset(",;:()/=<>") | {"within", "under", "whose", "used", "being", "not", "must", "only"}
_PADDING = frozenset(
    """a an the this each one more existing specific specified given particular single unique globally internal
    numeric numerical valid string integer array list optional required""".split()
)
_DESCRIBED_KEYS = {**KEY_WORDS, "email": "email", "label": "label", "alias": "alias"}
_IGNORED = re.compile(r"\(read.?only\)|^read.?only\b|only returned|is no longer (available|used)", re.IGNORECASE)
_LISTED_MEMBER = re.compile(r"(?<![\w-])([a-z][\w-]*)`?=`?[(<]+([^<>\n]{2,60})>", re.IGNORECASE)


@dataclass(frozen=True)
class Mention:
    """ "The account ID of the user" has the qualifier account and the one kind user."""

    qualifier: Noun
    kinds: tuple[Noun, ...]


@lru_cache(maxsize=16384)
def mentions(description: str) -> tuple[Mention, ...]:
    """Each id that a description speaks of, provided that its first sentence does."""
    if not _ANY_ID.search(description, 0, _READ):
        return ()
    sentences = _sentences(description)
    if not sentences or _IDENTIFYING.isdisjoint(sentences[0]):
        return ()
    found = []
    for tokens in sentences:
        for at, token in enumerate(tokens):
            if token in _IDENTIFYING and tokens[at + 1 : at + 2] != ("prefix",):
                found.append(Mention(_phrase_before(tokens, at), _phrases_after(tokens, at)))
            elif tokens[at : at + 2] == ("can", "be") and tokens[at + 2 : at + 3] in (("a",), ("an",)):
                found.append(Mention((), _phrases(tokens[at + 2 :])))  # "This can be a project or a goal."
    return tuple(found)


@lru_cache(maxsize=16384)
def described_keys(description: str) -> tuple[str, ...]:
    """The keys that the first sentence names: "realm name (not id!)" gives name."""
    return next((_keys_in(tokens) for tokens in _sentences(description)), ())


@lru_cache(maxsize=16384)
def offered_keys(description: str) -> tuple[str, ...]:
    """The keys that are offered as a choice, as in "The ID or name of the container"."""
    choices = (_keys_in(tokens) for tokens in _sentences(description) if "or" in tokens)
    return next((keys for keys in choices if len(keys) > 1), ())


def pointed_at(description: str) -> Noun:
    """What a description calls its own value: a user, in "Only the courses taught by this user"."""
    tokens = next(iter(_sentences(description)), ())
    return tokens[tokens.index("this") + 1 :][:1] if "this" in tokens else ()


def is_ignored(description: str) -> bool:
    """A body that shares its schema with the result has members that only the server sets."""
    return bool(_IGNORED.search(description, 0, _READ))


def is_deprecated(description: str) -> bool:
    return description.startswith("Deprecated") or " is deprecated" in description[:40]


def listed_members(description: str) -> dict[str, str]:
    """The members of a JSON-encoded text, which only its description lists, as in "`node=<node id or name>`"."""
    return dict(_LISTED_MEMBER.findall(description)) if "JSON" in description[:40] else {}


@lru_cache(maxsize=16384)
def _sentences(description: str) -> tuple[Noun, ...]:
    sentences = _SENTENCE_END.split(plain(description, _READ).replace("'s ", " ").replace("(s)", ""))
    return tuple(_tokens(sentence) for sentence in sentences[:2] if sentence)


def _tokens(sentence: str) -> Noun:
    tokens: list[str] = []
    for token in _TOKEN.findall(sentence):
        tokens += [token.lower()] if token.lower() in _ENDS else nouns(token)
    return tuple(tokens)


def _keys_in(tokens: Noun) -> tuple[str, ...]:
    affirmed = takewhile(lambda token: token != "not", tokens)
    return tuple(dict.fromkeys(_DESCRIBED_KEYS[token] for token in affirmed if token in _DESCRIBED_KEYS))


def _phrase_before(tokens: Noun, at: int) -> Noun:
    backwards = takewhile(lambda token: token not in _ENDS, reversed(tokens[:at]))
    return tuple(token for token in backwards if token not in _PADDING)[::-1]


def _phrases_after(tokens: Noun, at: int) -> tuple[Noun, ...]:
    """As in "ID of a project, portfolio, or goal", and in "ID or name of the container"."""
    rest = list(tokens[at + 1 :])
    while len(rest) > 1 and rest[0] in _SEPARATORS and rest[1] in _DESCRIBED_KEYS:
        del rest[:2]
    if tokens[at] in ID_WORDS and (not rest or rest.pop(0) not in ("of", "for")):
        return ()
    return _phrases(tuple(rest))


def _phrases(tokens: Noun) -> tuple[Noun, ...]:
    """The noun phrases that these words begin with, as far as commas and "or" join them."""
    phrases: list[list[str]] = [[]]
    for token in tokens:
        if token in _SEPARATORS:
            phrases.append([])
        elif token in _PADDING and not phrases[-1]:
            continue
        elif token in _ENDS:
            break
        else:
            phrases[-1].append(token)
    return tuple(tuple(phrase) for phrase in phrases if phrase)
