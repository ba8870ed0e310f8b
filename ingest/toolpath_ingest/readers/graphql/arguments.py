"""Arguments and input objects as JSON Schemas, and the types whose ids they take."""

import re
from collections.abc import Mapping
from typing import Any

import graphql
from graphql import GraphQLArgument, GraphQLField, GraphQLInputObjectType, GraphQLSchema

from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import text_of
from toolpath_ingest.jsonschema.schemas import Schemas
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import words

InputValue = GraphQLArgument | graphql.GraphQLInputField

MAX_VARIANTS = 12  # an interface with more types, such as `Node`, is too general to use
_BUILT_IN = {"ID": "string", "String": "string", "Int": "integer", "Float": "number", "Boolean": "boolean"}
# A custom scalar may be any JSON value. The last word of its name often gives the type.
_FORMATS = {"datetime": "date-time", "date": "date", "uri": "uri", "url": "uri", "uuid": "uuid", "email": "email"}
_TEXTS = ("id", "string", "html", "markdown", "cursor", "timestamptz")


def scalar_schema(name: str) -> Json:
    if name in _BUILT_IN:
        return {"type": _BUILT_IN[name]}
    parts = words(name) or [""]
    if found := _FORMATS.get("".join(parts[-2:])) or _FORMATS.get(parts[-1]):
        return {"type": "string", "format": found}
    return {"type": "string"} if parts[-1] in _TEXTS else {}


def in_lists(wrapped: Any, schema: Json) -> Json:
    """Returns the schema inside as many arrays as the type has lists."""
    bare = graphql.get_nullable_type(wrapped)
    return {"type": "array", "items": in_lists(bare.of_type, schema)} if graphql.is_list_type(bare) else schema


def input_schemas(schema: GraphQLSchema) -> Schemas:
    """Returns an inliner for `object_schema`. Its budget bounds the size of a cyclic filter type."""
    definitions: Json = {}
    for name, named in schema.type_map.items():
        if isinstance(named, GraphQLInputObjectType):
            definitions[name] = object_schema(named.fields)
        elif isinstance(named, graphql.GraphQLEnumType):
            definitions[name] = {"type": "string", "enum": list(named.values)}
    return Schemas(Resolver({"$defs": definitions}))


def object_schema(members: Mapping[str, InputValue]) -> Json:
    """Returns the schema of arguments or of an input object's fields, with a `$ref` for each named type."""
    required = [name for name, each in members.items() if graphql.is_non_null_type(each.type) and each.default is None]
    properties = {name: _member_schema(each) for name, each in members.items()}
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _member_schema(member: InputValue) -> Json:
    named = graphql.get_named_type(member.type)
    item = scalar_schema(named.name) if graphql.is_scalar_type(named) else {"$ref": f"#/$defs/{named.name}"}
    schema = in_lists(member.type, item) | {"description": text_of(member.description)}
    if member.default is not None and member.default.literal is not None:
        schema["default"] = graphql.value_from_ast_untyped(member.default.literal)
    return schema | {"deprecated": member.deprecation_reason is not None}


def hides_rows(name: str, argument: GraphQLArgument) -> bool:
    """Returns whether a list argument's default filters, as `includeDrafts = false` and `states = [OPEN]` do."""
    default, terms = _member_schema(argument).get("default"), set(words(name))
    if isinstance(default, bool):
        return bool(terms & ({"only", "exclude", "hide"} if default else {"include", "show"}))
    choices = getattr(graphql.get_named_type(argument.type), "values", ())
    is_state = bool(terms & {"state", "states", "status", "statuses"}) and default != "ALL"
    return bool(default) and (len(default) < len(choices) if isinstance(default, list) else is_state)


def id_types(schema: GraphQLSchema, field: GraphQLField, *, is_query: bool) -> dict[str, list[str]]:
    """Returns the object types that each `ID` argument or input field refers to, where the schema tells."""
    found = {}
    if is_query and "id" in field.args:  # as Relay's `node(id)`, which would otherwise pass for a search
        names = [each.name for each in object_types(schema, graphql.get_named_type(field.type)) if "id" in each.fields]
        found = {"id": names} if 0 < len(names) <= MAX_VARIANTS else {}
    for place, member in argument_places(field).items():
        if graphql.get_named_type(member.type).name == "ID":
            names = _types_in_directive(schema, member) or _types_named_by(schema, place.rpartition(".")[2])
            if 0 < len(names) <= MAX_VARIANTS:
                found[place] = names
    return found


def argument_places(field: GraphQLField) -> dict[str, InputValue]:
    """Returns a field's arguments, and the members of those that are input objects, by paths such as `input.id`."""
    places: dict[str, InputValue] = {}
    for name, argument in field.args.items():
        members = getattr(graphql.get_named_type(argument.type), "fields", {})
        places |= {name: argument} | {f"{name}.{inner}": member for inner, member in members.items()}
    return places


def object_types(schema: GraphQLSchema, named: Any) -> list[graphql.GraphQLObjectType]:
    return schema.get_possible_types(named) if graphql.is_abstract_type(named) else []


def _types_named_by(schema: GraphQLSchema, argument: str) -> list[str]:
    """Returns the types that an argument such as `starrableId` names. Their `id` must be the only fit."""
    stem = re.sub(r"_?(Id|ID|id)s?$", "", argument)
    named = schema.get_type(stem[:1].upper() + stem[1:])
    ids = {name for name, each in getattr(named, "fields", {}).items() if str(each.type).rstrip("!") == "ID"}
    if isinstance(named, graphql.GraphQLObjectType) and "id" in ids and argument.removesuffix("s") not in ids:
        return [named.name]
    return [each.name for each in object_types(schema, named)]


def _types_in_directive(schema: GraphQLSchema, member: InputValue) -> list[str]:
    """Returns the object types that a directive lists, as in `@possibleTypes(concreteTypes: ["Issue"])`."""
    for directive in (member.ast_node and member.ast_node.directives) or ():
        for argument in directive.arguments or ():
            names = graphql.value_from_ast_untyped(argument.value)
            types = [schema.get_type(str(name)) for name in names] if isinstance(names, list) else []
            if types and all(isinstance(each, graphql.GraphQLObjectType) for each in types):
                return list(names)
    return []
