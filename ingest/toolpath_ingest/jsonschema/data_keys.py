"""Separates the field names of a real response from its keys that are data, such as the names of people or files.

Dropping a field costs a path, but storing a data key is a leak. So a key is kept only on evidence:

- All of its words are in the vocabulary, which holds common field words and the words of the API's own document.
- Or it is a member of a record, and nothing marks it as data (see `_KeyFilter._unfamiliar_fields`).
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from toolpath_ingest.model import Json
from toolpath_ingest.text.words import STOP_WORDS, nouns

People = Callable[[Collection[str]], set[str]]  # returns those of the words that are people's names

_MAX_LEVELS = 16
_PLAIN_NAME = re.compile(r"[a-z_@$][A-Za-z_]*")
_IDENTIFIER = re.compile(r"(?:@\w+\.|[a-z]+:|[@$#_]*)[A-Za-z][\w-]*", re.ASCII)  # also `@odata.count` and `dc:title`
_TOKEN = re.compile(r".*[_-][A-Za-z0-9]{16}|[A-Z0-9]{16}|[a-z0-9]{24}")  # `sk_live_...`
_IDENTITY = frozenset("id uuid guid uid sid key name title slug login url uri href path type kind".split())
_FIELD_WORDS = (
    STOP_WORDS
    | _IDENTITY
    | frozenset(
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
    version volume warning weight width x y year z zone avg odata per prev""".split()
    )
)


def without_data_keys(
    value: Any, arguments: Collection[str], values: Collection[str], vocabulary: Collection[str], people: People
) -> Any:
    """Returns the value with each data key dropped from its record, or replaced by a number in any other object.

    `arguments` are the strings that the call sent, and `values` those that it sent or received.
    """
    return _KeyFilter(arguments, values, _FIELD_WORDS.union(vocabulary), people).filtered(value, Counter(), 0)


@dataclass(frozen=True)
class _KeyFilter:
    arguments: Collection[str]
    values: Collection[str]
    vocabulary: frozenset[str]
    people: People

    def filtered(self, value: Any, columns: Counter[str], level: int) -> Any:
        """Returns the value without data keys. For one of several rows, `columns` counts the rows with each key."""
        if level > _MAX_LEVELS:
            return None
        if isinstance(value, list):
            rows = [row for row in value if isinstance(row, dict)]
            columns = Counter(key for row in rows for key in row if len(rows) > 1)
            return [self.filtered(row, columns, level + 1) for row in value]
        if not isinstance(value, dict):
            return value
        names, is_record = (set(), False) if _is_map(value, self.arguments) else self._field_names(value, columns)
        return {
            key if key in names else str(number): self.filtered(child, Counter(), level + 1)
            for number, (key, child) in enumerate(value.items())
            if key in names or not is_record  # numbered keys would turn a record into a map
        }

    def _field_names(self, value: Json, columns: Counter[str]) -> tuple[set[str], bool]:
        """Returns the keys that are field names, and whether the object is a record."""
        keys = {key for key in value if self._is_well_formed(key)}
        familiar = {key for key in keys if not self._new_words(key)}
        others = keys - familiar
        affixed = {key for key in others if self._has_familiar_end(key)}
        is_row = any(columns[key] > 1 for key in familiar | affixed) and not _is_pivot(value, others - affixed)
        if is_row or any(_identifies(key, value[key]) for key in keys):
            return familiar | self._unfamiliar_fields(value, others, familiar | affixed, columns), True
        # The types of the values prove nothing: `{"ada": "x", "bob": 7}` looks just like `{"queen": "x", "frames": 7}`.
        lists = [key for key in value if key not in familiar and isinstance(value[key], list)]
        candidates = {key for key in lists if len(lists) == 1 and key in keys and _holds_rows(key, value[key])}
        if familiar or len(affixed) == len(value) > 2:  # an envelope, such as `{"total": 9, "swarm_count": 2}`
            candidates |= {key for key in affixed if not isinstance(value[key], dict | list)}
        names = familiar | self._unfamiliar_fields(value, candidates, familiar, columns)
        return {key for key in names if " " not in key}, False

    def _unfamiliar_fields(self, value: Json, keys: set[str], peers: set[str], columns: Counter[str]) -> set[str]:
        """Returns those of the keys with new words that behave like the field names in `peers`."""
        is_capitalized = any(key[0].isupper() for key in peers - keys or peers)
        shapes = Counter(frozenset(value[key]) for key in keys - peers if isinstance(value[key], dict) and value[key])
        fields = {
            key
            for key in keys
            if key not in self.values  # a string that is a value elsewhere is data here too
            and (is_capitalized or not key[0].isupper())  # an API has one naming convention
            and columns[key] != 1  # the rows of a list share their fields
            and not (key not in peers and isinstance(value[key], dict) and shapes[frozenset(value[key])] > 1)
        }
        # No structure tells `{"id": 1, "ada": 3}` from `{"id": 1, "brood": 3}`, so only the word itself can.
        people = self.people({word for key in fields for word in self._new_words(key) if len(word) > 2})
        return {key for key in fields if people.isdisjoint(self._new_words(key))}

    def _is_well_formed(self, key: Any) -> bool:
        """Returns whether a key could be a field name. An argument may name a real field, if in a plain spelling."""
        if not isinstance(key, str) or not key.isprintable() or not nouns(key):
            return False
        if key in self.arguments and not _PLAIN_NAME.fullmatch(key):
            return False
        if _IDENTIFIER.fullmatch(key):
            return not _TOKEN.match(key)
        return self.vocabulary.issuperset(nouns(key))  # "Due date", but not "Ada Lovelace"

    def _has_familiar_end(self, key: str) -> bool:
        return any(len(word) > 1 and word in self.vocabulary for word in (nouns(key)[0], nouns(key)[-1]))

    def _new_words(self, key: str) -> set[str]:
        """Returns the words of a key that the vocabulary lacks, without a short number at their end."""
        return {re.sub(r"(?<!\d)\d\d?$", "", word) for word in nouns(key)} - self.vocabulary - {""}


def _is_pivot(row: Json, unfamiliar: set[str]) -> bool:
    """Returns whether a row with no id has a column for each person or thing, as `{"month": 5, "ada": 3, "bo": 1}`."""
    types = {type(row[key]) for key in unfamiliar} - {type(None)}
    return len(unfamiliar) > 1 and (types <= {int, float} or (len(types) == 1 and 2 * len(unfamiliar) > len(row)))


def _holds_rows(key: str, rows: list[Any]) -> bool:
    """Returns whether the key is a plural over a list of records, as in `{"colonies": [...]}`."""
    is_plural = key[0].islower() and not key.lower().endswith(nouns(key)[-1])
    return is_plural and all(isinstance(row, dict) for row in rows)


def _identifies(key: str, child: Any) -> bool:
    """Returns whether this member is an id or a name. `{"id": "ID"}` is neither: it labels a column."""
    last = nouns(key)[-1]
    is_label = isinstance(child, str) and nouns(child[:80]) == nouns(key)
    return last in _IDENTITY and isinstance(child, str | int if last.endswith("id") else str) and not is_label


def _is_map(value: Json, arguments: Collection[str]) -> bool:
    """Returns whether all keys are data, as in `{"AAPL": 189.2}` for a call with "AAPL", and `{"h1": {}, "h2": {}}`."""
    if value and all(key in arguments for key in value):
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
