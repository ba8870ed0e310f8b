"""Tells the keys of a real result that the API named from those that are data, such as people's or files' names.

A key that is taken for data costs a path, and one that is taken for a name is stored. So a key is a name only on
evidence: it is made of words that fields are made of, or it stands in a record. An object is a record if it has an id
or a name, or if it is one of several rows with the same keys, some of them known. Even there, an unknown key
is left out if it reads as a person's name, or if the call was given it.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from toolpath_ingest.model import Json
from toolpath_ingest.text.words import nouns, words

People = Callable[[Collection[str]], set[str]]  # gives those of some words that are people's names

_MAX_LEVELS = 16
_PLAIN_NAME = re.compile(r"[a-z_@$][A-Za-z_]*")
_IDENTIFIER = re.compile(r"(?:@\w+\.|[a-z]+:|[@$#_]*)[^\W\d_][\w-]*")  # also `@odata.count` and `dc:title`
_TOKEN = re.compile(r".*[_-][A-Za-z0-9]{16}|[A-Z0-9]{16}|[a-z0-9]{24}")  # `sk_live_...`
_IDENTITY = frozenset("id uuid guid uid sid key name title slug login url uri href path type kind".split())
_FIRST_WORDS = frozenset("is has can num number total max min avg next prev previous last first per".split())
_FIELD_WORDS = _IDENTITY | frozenset(
    """account action active address after age amount answer at attribute author available average before body by
    category change child city code color column coordinate comment content context count country created currency
    current cursor data date day deleted description detail distance document due duration edge email embedded
    enabled end entity entry error event feature field file first format from group header height hit hour image
    index information input item label language last lat latitude length level limit line link list lng location lon
    longitude match max member message meta metadata method min mode model month more next node note number object
    offset ok option order output owner page pagination paging parent payload percent phone position postcode
    previous price priority property quantity query radius range rank rate rating reason record ref region resource
    response result role row score self setting size source speed start state statistic status street success sum
    summary symbol tag target temperature text time timestamp timezone to token total unit updated usage user value
    version volume warning weight width x y year z zone""".split()
)


def without_data_keys(value: Any, given: Collection[str], known: Collection[str], people: People) -> Any:
    """The value with a number for each key that is data.

    `given` are the values of the call's arguments, and `known` the nouns of the tool's own definition.
    """
    return _Masker(given, _FIELD_WORDS | set(known), people).masked(value, (), 0)


@dataclass(frozen=True)
class _Masker:
    given: Collection[str]
    known: frozenset[str]
    people: People

    def masked(self, value: Any, columns: Collection[str], level: int) -> Any:
        """Returns the value with its data keys numbered. `columns` are the keys that several rows of its list have."""
        if level > _MAX_LEVELS:
            return None
        if isinstance(value, list):
            counts = Counter(key for row in value if isinstance(row, dict) for key in row)
            shared = {key for key, count in counts.items() if count > 1}
            return [self.masked(row, shared, level + 1) for row in value]
        if not isinstance(value, dict):
            return value
        names = set() if _is_map(value, self.given) else self._names(value, columns)
        personal = self._personal(names)  # a number for one would make a map of its record
        return {
            key if key in names else str(number): self.masked(child, (), level + 1)
            for number, (key, child) in enumerate(value.items())
            if key not in personal
        }

    def _names(self, value: Json, columns: Collection[str]) -> set[str]:
        keys = {key for key in value if self._may_be_a_name(key)}
        if any(_identifies(key, value[key]) for key in keys):
            return keys
        # The types of the values prove nothing: `{"ada": "x", "bob": 7}` looks just like `{"queen": "x", "frames": 7}`.
        known = {key for key in keys if self._is_known(key)}
        lists = [key for key in value if key not in known and isinstance(value[key], list)]
        if len(lists) == 1 and lists[0] in keys and _names_rows(lists[0], value[lists[0]]):
            known.add(lists[0])
        others = keys.intersection(columns) - known
        is_pivot = len(others) > 1 and all(type(value[key]) in (int, float, type(None)) for key in others)
        return known | others if known and not is_pivot else known

    def _may_be_a_name(self, key: Any) -> bool:
        """Whether a key has a name's form. A call may name a real member, so a plain name that it was given counts."""
        if not isinstance(key, str) or not key.isprintable() or (key in self.given and not _PLAIN_NAME.fullmatch(key)):
            return False
        if _IDENTIFIER.fullmatch(key):
            return not _TOKEN.match(key)
        return bool(nouns(key)) and self.known.issuperset(nouns(key))  # "Due date", but not "Ada Lovelace"

    def _personal(self, names: set[str]) -> set[str]:
        unknown = {key: words(key) for key in names if not self._is_known(key)}
        people = self.people({word for own in unknown.values() for word in own if word.isalpha() and len(word) > 2})
        return {key for key, own in unknown.items() if key in self.given or people.intersection(own)}

    def _is_known(self, key: str) -> bool:
        return nouns(key)[-1] in self.known or nouns(key)[0] in _FIRST_WORDS


def _names_rows(key: str, rows: list[Any]) -> bool:
    """Whether it is a plural that holds records, as in `{"colonies": [...]}`."""
    is_plural = key[0].islower() and not key.lower().endswith(nouns(key)[-1])
    return is_plural and all(isinstance(row, dict) for row in rows)


def _identifies(key: str, child: Any) -> bool:
    """Whether this member shows its object to be a record. `{"id": "ID"}` only labels a column called that."""
    last = nouns(key)[-1] if nouns(key) else ""
    is_label = isinstance(child, str) and nouns(child[:80]) == nouns(key)
    return last in _IDENTITY and isinstance(child, str | int if last.endswith("id") else str) and not is_label


def _is_map(value: Json, given: Collection[str]) -> bool:
    """Whether its keys are data, as in `{"AAPL": 189.2}` for a call with "AAPL", and `{"h1": {}, "h2": {}}`."""
    if value and all(key in given for key in value):
        return True
    if not value or not all(isinstance(child, dict) and child for child in value.values()):
        return False
    if all(key in child.values() for key, child in value.items()):
        return True
    first, *others = value.values()
    if not all(child.keys() & first.keys() for child in others):
        return False
    if all(re.search(r"\d|\s|\.[\w-]+\.", str(key)) for key in value):
        return True
    are_alike = bool(others) and all(child.keys() == first.keys() for child in others)
    return are_alike and (len(value) > 5 or not any(_PLAIN_NAME.fullmatch(str(key)) for key in value))
