"""Arguments and input objects as JSON Schemas."""

from collections.abc import Mapping
from typing import Any

import graphql
from graphql import GraphQLArgument, GraphQLEnumType, GraphQLInputField, GraphQLInputObjectType, GraphQLSchema

from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import text_of
from toolpath_ingest.jsonschema.schemas import Schemas
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import words

_BUILT_IN = {"ID": "string", "String": "string", "Int": "integer", "Float": "number", "Boolean": "boolean"}
# A custom scalar may be any JSON value. These common names settle it, by their last word.
_FORMATS = {"datetime": "date-time", "date": "date", "uri": "uri", "url": "uri", "uuid": "uuid", "email": "email"}
_TEXTS = ("id", "string", "html", "markdown", "cursor", "timestamptz")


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
        schema["properties"][name] = _value(member.type) | _notes(member)
        if is_required:
            schema["required"].append(name)
    return schema


def _notes(member: GraphQLArgument | GraphQLInputField) -> Json:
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
