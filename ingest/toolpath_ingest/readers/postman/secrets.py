"""Finds the secrets in a collection. People save live tokens anywhere, so a value is kept only if it looks plain."""

import re
from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

from toolpath_ingest.documents.values import mapping_of, text_of
from toolpath_ingest.model import Json
from toolpath_ingest.text.secrets import MASK, POSSIBLE_SECRET_WORDS, names_a_secret, names_a_setting

VARIABLE = re.compile(r"\{\{([^{}]+)\}\}")

_MIN_SECRET_LENGTH = 6
_MAX_PLAIN_LENGTH = 80
_PLAIN_PIECE = re.compile(
    r"[A-Z]?[a-z]{1,20}([A-Z][a-z]{2,20}){0,5}|[A-Z]{1,14}|\d{1,10}|[a-zA-Z]{1,5}\d{1,3}[a-z]{0,5}\d?"
)
_RANDOM = re.compile(r"(?=.*\d)[\w:=~+-]{16,}|[A-Za-z]{2,6}_(?=.*\d)[A-Za-z0-9]{6,}")
# As in a `curl` example: `Bearer abc123`, `api_key=abc123`, `"password": "abc123"`, `https://ada:abc123@host`.
_QUOTED_SECRET = re.compile(
    r"""(?P<lead>\b(?:Bearer|Basic)\ +|(?i:key|token|secret|password|signature)\\?["']?\ ?[:=]\ ?\\?["']?)
        (?=[\w.~+/=-]{0,200}\d)[\w.~+/=-]{8,}
      | (?<=://)[^\s/@:]{1,100}:[^\s/@]{1,200}(?=@)
      | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*""",
    re.VERBOSE,
)


def is_plain(value: str) -> bool:
    """Returns whether it is made of words, numbers and versions, as `application/json` is and no token is."""
    pieces = re.findall(r"[^\W_]+", value)
    is_short = len(value) <= _MAX_PLAIN_LENGTH and value.isprintable() and not re.search(r"[{}<>@]", value)
    return is_short and all(map(_PLAIN_PIECE.fullmatch, pieces)) and not names_a_secret(value)


def is_random(value: str) -> bool:
    """Returns whether it looks generated, as an id or a token does."""
    return bool(_RANDOM.fullmatch(value)) and not is_plain(value)


class Secrets:
    """The values that a collection and its environment use as credentials, and the variables that hold them."""

    def __init__(self, saved: Any) -> None:
        entries = list(_entries(saved))
        marked = [each for each in entries if each.get("type") == "secret" or names_a_secret(text_of(each["key"]))]
        used = {name for each in marked for name in VARIABLE.findall(text_of(each, "value"))}
        self.variables = {text_of(each["key"]) for each in marked} | {*filterfalse(names_a_setting, used)}
        texts = [text_of(each, "value") for each in entries if text_of(each["key"]) in self.variables]
        values = {text.rpartition(" ")[2] for text in texts if "{{" not in text}
        self._values = sorted(filter(_is_real_secret, values), key=len, reverse=True)

    def scrubbed(self, text: str) -> str:
        for value in self._values:
            if value in text:  # the password `admin` leaves the word `administrator` whole
                pattern = rf"\b{re.escape(value)}\b" if value.isalpha() else re.escape(value)
                text = re.sub(pattern, MASK, text)
        return _QUOTED_SECRET.sub(lambda found: f"{found['lead'] or ''}{MASK}", text)

    def may_keep(self, name: str, value: str) -> bool:
        return bool(value) and not names_a_secret(name) and is_plain(value) and self.scrubbed(value) == value


def _is_real_secret(value: str) -> bool:
    """Returns whether it may be a real secret. A placeholder such as `password` also occurs in descriptions."""
    is_placeholder = value.lower() in (*POSSIBLE_SECRET_WORDS, "string") or value.startswith("<")
    return len(value) >= _MIN_SECRET_LENGTH and not is_placeholder


def _entries(node: Any) -> Iterator[Json]:
    """Yields every `{key, value}` pair: variables, headers, query and form members, and the settings of an auth."""
    if isinstance(node, list):
        for child in node:
            yield from _entries(child)
    elif isinstance(node, dict):
        if "key" in node and "value" in node:
            yield node
        for name, child in node.items():
            yield from _auth_entries(mapping_of(child)) if name == "auth" else _entries(child)


def _auth_entries(auth: Json) -> Iterator[Json]:
    for kind in auth:
        for name, value in auth_settings(auth, kind).items():
            if name == "value":  # of an API key, whose `key` is only the name of its header
                yield {"key": "api key", "value": value}
            elif name not in ("key", "addTokenTo", "tokenName", "client_authentication"):
                yield {"key": name, "value": value}


def auth_settings(auth: Json, kind: str) -> Json:
    """Returns the settings of one kind of auth. Version 2.0 writes an object, and 2.1 a list of pairs."""
    settings = auth.get(kind)
    if isinstance(settings, list):
        return {text_of(each, "key"): each.get("value") for each in map(mapping_of, settings)}
    return mapping_of(settings)
