"""What each of a result's rows is called, and what tells it from the others: by the map, or else by its looks."""

from collections.abc import Hashable
from typing import Any

from toolpath.query.columns import Row, column_of, usual_key
from toolpath_ingest.jsonschema.learned import unseen_texts
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import EntityFacts, Returns
from toolpath_ingest.model.paths import members_of
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.words import folded, nouns

_LABELS = """name title login username label nickname summary subject topic headline email slug handle key code
    description text content body message""".split()
_QUALIFIERS = frozenset("display full friendly short user nick real screen public preferred".split())
_WRAPPERS = frozenset("attribute field property metadata profile data node".split())
_KEYS = ("id", "uuid", "gid", "sid", "key", "number")
LONGEST = 80


class Naming:
    """For the rows at a path such as `items[]`. `where` names the list in messages."""

    def __init__(self, tool: ToolSchema | None, at: str, where: str) -> None:
        found = [each for each in (tool and tool.metadata.facts.returns) or () if each.at == at]
        self.entity = found[0].entity if len({each.entity for each in found}) == 1 else ""
        self.where = tool.name if tool else where
        self._tool = tool
        self._returns = found[0] if self.entity else Returns(entity="")
        self._facts = (tool and tool.metadata.entities.get(self.entity)) or EntityFacts()
        self._key = self._columns(usual_key(self._facts))
        self._parents = self._columns(
            [path for path, each in self._facts.fields.items() if each.is_ and path not in self._key]
        )
        self._needs_parent = bool(self._facts.within) and not self._has_parent_argument()
        self._sole_key = self._key[0] if len(self._key) == 1 and not self._needs_parent else None

    @property
    def thing(self) -> str:
        return self.entity.replace("_", " ") or "item"

    def identity(self, value: Any) -> Hashable | None:
        """A row's key with those of its parents, within one list. None if the row does not show them."""
        if type(value) is dict and type(own := value.get(self._sole_key)) in (str, int) and own != "":
            return (str(own),)
        row, needs_parent = Row(value), self._needs_parent
        keys = [row.scalars(column) for column in (*self._key, *(self._parents if needs_parent else ()))]
        is_known = bool(self._key) and all(keys) and (bool(self._parents) or not needs_parent)
        return tuple(str(each[0]) for each in keys) if is_known else None

    def name(self, row: Row) -> str | None:
        names = [each for column in self._columns(self._facts.name or []) for each in row.scalars(column)]
        return str(names[0])[:LONGEST] if names else None if self._facts.name else name_of(row.value)

    def unseen_field(self, row: Row, column: str, name: Any) -> str | None:
        """A field that holds this name, and that the sample from which the rows' shape was learned did not show."""
        if not (self._tool and self._tool.metadata.observed and self.entity):
            return None
        if not any(each in column for each in self._columns(self._facts.name or []) or self._key):
            return None  # it is not the name that is asked for
        texts = unseen_texts(row.value, at_path(self._tool.output_schema, self._returns.at) or {})
        unknown = (field for field, text in texts if folded(text) == folded(name))
        return next((each for each in unknown if each not in self._facts.fields), None)

    def caption(self, row: Row, *, with_parents: bool = False) -> str:
        """As in `nightly (7), dag_id etl`."""
        key = "/".join(str(each) for column in self._key for each in row.scalars(column)[:1])
        name = self.name(row)
        own = (f"{name} ({key})" if name and name != key else key) if key else caption_of(row.value)
        return ", ".join([own, *self._parent_keys(row)]) if with_parents else own

    def scope(self, row: Row) -> str:
        """As in `dag_id etl`, if the row's key is unique only within its parent."""
        return ", ".join(self._parent_keys(row)) if self._facts.within else ""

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
    """An issue is known by its own title, and a membership, which has none, by its user's name."""
    return _name_among(item) or _name_among(members_of(item).get("user"))


def caption_of(item: Any) -> str:
    """As in `Kettle (3)`."""
    members = {str(key).lower(): value for key, value in members_of(item).items()}
    key = next((members[word] for word in _KEYS if members.get(word) is not None), None)
    name = name_of(item)
    if name and key is not None:
        return f"{name} ({key})"
    return name or str(item if key is None else key)[:LONGEST]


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
