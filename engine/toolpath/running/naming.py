"""The names and keys of a result's rows: from the map, or for an unmapped row from its field names."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from toolpath.query.columns import Row, Rows, are_keys, column_of, fields_in, split_key, usual_key
from toolpath_ingest.jsonschema.learned import unseen_texts
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import EntityFacts, Returns
from toolpath_ingest.model.paths import join, members_of
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.secrets import names_a_secret
from toolpath_ingest.text.words import folded, nouns

_LABELS = """name title login username label nickname summary subject topic headline email slug handle key code
    description text content body message""".split()
_QUALIFIERS = frozenset("display full friendly short user nick real screen public preferred".split())
_WRAPPERS = frozenset("attribute field property metadata profile data node".split())
_KEYS = ("id", "uuid", "gid", "sid", "key", "number")
LONGEST = 80
_LONGEST_VALUE = 30


class RowNames:
    """Names and identifies a tool's rows at a path such as `items[]`. `where` names the list in messages."""

    def __init__(self, tool: ToolSchema | None, at: str, where: str) -> None:
        found = [each for each in (tool and tool.metadata.facts.returns) or () if each.at == at]
        self.entity = found[0].entity if len({each.entity for each in found}) == 1 else ""
        self.where = tool.name if tool else where
        self.is_list = "[]" in at
        self._tool, self._at = tool, at
        self._returns = found[0] if self.entity else Returns(entity="")
        self._facts = (tool and tool.metadata.entities.get(self.entity)) or EntityFacts()
        self._key = self._columns(usual_key(self._facts))
        self._parents = self._columns(
            [path for path, each in self._facts.fields.items() if each.is_ and path not in self._key]
        )
        self._needs_parent = bool(self._facts.within) and not self._has_parent_argument()

    @property
    def thing(self) -> str:
        return self.entity.replace("_", " ") or "item"

    def identities(self, values: list[Any]) -> Sequence[Hashable | None]:
        """Returns each row's key with its parents' keys, or None for a row that lacks them."""
        if not self._key or (self._needs_parent and not self._parents):
            return [None] * len(values)
        rows, columns = Rows.of(values), self._key + (self._parents if self._needs_parent else [])
        if len(columns) > 1:
            keys = zip(*map(rows.scalars, columns), strict=True)
            return [tuple(str(part[0]) for part in key) if all(key) else None for key in keys]
        if are_keys(cells := rows.cells(columns[0])):
            return cells
        return [(key[0] if type(key[0]) is int else str(key[0])) if key else None for key in rows.scalars(columns[0])]

    def key(self, row: Row) -> str:
        return "/".join(str(each) for column in self._key for each in row.scalars(column)[:1])

    def is_key(self, column: str) -> bool:
        return column in self._columns([each for each in self._facts.key or () if isinstance(each, str)])

    def name(self, row: Row) -> str | None:
        names = [each for column in self._columns(self._facts.name or []) for each in row.scalars(column)]
        return str(names[0])[:LONGEST] if names else None if self._facts.name else name_of(row.value)

    def unseen_fields(self, values: list[Any], column: str, name: Any) -> Iterator[tuple[int, str]]:
        """Yields a row's position and a field that holds this name, but that the sampled schema lacks."""
        if not (self._tool and self._tool.metadata.observed and self.entity):
            return
        if not any(each in column for each in self._columns(self._facts.name or []) or self._key):
            return  # it is not the name that is asked for
        schema = at_path(self._tool.output_schema, self._returns.at) or {}
        for at, value in enumerate(values):
            for field, text in unseen_texts(value, schema):
                if folded(text) == folded(name) and field not in self._facts.fields:
                    yield at, field

    def has_shown(self, column: str) -> bool:
        """Returns whether a column is known from this tool's real replies, and not only from its document."""
        if not (self._tool and (observed := self._tool.metadata.observed)):
            return False
        output, paths = self._tool.output_schema, [join(self._at, each) for each in fields_in(column)]
        return any(at_path(output, each) and not at_path(observed.declared, each) for each in paths)

    def caption(self, row: Row, *, with_parents: bool = False) -> str:
        """Returns a row's name and key, as in `nightly (7), dag_id etl`."""
        own = captioned(self.name(row), key) if (key := self.key(row)) else caption_of(row.value)
        return ", ".join([own, *self._parent_keys(row)]) if with_parents else own

    def differences(self, rows: Rows) -> list[str]:
        """Returns a suffix for each caption, with two fields in which the rows differ if only their keys do so far."""
        if len({(self.name(row), *self._parent_keys(row)) for row in rows}) > 1:
            return [""] * len(rows)
        fields = [
            each for each in members_of(rows.values[0]) if each not in self._key and not names_a_secret(str(each))
        ]
        texts = {
            each: [str(own[0])[:_LONGEST_VALUE] if own else "empty" for own in rows.scalars(each)] for each in fields
        }
        differing = [each for each in fields if len(set(texts[each])) > 1][:2]
        return ["".join(f", {each} {texts[each][at]}" for each in differing) for at in range(len(rows))]

    def scope(self, row: Row) -> str:
        """Returns the parents' keys, as in `dag_id etl`, if the row's key is unique only within its parent."""
        return ", ".join(self._parent_keys(row)) if self._facts.within else ""

    def target(self, column: str) -> str | None:
        """Returns the entity that a column refers to, if it is a foreign key."""
        fields = self._facts.fields.items() if column in self._parents else ()
        keys = (key for path, each in fields if self._columns([path]) == [column] for key in each.is_ or ())
        return next((split_key(key)[0] for key in keys), None)

    def _parent_keys(self, row: Row) -> list[str]:
        facts = self._tool.metadata.facts.parameters if self._tool else {}
        columns = [
            f"^{at}" for at, sent in row.arguments.items() if at in facts and facts[at].is_ and sent != facts[at].widest
        ]
        columns = [each for each in columns if row.scalars(each)] or self._parents
        return [f"{each.lstrip('^')} {value}" for each in columns for value in row.scalars(each)[:1]]

    def _has_parent_argument(self) -> bool:
        tool, within = self._tool, tuple(f"{each}." for each in self._facts.within or ())
        required = tool.parameters.get("required", ()) if tool else ()
        facts = [each for place, each in tool.metadata.facts.parameters.items() if place in required] if tool else []
        return any(key.startswith(within) for each in facts if each.widest is None for key in each.is_ or ())

    def _columns(self, paths: list[str]) -> list[str]:
        return [column_of(path, self._facts, self._returns) for path in paths]


def name_of(item: Any) -> str | None:
    """Returns the name of a row that the map does not describe. One with none, such as a membership, has its user's."""
    return _name_among(item) or _name_among(members_of(item).get("user"))


def caption_of(item: Any) -> str:
    """Returns the name and key of a row that the map does not describe, as in `Kettle (3)`."""
    members = {str(key).lower(): value for key, value in members_of(item).items()}
    key = next((members[word] for word in _KEYS if members.get(word) is not None), None)
    return (name_of(item) or str(item)[:LONGEST]) if key is None else captioned(name_of(item), key)


def captioned(name: str | None, key: Any) -> str:
    return f"{name} ({key})" if name and name != str(key) else str(key)


def _name_among(item: Any) -> str | None:
    members = dict(members_of(item))
    for key, inner in list(members.items()):
        if isinstance(inner, dict) and _WRAPPERS.issuperset(nouns(str(key))):
            members = inner | members
    texts = [(nouns(str(key)), value) for key, value in members.items() if isinstance(value, str) and value]
    labels = (
        text for word in _LABELS for key, text in texts if key[-1:] == (word,) and _QUALIFIERS.issuperset(key[:-1])
    )
    return next((text[:LONGEST] for text in labels), None)
