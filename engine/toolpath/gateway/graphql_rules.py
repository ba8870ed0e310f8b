"""Enforces the argument policy on the fields inside a GraphQL selection, which take arguments of their own."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import graphql
from graphql.language import ast

from toolpath_ingest.model import Json
from toolpath_ingest.model.graphql import GraphQlField

# For a field's name: its pinned values by their paths, and its forbidden paths.
RulesOf = Callable[[str], tuple[Json, list[str]]]
Members = dict[str, Any]  # value nodes by name


class RuleViolation(Exception):
    """Its `args` are the kind, `Pinned` or `Forbidden`, and the argument's path."""


def enforced_defaults(call: GraphQlField, rules_of: RulesOf) -> GraphQlField:
    """Returns the call with the pinned arguments in each of its default selections."""
    enforced = call.model_copy(deep=True)
    enforced.selection = enforced_selection(call.selection, call, rules_of)
    enforced.identity = enforced_selection(call.identity, call, rules_of)
    for name, page in enforced.connections.items():
        page.selection = enforced_selection(page.selection, call, rules_of)
        pinned = _enforced(name, {}, call, rules_of)
        page.pinned = [f"{key}: {graphql.print_ast(value)}" for key, value in pinned.items()]
    return enforced


def enforced_selection(text: str, call: GraphQlField, rules_of: RulesOf) -> str:
    """Returns the selection with the pinned arguments added. Raises RuleViolation."""
    changed = []

    class Enforcer(graphql.Visitor):
        def leave_field(self, node: ast.FieldNode, *_: Any) -> ast.FieldNode | None:
            given = _members(node.arguments or ())
            if (enforced := _enforced(node.name.value, given, call, rules_of)) == given:
                return None
            changed.append(node)
            arguments = tuple(ast.ArgumentNode(name=ast.NameNode(value=k), value=v) for k, v in enforced.items())
            kept = {key: getattr(node, key) for key in ("alias", "name", "directives", "selection_set")}
            return ast.FieldNode(arguments=arguments, **kept)

    try:
        document = graphql.parse(text if text.lstrip().startswith("{") else f"{{ {text}\n}}", no_location=True)
    except (graphql.GraphQLSyntaxError, RecursionError):
        return text  # the executor refuses it, and says why
    enforced = graphql.visit(document, Enforcer())
    return graphql.print_ast(enforced).strip().removeprefix("{").removesuffix("}") if changed else text


def _enforced(field: str, given: Members, call: GraphQlField, rules_of: RulesOf) -> Members:
    pins, forbidden = rules_of(field)
    for path in forbidden:
        if _may_hold(given, path.split(".")):
            raise RuleViolation("Forbidden", f"{path} of {field}")
    for path, value in pins.items():
        if kind := call.inner_type(field, path):
            given = _pinned(given, path.split("."), graphql.parse_value(_literal(value, kind)), f"{path} of {field}")
    return given


def _may_hold(members: Members, keys: Sequence[str]) -> bool:
    def inside(node: Any) -> bool:
        if isinstance(node, ast.ListValueNode):
            return any(map(inside, node.values))
        if isinstance(node, ast.ObjectValueNode):
            return _may_hold(_members(node.fields), keys[1:])
        return isinstance(node, ast.VariableNode)  # which could hold anything

    found = [node for name, node in members.items() if name.casefold() == keys[0].casefold()]
    return any(len(keys) == 1 or inside(node) for node in found)


def _pinned(members: Members, keys: Sequence[str], pinned: Any, place: str) -> Members:
    given = members.get(keys[0])
    if len(keys) == 1:
        if given and str(graphql.value_from_ast_untyped(given)) != str(graphql.value_from_ast_untyped(pinned)):
            raise RuleViolation("Pinned", place)
        return members | {keys[0]: pinned}
    if given and not isinstance(given, ast.ObjectValueNode):
        raise RuleViolation("Pinned", place)
    inner = _pinned(_members(given.fields if given else ()), keys[1:], pinned, place)
    fields = tuple(ast.ObjectFieldNode(name=ast.NameNode(value=key), value=value) for key, value in inner.items())
    return members | {keys[0]: ast.ObjectValueNode(fields=fields)}


def _members(nodes: Sequence[ast.ArgumentNode | ast.ObjectFieldNode]) -> Members:
    members = {node.name.value: node.value for node in nodes}
    if len(members) < len(nodes):  # servers differ on which one counts
        raise RuleViolation("Forbidden", "an argument that is given twice")
    return members


def _literal(value: Any, kind: str) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_literal(each, kind) for each in value)}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_literal(each, str())}' for key, each in value.items())}}}"
    text = value if isinstance(value, str) else json.dumps(value)
    if kind in ("enum", "Int", "Float", "Boolean") and re.fullmatch(r"[A-Za-z_]\w*|-?(0|[1-9]\d*)(\.\d+)?", text, re.A):
        return text.lower() if kind == "Boolean" else text
    return json.dumps(text if kind in ("String", "ID") else value)
