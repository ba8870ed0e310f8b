"""A request's `{{variables}}`, as its collection, folders and environment set them."""

import re
from collections import ChainMap
from dataclasses import dataclass
from typing import Any

from toolpath_ingest.documents.values import is_true, mappings_in, text_of
from toolpath_ingest.readers.postman.secrets import VARIABLE, Secrets

_MOST_ROUNDS = 8  # a value may hold further variables, and even itself
_LONGEST_VALUE = 2_000
_MOST_IN_A_TEXT = 100


@dataclass(frozen=True)
class Variables:
    """An environment's value wins over a folder's, and a folder's over the collection's."""

    values: ChainMap[str, str]
    secrets: Secrets

    def within(self, entries: Any) -> "Variables":
        environment, *outer = self.values.maps
        return Variables(ChainMap(environment, values_of(entries), *outer), self.secrets)

    def filled(self, text: str) -> str:
        """The text with its variables filled in, but for those that are unset or secret."""
        for _ in range(_MOST_ROUNDS):
            if "{{" not in text or len(text) > _LONGEST_VALUE:
                break
            text = VARIABLE.sub(self._value, text, _MOST_IN_A_TEXT)
        return text

    def _value(self, written: re.Match[str]) -> str:
        value = self.values.get(written[1], written[0])
        return written[0] if self.secrets.is_variable(written[1]) or len(value) > _LONGEST_VALUE else value


def values_of(entries: Any) -> dict[str, str]:
    """The enabled variables by name. An empty one counts as unset."""
    values = {}
    for entry in mappings_in(entries):
        if is_enabled(entry) and (value := value_of(entry)):
            values[text_of(entry.get("key") or entry.get("id"))] = value
    return values


def value_of(entry: dict[str, Any]) -> str:
    value = entry.get("value")
    return str(value).lower() if isinstance(value, bool) else text_of(value)


def is_enabled(entry: dict[str, Any]) -> bool:
    return not is_true(entry.get("disabled")) and is_true(entry.get("enabled", True))
