"""The members by which people know a thing: its name, title, login or address."""

import re
from collections.abc import Iterable

from toolpath_ingest.text.words import nouns

_NAME_WORDS = ("name", "title", "login", "username", "label", "nickname", "nick")
_LABEL_WORDS = (*_NAME_WORDS, "summary", "subject", "topic", "headline", "heading")
_WEAK_LABEL_WORDS = ("slug", "handle", "alias", "key", "code", "hostname", "filename", "tag", "number", "identifier")
_OTHER_HANDLES = (("client", "id"), ("tag", "name"))
_LAST_RESORTS = ("description", "text", "content", "body", "message", "value", "url", "path", "reference", "id")
# `display_name` is the thing's own name, and `author_name` is another thing's.
_OWN_QUALIFIERS = frozenset(
    "display full friendly short long user nick global original real screen public legal preferred unique".split()
)
_NAME_PARTS = ((("first", "name"), ("last", "name")), (("given", "name"), ("family", "name")))
WRAPPERS = frozenset(
    """attribute relationship field property metadata meta profile spec data node information detail
    configuration""".split()
)
LABELS_OF_UNKNOWN_THINGS = ("name", "title", "summary", "subject", "login", "username", "email")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_ID_WORDS = ("id", "uuid", "gid", "sid", "key", "number")


def is_email(text: str) -> bool:
    return bool(_EMAIL.fullmatch(text))


def is_spelled_as_a_key(name: str) -> bool:
    """As "web-02" is. "Web Team" and "#web" are what people see, and need not be what an address takes."""
    return bool(re.fullmatch(r"[a-z0-9][a-z0-9._-]*", name))


def is_spelled_as_a_name(text: str) -> bool:
    """As "Ada" and "web team" are. No id looks so."""
    return " " in text or (text.isalpha() and text.istitle())


def has_plain_name(keys: Iterable[str]) -> bool:
    return any(nouns(key.rpartition(".")[2]) in (("name",), ("title",)) or "+" in key for key in keys)


def parted_name(keys: Iterable[str], name: str) -> list[str]:
    """The labels among the members of a `name` that is an object, such as `{first, last}`."""
    by_word = {"".join(nouns(key.rpartition(".")[2])[:1]): key for key in keys}
    labels = [by_word[word] for word in ("full", "formatted", "display") if word in by_word]
    for (first, _), (last, _) in _NAME_PARTS:
        if first in by_word and last in by_word:
            labels.append(f"{by_word[first]}+{by_word[last]}" if " " in name else by_word[first])
    return labels


def label_keys(keys: Iterable[str], name: str, own_nouns: frozenset[str]) -> list[str]:
    """Those of a thing's text members that could hold this name. `own_nouns` are what the thing is called."""
    spelled = {key: nouns(key.rpartition(".")[2]) for key in keys}

    def ending_in(endings: tuple[str, ...]) -> list[str]:
        return [
            key
            for key, words in spelled.items()
            if words and words[-1] in endings and (_OWN_QUALIFIERS | own_nouns).issuperset(words[:-1])
        ]

    if is_email(name):
        addresses = [key for key, words in spelled.items() if {"email", "mail"} & set(words)]
        return addresses + ending_in(("login", "username")) or ending_in(_LABEL_WORDS)
    labels = ending_in(_NAME_WORDS) or ending_in(_LABEL_WORDS)
    # A category with no name has it in `category`.
    labels = labels or [key for key, words in spelled.items() if words and own_nouns.issuperset(words)]
    by_words = {words: key for key, words in spelled.items()}
    for first, last in _NAME_PARTS:
        if first in by_words and last in by_words:
            labels = [key for key in labels if spelled.get(key) != ("title",)]  # a person's is their job
            labels.append(f"{by_words[first]}+{by_words[last]}" if " " in name else by_words[first])
    if " " not in name:
        labels += ending_in(_WEAK_LABEL_WORDS) + [key for key, words in spelled.items() if words in _OTHER_HANDLES]
    others = [key for key, words in spelled.items() if words[-1:] in (("name",), ("title",))]
    descriptions = [key for key, words in spelled.items() if others and words == ("description",)]
    return labels or others + descriptions or ending_in(_WEAK_LABEL_WORDS)


def last_resort_keys(keys: Iterable[str]) -> list[str]:
    """Where a thing with no name, such as a comment, has the words by which people call it."""
    return [key for key in keys if nouns(key.rpartition(".")[2]) in [(word,) for word in _LAST_RESORTS[:-1]]]
