"""Names and prose as lower-case words, nouns and search terms."""

import re
import threading
import unicodedata
from functools import lru_cache

import inflection
import Stemmer

STOP_WORDS = frozenset(
    """a about all also an and any are as at be been by can could d did do does for from had has have he her
    him his how i if in into is it its let ll m me my of on or our please re s she should so some t than that
    the their them then there these they this those to us ve was we were what when where which who whom whose
    will with would you your""".split()
)
_JOINING = frozenset("a an the of at on in is has was by for to".split())
_ABBREVIATIONS = {
    "acct": "account",
    "app": "application",
    "auth": "authentication",
    "config": "configuration",
    "db": "database",
    "dir": "directory",
    "doc": "document",
    "env": "environment",
    "img": "image",
    "info": "information",
    "msg": "message",
    "num": "number",
    "org": "organization",
    "organisation": "organization",
    "repo": "repository",
    "stat": "statistic",
}
_UNCHANGED = re.compile(r".*(ss|us|sis|data|meta|media|ium|[^s])$|news|series|alias|dns|sms|tls|ios|os|as|has")
_IRREGULAR = {
    "people": "person",
    "children": "child",
    "indices": "index",
    "corpora": "corpus",
    "cookies": "cookie",
    "menus": "menu",
    "skus": "sku",
}
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_ASCII_PIECE = "[A-Za-z0-9]+"
_PIECE = rf"[{_CJK}]+|[^\W_{_CJK}]+"  # slow to compile, so only text that needs it pays
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Z])(?=[A-Z][a-rt-z])")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|\]\([^()\s]{0,500}\)|https?://\S+|[*`#\[\]]")
_CACHED_WORDS = 16384  # enough for a large API, and a few megabytes in a service that sees new words for ever
_local = threading.local()


def words(text: str) -> list[str]:
    """Returns the lower-case words of a name or text: `listUserIDs` gives list, user, ids."""
    pieces = re.findall(_ASCII_PIECE if text.isascii() else _PIECE, text)
    return [word for piece in pieces for word in _humps(piece)]


@lru_cache(maxsize=_CACHED_WORDS)
def _humps(piece: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _HUMP.split(piece))


@lru_cache(maxsize=_CACHED_WORDS)
def singular(word: str) -> str:
    """Returns the singular of a word, with a common abbreviation written out."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith(("bases", "caches", "ives")):  # inflection makes these basis, cach and -ife
        word = word[:-1]
    elif not _UNCHANGED.fullmatch(word):
        word = inflection.singularize(word) or word  # `s` is no plural
    return _ABBREVIATIONS.get(word, word)


@lru_cache(maxsize=_CACHED_WORDS)
def nouns(name: str) -> tuple[str, ...]:
    """Returns a name's words, each singular."""
    return tuple(singular(word) for word in words(name))


@lru_cache(maxsize=_CACHED_WORDS)
def canonical(name: str) -> str:
    """Returns a name without its case, separators and plurals. Two names bind if this is the same for both."""
    return "".join(nouns(name)) or name


@lru_cache(maxsize=_CACHED_WORDS)
def stem(word: str) -> str:
    if not hasattr(_local, "stemmer"):  # a stemmer must stay in its thread
        _local.stemmer = Stemmer.Stemmer("english", maxCacheSize=0)
    return str(_local.stemmer.stemWord(singular(word)))


@lru_cache(maxsize=_CACHED_WORDS)
def stems(name: str) -> frozenset[str]:
    """Returns the stems of a name's meaningful words: `created_at` and "create" have the same."""
    return frozenset(map(stem, [word for word in words(name) if word not in _JOINING] or words(name)))


def is_plural(word: str) -> bool:
    return word.endswith("s") and singular(word) != word


def terms(text: str) -> list[str]:
    """Returns the text's full-text search terms. They have only letters and digits, so are never Lucene syntax."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))
    found: list[str] = []
    for word in words(text):
        if not word.isascii() and re.match(f"[{_CJK}]", word):  # these scripts have no spaces
            found += [word[start : start + 2] for start in range(max(1, len(word) - 1))]
        elif word not in STOP_WORDS and len(word) <= 40:
            found.append(word if word.isdigit() else stem(word))
    return found


def output_term(name: str) -> str:
    """Returns the single term under which the full-text index stores a result's field."""
    return "".join(words(name))[:100] or "none"


def folded(value: object) -> str:
    """Returns a value as trimmed, case-folded text."""
    return unicodedata.normalize("NFC", str(value)).strip().casefold()


@lru_cache(maxsize=256)  # several rules read the same description in turn
def plain(text: str, limit: int) -> str:
    """Returns the start of a description, on one line and without its markup."""
    return " ".join(_MARKUP.sub(" ", text[: limit * 3]).split())[:limit]


@lru_cache(maxsize=256)
def first_sentence(text: str, limit: int = 200) -> str:
    return re.split(r"(?<=[.!?])\s|。", plain(text, limit), maxsplit=1)[0]


def has_negation(text: str) -> bool:
    return bool(re.search(r"\b(no|not|non|without|never|except)\b|n['’]t\b", text, re.IGNORECASE))


def is_agent_noun(name: str) -> bool:
    """Returns whether it ends as a person's role does: `author`, `assignee`, `created_by`."""
    return name.endswith(("er", "or", "ee", "by"))
