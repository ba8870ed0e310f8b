"""Builds a schema from SDL or an introspection result."""

from typing import Any, cast

import graphql
from graphql import GraphQLError, GraphQLSchema, GraphQLSyntaxError
from graphql.language import ast

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.limits import MAX_VALUES, too_deep
from toolpath_ingest.model import Json

MAX_FIELDS = MAX_VALUES // 10  # a field costs as much to parse as ten JSON values

_DEFINITION_OF: dict[type, Any] = {
    ast.ObjectTypeExtensionNode: ast.ObjectTypeDefinitionNode,
    ast.InterfaceTypeExtensionNode: ast.InterfaceTypeDefinitionNode,
    ast.InputObjectTypeExtensionNode: ast.InputObjectTypeDefinitionNode,
}


def parsed(text: str, where: str) -> ast.DocumentNode:
    if text.count(":") > MAX_FIELDS:
        raise LimitError(f"{where} holds more than the limit of {MAX_FIELDS:,} fields and arguments.")
    try:
        return graphql.parse(text, no_location=True)
    except GraphQLSyntaxError as error:
        if "nested too deeply" in error.message:
            raise too_deep(where) from None
        line = error.locations[0].line if error.locations else 1
        if "<EOF>" in error.message or "Unterminated" in error.message:
            raise SourceError(f"{where} is truncated: its GraphQL ends early, at line {line}.") from None
        raise SourceError(f"{where} is not valid GraphQL, at line {line}: {error.message[:200]}") from None


def schema_from_sdl(text: str, where: str) -> GraphQLSchema:
    document = _with_each_type_once(parsed(text, where))
    try:
        # Published schemas use directives that they do not declare, and repeat fields. Neither harms a caller.
        return graphql.build_ast_schema(document, assume_valid=True)
    except RecursionError:
        raise too_deep(where) from None
    except (GraphQLError, TypeError) as error:
        advice = " If the schema spans several files, ingest their folder." if "Unknown type" in str(error) else ""
        raise SourceError(f"{where} is not a whole GraphQL schema: {str(error)[:200]}{advice}") from None


def schema_from_introspection(result: Json, where: str) -> GraphQLSchema:
    try:
        return graphql.build_client_schema(cast(Any, result), assume_valid=True)
    except (GraphQLError, TypeError, KeyError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise SourceError(f"{where} is not a whole GraphQL introspection result: {cause}") from None


def _with_each_type_once(document: ast.DocumentNode) -> ast.DocumentNode:
    """Returns the document with one definition of each type. Federated services only extend `Query`, or repeat it."""
    nodes: list[Any] = []
    defined: set[str] = set()
    for node in document.definitions:
        if isinstance(node, ast.ObjectTypeDefinitionNode) and node.name.value in defined:
            node = ast.ObjectTypeExtensionNode(name=node.name, fields=node.fields, interfaces=node.interfaces)
        elif isinstance(node, ast.TypeDefinitionNode):
            defined.add(node.name.value)
        nodes.append(node)
    for node in document.definitions:
        if isinstance(node, ast.TypeExtensionNode) and type(node) in _DEFINITION_OF and node.name.value not in defined:
            defined.add(node.name.value)
            nodes.append(_DEFINITION_OF[type(node)](name=node.name))
    return ast.DocumentNode(definitions=tuple(nodes))
