"""The default selection of each type, and the schema of its result.

A selection goes at most three objects deep, and each level has a fixed width. Each type is selected once at each
level of detail, so the cost is linear in the schema however its types refer to each other.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import graphql
from graphql import GraphQLField, GraphQLInterfaceType, GraphQLObjectType, GraphQLSchema

from toolpath_ingest.documents.values import text_of
from toolpath_ingest.model import Json
from toolpath_ingest.model.graphql import ALIAS_MARK
from toolpath_ingest.readers.graphql.arguments import MAX_VARIANTS, in_lists, scalar_schema
from toolpath_ingest.text.secrets import PASSWORD_WORDS, SECRET_WORDS
from toolpath_ingest.text.words import words

_NAMES = ("id", "name", "title", "login", "username", "key", "slug", "number", "code", "handle", "identifier")
_STATES = ("state", "status", "created", "updated", "closed", "type", "kind")
_ROLES = ("author", "owner", "assignee", "creator", "user", "parent")
_FEW = 4
_MAX_DESCRIPTION = 160


class SelectionSize(NamedTuple):
    """How many of an object's values and related objects are selected."""

    values: int
    related: int = 0
    is_result: bool = False  # the field's own result, which may be a payload that wraps the objects of interest


RESULT, FULL = SelectionSize(40, 12, is_result=True), SelectionSize(40, 12)
COMPACT, VALUES, BRIEF = SelectionSize(14, 2), SelectionSize(12), SelectionSize(3)


class FieldSelection(NamedTuple):
    """One selected field with its name and type, or a whole selection set."""

    text: str
    schema: Json
    name: str = ""
    type: str = ""


_TYPE_NAME = FieldSelection("__typename", {"type": "string"}, "__typename", "String!")


def fields_of(named: Any) -> dict[str, GraphQLField]:
    return dict(named.fields) if isinstance(named, GraphQLObjectType | GraphQLInterfaceType) else {}


def is_connection(wrapped: Any) -> bool:
    fields = fields_of(graphql.get_nullable_type(wrapped))
    return "pageInfo" in fields and ("nodes" in fields or "node" in _fields_under(fields.get("edges")))


def needed_arguments(field: GraphQLField) -> set[str]:
    return {name for name, argument in field.args.items() if graphql.is_required_argument(argument)}


def member_of(
    name: str, field: GraphQLField, inner: FieldSelection | None = None, arguments: str = ""
) -> FieldSelection:
    schema = result_schema(field.type, inner)
    if field.description:
        schema = schema | {"description": text_of(field.description)[:_MAX_DESCRIPTION]}
    return FieldSelection(f"{name}{arguments} {{ {inner.text} }}" if inner else name, schema, name, str(field.type))


def result_schema(wrapped: Any, inner: FieldSelection | None) -> Json:
    """Returns the schema of a value of this type, in as many lists as the type has."""
    named = graphql.get_named_type(wrapped)
    if isinstance(named, graphql.GraphQLEnumType):
        return in_lists(wrapped, {"type": "string", "enum": list(named.values)[:50]})
    return in_lists(wrapped, inner.schema if inner else scalar_schema(named.name))


def joined(members: Iterable[FieldSelection], title: str = "") -> FieldSelection:
    listed = list(members) or [_TYPE_NAME]
    schema = {"type": "object", "properties": {member.name: member.schema for member in listed}}
    return FieldSelection(" ".join(member.text for member in listed), schema | ({"title": title} if title else {}))


class Selections:
    def __init__(self, schema: GraphQLSchema) -> None:
        self._schema = schema
        self._cache: dict[tuple[str, SelectionSize], FieldSelection] = {}

    def of(self, wrapped: Any, size: SelectionSize, *, pages_back: bool = False) -> FieldSelection:
        """Returns the default selection of a type. `pages_back` is for a connection with `before` and no `after`."""
        named = graphql.get_named_type(wrapped)
        if pages_back and is_connection(named):
            return self._connection(named, FULL, ("hasPreviousPage", "startCursor"))
        if (named.name, size) not in self._cache:
            if is_connection(named) and size.related:
                selection = self._connection(named, FULL if size.is_result else size, ("hasNextPage", "endCursor"))
            elif graphql.is_abstract_type(named):
                selection = self._variants(named, size)
            else:
                selection = joined(self._members(named, size), named.name)
            self._cache[named.name, size] = selection
        return self._cache[named.name, size]

    def _connection(self, named: Any, size: SelectionSize, page_fields: tuple[str, str]) -> FieldSelection:
        fields = fields_of(named)
        info, edge = _fields_under(fields["pageInfo"]), _fields_under(fields.get("edges"))
        needs_cursors = page_fields[1] not in info and {"cursor", "node"} <= {*edge}
        if "nodes" in fields and not needs_cursors:
            items = self._items("nodes", fields["nodes"], size)
        else:
            cursor = [member_of("cursor", edge["cursor"])] if needs_cursors else []
            items = member_of("edges", fields["edges"], joined([*cursor, self._items("node", edge["node"], size)]))
        page = joined(member_of(name, info[name]) for name in page_fields if name in info)
        members = [items, member_of("pageInfo", fields["pageInfo"], page)]
        if "totalCount" in fields and _is_leaf(fields["totalCount"]):
            members.append(member_of("totalCount", fields["totalCount"]))
        return joined(members)

    def _items(self, name: str, field: GraphQLField, size: SelectionSize) -> FieldSelection:
        if _is_leaf(field):
            return member_of(name, field)
        is_nested = is_connection(graphql.get_named_type(field.type))
        return member_of(name, field, self.of(field.type, VALUES if is_nested else size))

    def _members(self, named: Any, size: SelectionSize) -> list[FieldSelection]:
        fields = {name: field for name, field in fields_of(named).items() if _is_selectable(field)}
        is_wrapper = size.is_result and not any(name in fields for name in _NAMES[:3])
        values = [name for name, field in fields.items() if _is_leaf(field)]
        if not is_wrapper:  # a login's payload is for its token, but a list of users is not for their passwords
            values = [name for name in values if not _is_secret(name)]
        values.sort(key=lambda name: _rank(name, fields[name]))
        if size is BRIEF and "id" in values:
            values = [name for name in values if _rank(name, fields[name])[0] == 0]
        members = [member_of(name, fields[name]) for name in values[: size.values]]
        related = [name for name, field in fields.items() if not _is_leaf(field) and not is_connection(field.type)]
        related.sort(key=lambda name: (name not in _ROLES, not graphql.is_non_null_type(fields[name].type)))
        for position, name in enumerate(related[: size.related]):
            if is_wrapper and position < _FEW:
                inner = FULL
            else:
                inner = VALUES if len(related) <= _FEW and size is not COMPACT else BRIEF
            members.append(member_of(name, fields[name], self.of(fields[name].type, inner)))
        return members

    def _variants(self, named: Any, size: SelectionSize) -> FieldSelection:
        variants = list(self._schema.get_possible_types(named))
        interface_suffices = not size.related and bool(fields_of(named))
        if interface_suffices or not 0 < len(variants) <= MAX_VARIANTS:
            return joined([_TYPE_NAME, *self._members(named, size)], named.name)
        if len(variants) > _FEW:
            size = COMPACT if size.related else BRIEF
        first_of: dict[str, FieldSelection] = {}
        fragments = []
        for variant in variants:
            texts = []
            for member in self._members(variant, size):
                first = first_of.setdefault(member.name, member)
                can_merge = (first.type, first.text) == (member.type, member.text)
                texts.append(member.text if can_merge else f"{member.name}{ALIAS_MARK}{variant.name}: {member.text}")
            if texts:
                fragments.append(f"... on {variant.name} {{ {' '.join(texts)} }}")
        names = [variant.name for variant in variants]
        properties = {name: member.schema for name, member in first_of.items()}
        properties["__typename"] = {"type": "string", "enum": names}
        schema = {"type": "object", "title": " | ".join(names), "properties": properties}
        return FieldSelection(" ".join(["__typename", *fragments]), schema)


def _fields_under(field: GraphQLField | None) -> dict[str, GraphQLField]:
    return fields_of(graphql.get_named_type(field.type)) if field else {}


def _is_secret(name: str) -> bool:
    """Returns whether a field may hold a secret. `credentialId`, `otpEnabled` and a transaction's `nonce` do not."""
    *qualifiers, last = words(name) or [name]
    return last in SECRET_WORDS - {"nonce"} or not (PASSWORD_WORDS | {"token"}).isdisjoint(qualifiers)


def _is_leaf(field: GraphQLField) -> bool:
    return graphql.is_leaf_type(graphql.get_named_type(field.type))


def _is_selectable(field: GraphQLField) -> bool:
    """Returns whether a field works without arguments. A list with a default limit would look complete."""
    is_truncated = any(
        field.args[name].default is not None for name in ("first", "limit", "take") if name in field.args
    )
    return field.deprecation_reason is None and not needed_arguments(field) and not is_truncated


def _rank(name: str, field: GraphQLField) -> tuple[int, int]:
    """Returns a sort key: identifiers first, then the fields that people filter and sort by."""
    parts = words(name) or [""]
    if name in _NAMES:
        return 0, _NAMES.index(name)
    if parts[-1] == "name" or parts == ["id"] or parts[-1] == "uuid":
        return 0, len(_NAMES)
    if parts[0] in _STATES or name in ("email", "description", "url"):
        return 1, len(parts)
    return 2, len(parts)
