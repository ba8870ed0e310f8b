"""A mutation field that only groups other mutations, as `billing { closeBooks pay(id: 7) { id } }` does."""

import graphql
from graphql import GraphQLField, GraphQLSchema

from toolpath_ingest.readers.graphql.selections import fields_of, is_connection, needed_arguments

# Not the singular: Graphene calls a payload `CreateUserMutation`.
_GROUP_ENDINGS = ("Mutations", "Ops", "Commands", "Namespace")


def grouped_mutations(schema: GraphQLSchema, field: GraphQLField) -> dict[str, GraphQLField]:
    """Empty for a field that returns a payload or a thing, whose members only read."""
    named = graphql.get_nullable_type(field.type)
    members = fields_of(named)
    if not members or "id" in members or named is schema.query_type:
        return {}
    if named is schema.mutation_type or graphql.get_named_type(named).name.endswith(_GROUP_ENDINGS):
        return members
    asking = [each for each in members.values() if needed_arguments(each) and not is_connection(each.type)]
    return members if asking and (not field.args or 2 * len(asking) >= len(members)) else {}


def signatures(schema: GraphQLSchema, members: dict[str, GraphQLField], levels: int = 2) -> str:
    lines = []
    for name, member in members.items():
        arguments = ", ".join(f"{key}: {argument.type}" for key, argument in member.args.items())
        inner = grouped_mutations(schema, member) if levels > 1 else {}
        result = f" {{ {signatures(schema, inner, levels - 1)} }}" if inner else f": {member.type}"
        lines.append(f"{name}({arguments}){result}" if arguments else f"{name}{result}")
    return "; ".join(lines)
