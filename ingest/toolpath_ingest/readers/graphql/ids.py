"""The types whose ids an argument takes, where the schema says more than `ID`."""

import re
from collections.abc import Iterator, Mapping

import graphql
from graphql import (
    GraphQLArgument,
    GraphQLField,
    GraphQLInputField,
    GraphQLInputObjectType,
    GraphQLObjectType,
    GraphQLSchema,
)

InputValue = GraphQLArgument | GraphQLInputField

_MOST_KINDS = 12  # more share an interface such as `Node`, which says nothing of any


def kinds_taken(schema: GraphQLSchema, arguments: Mapping[str, GraphQLArgument]) -> dict[str, list[str]]:
    """The types whose ids each argument, or member of an input object, takes."""
    kinds = {}
    for place, member in _members(arguments):
        if graphql.get_named_type(member.type).name == "ID":
            found = _listed(schema, member) or _implementing(schema, place.rpartition(".")[2])
            if 0 < len(found) <= _MOST_KINDS:
                kinds[place] = found
    return kinds


def kinds_fetched(schema: GraphQLSchema, field: GraphQLField) -> dict[str, list[str]]:
    """The types whose ids a field like Relay's `node(id)` takes. Left untyped, it would pass for a search."""
    named, key = graphql.get_named_type(field.type), field.args.get("id")
    if key is None or not isinstance(named, graphql.GraphQLInterfaceType | graphql.GraphQLUnionType):
        return {}
    kinds = [each.name for each in schema.get_possible_types(named) if "id" in each.fields]
    return {"id": kinds} if 0 < len(kinds) <= _MOST_KINDS else {}


def _members(arguments: Mapping[str, GraphQLArgument]) -> Iterator[tuple[str, InputValue]]:
    for name, argument in arguments.items():
        yield name, argument
        if isinstance(named := graphql.get_named_type(argument.type), GraphQLInputObjectType):
            yield from ((f"{name}.{inner}", member) for inner, member in named.fields.items())


def _listed(schema: GraphQLSchema, member: InputValue) -> list[str]:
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
