"""Arguments and input objects as JSON Schemas, and the types whose ids they take."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import graphql
from graphql import (
    GraphQLArgument,
    GraphQLEnumType,
    GraphQLField,
    GraphQLInputField,
    GraphQLInputObjectType,
    GraphQLObjectType,
    GraphQLSchema,
)

from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import text_of
from toolpath_ingest.jsonschema.schemas import Schemas
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import words

_BUILT_IN = {"ID": "string", "String": "string", "Int": "integer", "Float": "number", "Boolean": "boolean"}
# A custom scalar may be any JSON value. These common names settle it, by their last word.
_FORMATS = {"datetime": "date-time", "date": "date", "uri": "uri", "url": "uri", "uuid": "uuid", "email": "email"}
_TEXTS = ("id", "string", "html", "markdown", "cursor", "timestamptz")
InputValue = GraphQLArgument | GraphQLInputField

_MAX_KINDS = 12  # more share an interface such as `Node`, which says nothing of any


def scalar_schema(name: str) -> Json:
    if name in _BUILT_IN:
        return {"type": _BUILT_IN[name]}
    parts = words(name) or [""]
    if found := _FORMATS.get("".join(parts[-2:])) or _FORMATS.get(parts[-1]):
        return {"type": "string", "format": found}
    return {"type": "string"} if parts[-1] in _TEXTS else {}


class InputSchemas:
    """Each named type is defined once and inlined within a budget, so a cyclic filter costs a bounded amount."""

    def __init__(self, schema: GraphQLSchema) -> None:
        definitions: Json = {}
        for name, named in schema.type_map.items():
            if isinstance(named, GraphQLInputObjectType):
                definitions[name] = _object(named.fields)
            elif isinstance(named, GraphQLEnumType):
                definitions[name] = {"type": "string", "enum": list(named.values)}
        self._schemas = Schemas(Resolver({"$defs": definitions}))

    def of(self, arguments: Mapping[str, GraphQLArgument]) -> Json:
        return self._schemas.inline(_object(arguments), "input")


def _object(members: Mapping[str, GraphQLArgument | GraphQLInputField]) -> Json:
    schema: Json = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
    for name, member in members.items():
        is_required = graphql.is_non_null_type(member.type) and member.default is None
        schema["properties"][name] = _value(member.type) | _annotations(member)
        if is_required:
            schema["required"].append(name)
    return schema


def _annotations(member: GraphQLArgument | GraphQLInputField) -> Json:
    notes: Json = {}
    if member.description:
        notes["description"] = text_of(member.description)
    if member.default is not None and member.default.literal is not None:
        notes["default"] = graphql.value_from_ast_untyped(member.default.literal)
    if member.deprecation_reason is not None:
        notes["deprecated"] = True
    return notes


def _value(wrapped: Any) -> Json:
    inner = graphql.get_nullable_type(wrapped)
    if isinstance(inner, graphql.GraphQLList):
        return {"type": "array", "items": _value(inner.of_type)}
    name = graphql.get_named_type(wrapped).name
    return scalar_schema(name) if isinstance(inner, graphql.GraphQLScalarType) else {"$ref": f"#/$defs/{name}"}


def kinds_taken(schema: GraphQLSchema, arguments: Mapping[str, GraphQLArgument]) -> dict[str, list[str]]:
    """The types whose ids each argument, or member of an input object, takes."""
    kinds = {}
    for place, member in _members(arguments):
        if graphql.get_named_type(member.type).name == "ID":
            found = _types_in_directive(schema, member) or _implementing(schema, place.rpartition(".")[2])
            if 0 < len(found) <= _MAX_KINDS:
                kinds[place] = found
    return kinds


def kinds_fetched(schema: GraphQLSchema, field: GraphQLField) -> dict[str, list[str]]:
    """The types whose ids a field like Relay's `node(id)` takes. Left untyped, it would pass for a search."""
    named, key = graphql.get_named_type(field.type), field.args.get("id")
    if key is None or not isinstance(named, graphql.GraphQLInterfaceType | graphql.GraphQLUnionType):
        return {}
    kinds = [each.name for each in schema.get_possible_types(named) if "id" in each.fields]
    return {"id": kinds} if 0 < len(kinds) <= _MAX_KINDS else {}


def _members(arguments: Mapping[str, GraphQLArgument]) -> Iterator[tuple[str, InputValue]]:
    for name, argument in arguments.items():
        yield name, argument
        if isinstance(named := graphql.get_named_type(argument.type), GraphQLInputObjectType):
            yield from ((f"{name}.{inner}", member) for inner, member in named.fields.items())


def _types_in_directive(schema: GraphQLSchema, member: InputValue) -> list[str]:
    """The object types that a directive lists, as in `@possibleTypes(concreteTypes: ["Issue"])`."""
    for directive in (member.ast_node and member.ast_node.directives) or ():
        for argument in directive.arguments or ():
            names = graphql.value_from_ast_untyped(argument.value)
            types = [schema.get_type(str(name)) for name in names] if isinstance(names, list) else []
            if types and all(isinstance(each, GraphQLObjectType) for each in types):
                return list(names)
    return []


def _implementing(schema: GraphQLSchema, name: str) -> list[str]:
    """The types of the interface that a name points to: those of `Starrable` for `starrableId`."""
    stem = re.sub(r"_?(Id|ID|id)s?$", "", name)
    named = schema.get_type(stem[:1].upper() + stem[1:])
    if not isinstance(named, graphql.GraphQLInterfaceType | graphql.GraphQLUnionType):
        return []
    return [each.name for each in schema.get_possible_types(named)]
