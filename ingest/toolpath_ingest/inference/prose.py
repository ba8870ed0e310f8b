"""Reads from a value's description which entity it identifies, and by which keys."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.names import Noun
from toolpath_ingest.text.words import STOP_WORDS, nouns, plain

_READ = 240  # characters. What a value is comes first, and the rest is about its use
_OPENING = 9  # words, within which a description says what its value is
_TOKEN = re.compile(r"\w+|[,;:()/=<>]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s")
_ANY_KEY = re.compile(r"(?:ids?|identif\w+|username|login|slug|number of an?|code|key|ref(erence)?)\b")
_SEPARATORS = (",", "or", "/")
_ENDS = STOP_WORDS | frozenset(",;:()/=<>") | {"within", "under", "whose", "used", "being", "not", "must", "only"}
_KEYS = {**lexicon.KEY_WORDS, "identifying": "id", "email": "email", "alias": "alias"}
_IGNORED = re.compile(r"\(read.?only\)|^read.?only\b|only returned|is no longer (available|used)")
_LISTED_MEMBER = re.compile(r"(?<![\w-])([a-z][\w-]*)`?=`?[(<]+([^<>\n]{2,60})>", re.IGNORECASE)


@dataclass(frozen=True)
class KeyMention:
    """ "The account ID of a user or bot" has the key id, the qualifier account, and the kinds user and bot."""

    key: str
    qualifier: Noun
    kinds: tuple[Noun, ...]
    is_external: bool  # "in the billing system"


@lru_cache(maxsize=16384)
def key_mention(description: str) -> KeyMention | None:
    """Returns the key that a description names in its first words, or None."""
    tokens = next(iter(_sentences(description)), ()) if _ANY_KEY.search(description[:_READ].lower()) else ()
    for at, token in enumerate(tokens[:_OPENING]):
        is_count = token == "number" and tokens[at + 2 : at + 3] not in (("a",), ("an",))
        kinds = _kinds_after(tokens, at) if token in _KEYS and not is_count else ()
        if (kinds and _KEYS[token] != "name") or token in lexicon.ID_WORDS:
            backwards = takewhile(lambda word: word not in _ENDS, reversed(tokens[:at]))
            qualifier = tuple(word for word in backwards if word not in lexicon.PADDING)[::-1]
            after = tokens[at:]
            place = after[after.index("in") :][:5] if "in" in after else ()
            is_foreign = not lexicon.FOREIGN.isdisjoint(place + qualifier)
            is_external = is_foreign or not lexicon.SYSTEMS.isdisjoint(place[3:])
            return KeyMention(_KEYS[token], qualifier, kinds, is_external)
    return None


@lru_cache(maxsize=16384)
def opening_noun(description: str) -> Noun:
    """Returns the noun that a description opens with: customer, for "The customer who ordered it"."""
    return next(iter(_phrases(next(iter(_sentences(description)), ()))), ())


@lru_cache(maxsize=16384)
def described_keys(description: str) -> tuple[str, ...]:
    """Returns the kinds of key in the first sentence: name, for "realm name (not id!)"."""
    return next((_keys_in(tokens) for tokens in _sentences(description)), ())


@lru_cache(maxsize=16384)
def offered_keys(description: str) -> tuple[str, ...]:
    """Returns the kinds of key that are offered as alternatives, as in "The ID or name of the container"."""
    sentences = _sentences(description) if " or " in description else ()
    choices = (_keys_in(tokens) for tokens in sentences if "or" in tokens)
    return next((keys for keys in choices if len(keys) > 1), ())


def is_ignored(description: str) -> bool:
    """Returns whether a member is described as read-only, as where a body shares its schema with the result."""
    opening = description[:_READ].lower()
    return ("only" in opening or "longer" in opening) and bool(_IGNORED.search(opening))


def listed_members(description: str) -> dict[str, str]:
    """Returns the members that the description of a JSON-encoded value lists, as in "`node=<node id>`"."""
    return dict(_LISTED_MEMBER.findall(description)) if "JSON" in description[:40] else {}


@lru_cache(maxsize=16384)
def _sentences(description: str) -> tuple[Noun, ...]:
    sentences = _SENTENCE_END.split(plain(description, _READ).replace("'s ", " ").replace("(s)", ""))
    return tuple(_tokens(sentence) for sentence in sentences[:2] if sentence)


def _tokens(sentence: str) -> Noun:
    found = ((token.lower(),) if token.lower() in _ENDS else nouns(token) for token in _TOKEN.findall(sentence))
    return tuple(word for each in found for word in each)


def _keys_in(tokens: Noun) -> tuple[str, ...]:
    affirmed = takewhile(lambda token: token != "not", tokens)
    return tuple(dict.fromkeys(_KEYS[token] for token in affirmed if token in _KEYS))


def _kinds_after(tokens: Noun, at: int) -> tuple[Noun, ...]:
    """Returns the nouns whose key a sentence names, as in "ID of a project, portfolio, or goal"."""
    rest = list(tokens[at + 1 :])
    while len(rest) > 1 and rest[0] in _SEPARATORS and rest[1] in _KEYS:
        del rest[:2]
    if tokens[at] != "identifying" and (not rest or rest.pop(0) not in ("of", "for")):
        return ()
    return _phrases(tuple(rest))


def _phrases(tokens: Noun) -> tuple[Noun, ...]:
    """Returns the leading noun phrases that commas or "or" join."""
    phrases: list[list[str]] = [[]]
    for token in tokens:
        if token in _SEPARATORS:
            phrases.append([])
        elif token in lexicon.PADDING and not phrases[-1]:
            continue
        elif token in _ENDS or (phrases[-1] and token.endswith(("ed", "ing"))):
            break
        else:
            phrases[-1].append(token)
    return tuple(tuple(phrase[:-1] if phrase[1:][-1:] == ["object"] else phrase) for phrase in phrases if phrase)
