"""Mutation fields that only group other mutations, as in `billing { closeBooks pay(id: 7) { id } }`."""

from collections.abc import Iterator

import graphql
from graphql import GraphQLField, GraphQLSchema

from toolpath_ingest.model import Finding
from toolpath_ingest.model.graphql import MutationGroup
from toolpath_ingest.readers.graphql.selections import fields_of, is_connection, needed_arguments

FieldPath = list[tuple[str, GraphQLField]]  # the groups that lead to a mutation, and then the mutation

# Not the singular: Graphene calls a payload `CreateUserMutation`.
_GROUP_ENDINGS = ("Mutations", "Ops", "Commands", "Namespace")
_MAX_LEVELS = 4
_MAX_GROUP_ARGUMENTS = 20  # each is repeated in every tool of the group


def nested_mutations(schema: GraphQLSchema, warnings: list[Finding]) -> Iterator[FieldPath]:
    """Yields the mutations inside groups. Each group's type is opened once, nearest the top, which ends cycles."""
    opened: set[object] = {schema.mutation_type}
    queue = [[root] for root in fields_of(schema.mutation_type).items()]
    for path in queue:
        field = path[-1][1]
        named, members = graphql.get_named_type(field.type), grouped_mutations(schema, field)
        if not members:
            if len(path) > 1 and named is not schema.query_type:
                yield path
        elif named in opened or len(path) > _MAX_LEVELS or len(field.args) > _MAX_GROUP_ARGUMENTS:
            message = f"The mutations inside it get no tools of their own here: {', '.join(members)[:400]}."
            message += f" A call of {path[0][0]} names one in `selection`, which cannot hold a find."
            warnings.append(Finding(code="unsupported", where=".".join(name for name, _ in path), message=message))
        else:
            opened.add(named)
            queue += [[*path, member] for member in members.items()]


def flattened(path: FieldPath) -> tuple[GraphQLField, list[MutationGroup]]:
    """Returns one field that takes its groups' arguments too. The `id` of `post(id) { addTag }` becomes `post_id`."""
    *parents, (_, field) = path
    arguments, groups = dict(field.args), []
    for name, parent in parents:
        groups.append(group := MutationGroup(field=name))
        for key, argument in parent.args.items():
            parameter = key
            while parameter == "id" or parameter in arguments:
                parameter = f"{name}_{parameter}"
            arguments[parameter], group.arguments[key] = argument, parameter
    return GraphQLField(field.type, arguments, None, None, field.description, field.deprecation_reason), groups


def grouped_mutations(schema: GraphQLSchema, field: GraphQLField) -> dict[str, GraphQLField]:
    """Returns the mutations that a field groups. A payload or a plain object groups none."""
    named = graphql.get_nullable_type(field.type)
    members = fields_of(named)
    if not members or "id" in members or named is schema.query_type:
        return {}
    if named is schema.mutation_type or graphql.get_named_type(named).name.endswith(_GROUP_ENDINGS):
        return members
    with_arguments = [each for each in members.values() if needed_arguments(each) and not is_connection(each.type)]
    return members if with_arguments and (not field.args or 2 * len(with_arguments) >= len(members)) else {}


def signatures(schema: GraphQLSchema, members: dict[str, GraphQLField], levels: int = 2) -> str:
    """Returns the mutations' GraphQL signatures, for a model to choose from."""
    lines = []
    for name, member in members.items():
        arguments = ", ".join(f"{key}: {argument.type}" for key, argument in member.args.items())
        inner = grouped_mutations(schema, member) if levels > 1 else {}
        result = f" {{ {signatures(schema, inner, levels - 1)} }}" if inner else f": {member.type}"
        lines.append(f"{name}({arguments}){result}" if arguments else f"{name}{result}")
    return "; ".join(lines)
