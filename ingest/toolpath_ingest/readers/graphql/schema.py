"""SDL or an introspection result as a schema, with errors that say what to fix."""

from typing import Any, cast

import graphql
from graphql import GraphQLError, GraphQLSchema, GraphQLSyntaxError
from graphql.language import ast

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.limits import MAX_VALUES, too_deep
from toolpath_ingest.model import Json

_DEFINITION_OF: dict[type, Any] = {
    ast.ObjectTypeExtensionNode: ast.ObjectTypeDefinitionNode,
    ast.InterfaceTypeExtensionNode: ast.InterfaceTypeDefinitionNode,
    ast.InputObjectTypeExtensionNode: ast.InputObjectTypeDefinitionNode,
}


def schema_from_sdl(text: str, where: str) -> GraphQLSchema:
    if text.count(":") > MAX_VALUES // 10:  # a field costs as much to parse as ten JSON values
        raise LimitError(f"{where} holds more than the limit of {MAX_VALUES // 10:,} fields and arguments.")
    try:
        document = _with_extended_types(graphql.parse(text, no_location=True))
        # Published schemas use directives that they do not declare, and repeat fields. Neither harms a caller.
        return graphql.build_ast_schema(document, assume_valid=True)
    except GraphQLSyntaxError as error:
        line = error.locations[0].line if error.locations else 1
        if "<EOF>" in error.message or "Unterminated" in error.message:
            raise SourceError(f"{where} is truncated: its GraphQL ends early, at line {line}.") from None
        raise SourceError(f"{where} is not valid GraphQL, at line {line}: {error.message[:200]}") from None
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


def _with_extended_types(document: ast.DocumentNode) -> ast.DocumentNode:
    """A federated service writes `extend type Query` and leaves the type itself to others."""
    defined = {node.name.value for node in document.definitions if isinstance(node, ast.TypeDefinitionNode)}
    missing = {
        node.name.value: _DEFINITION_OF[type(node)](name=node.name)
        for node in document.definitions
        if isinstance(node, ast.TypeExtensionNode) and type(node) in _DEFINITION_OF and node.name.value not in defined
    }
    return ast.DocumentNode(definitions=(*document.definitions, *missing.values()))
