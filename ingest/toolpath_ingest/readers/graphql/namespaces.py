"""A mutation field that only groups other mutations, as `billing { closeBooks pay(id: 7) { id } }` does."""

from collections.abc import Iterator
from dataclasses import dataclass

import graphql
from graphql import GraphQLArgument, GraphQLField, GraphQLSchema

from toolpath_ingest.model import Finding
from toolpath_ingest.model.graphql import MutationGroup
from toolpath_ingest.readers.graphql.selections import fields_of, is_connection, needed_arguments

# Not the singular: Graphene calls a payload `CreateUserMutation`.
_GROUP_ENDINGS = ("Mutations", "Ops", "Commands", "Namespace")
_MAX_LEVELS = 4
_MAX_GROUP_ARGUMENTS = 20  # each is repeated in every tool of the group


@dataclass(frozen=True)
class NestedMutation:
    """A mutation, and the groups that lead to it, each with its name."""

    name: str
    field: GraphQLField
    within: tuple[tuple[str, GraphQLField], ...] = ()

    @property
    def path(self) -> list[str]:
        return [*(name for name, _ in self.within), self.name]

    def flattened(self) -> tuple[GraphQLField, list[MutationGroup]]:
        """As one field that takes the groups' arguments too. The `id` of `post(id) { addTag }` becomes `post_id`."""
        arguments: dict[str, GraphQLArgument] = dict(self.field.args)
        groups = []
        for name, holder in self.within:
            groups.append(group := MutationGroup(field=name))
            for key, argument in holder.args.items():
                parameter = key
                while parameter == "id" or parameter in arguments:
                    parameter = f"{name}_{parameter}"
                arguments[parameter], group.arguments[key] = argument, parameter
        field = self.field
        return GraphQLField(field.type, arguments, None, None, field.description, field.deprecation_reason), groups


def nested_mutations(schema: GraphQLSchema, warnings: list[Finding]) -> Iterator[NestedMutation]:
    """The mutations inside groups. Each group's type is opened once, nearest the top, which ends cycles."""
    opened: set[object] = {schema.mutation_type}
    queue = [NestedMutation(name, field) for name, field in fields_of(schema.mutation_type).items()]
    for each in queue:
        named, members = graphql.get_named_type(each.field.type), grouped_mutations(schema, each.field)
        if not members:
            if each.within and named is not schema.query_type:
                yield each
        elif named in opened or len(each.within) >= _MAX_LEVELS or len(each.field.args) > _MAX_GROUP_ARGUMENTS:
            message = f"The mutations inside it get no tools of their own here: {', '.join(members)[:400]}."
            message += f" A call of {each.path[0]} names one in `selection`, where no find can stand."
            warnings.append(Finding(code="unsupported", where=".".join(each.path), message=message))
        else:
            opened.add(named)
            queue += [
                NestedMutation(name, field, (*each.within, (each.name, each.field))) for name, field in members.items()
            ]


def grouped_mutations(schema: GraphQLSchema, field: GraphQLField) -> dict[str, GraphQLField]:
    """The mutations that a field groups. Empty if it returns a payload or an object, whose members only read."""
    named = graphql.get_nullable_type(field.type)
    members = fields_of(named)
    if not members or "id" in members or named is schema.query_type:
        return {}
    if named is schema.mutation_type or graphql.get_named_type(named).name.endswith(_GROUP_ENDINGS):
        return members
    with_arguments = [each for each in members.values() if needed_arguments(each) and not is_connection(each.type)]
    return members if with_arguments and (not field.args or 2 * len(with_arguments) >= len(members)) else {}


def signatures(schema: GraphQLSchema, members: dict[str, GraphQLField], levels: int = 2) -> str:
    lines = []
    for name, member in members.items():
        arguments = ", ".join(f"{key}: {argument.type}" for key, argument in member.args.items())
        inner = grouped_mutations(schema, member) if levels > 1 else {}
        result = f" {{ {signatures(schema, inner, levels - 1)} }}" if inner else f": {member.type}"
        lines.append(f"{name}({arguments}){result}" if arguments else f"{name}{result}")
    return "; ".join(lines)
