"""The request for a GraphQL field, and the result in its response. The HTTP executor carries both."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from toolpath.running.executor import IN_DOUBT, in_doubt
from toolpath_cypher.errors import RunError, Stage
from toolpath_ingest.documents.values import list_of, mapping_of, text_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.graphql import ALIAS_MARK, GraphQlField

ACCEPT = "application/graphql-response+json, application/json;q=0.9"
MAX_SELECTION = 10_000  # characters

# The spec defines no error codes. These are the ones that servers have settled on.
_FAILURES: dict[str, tuple[Stage, str]] = {
    "UNAUTHENTICATED": ("auth", "unauthorized"),
    "FORBIDDEN": ("auth", "forbidden"),
    "NOT_FOUND": ("api", "not_found"),
    "RATE_LIMITED": ("api", "rate_limited"),
    "BAD_USER_INPUT": ("request", "rejected"),
    "GRAPHQL_PARSE_FAILED": ("request", "rejected"),
    "GRAPHQL_VALIDATION_FAILED": ("request", "rejected"),
}


def endpoint_of(tool: ToolSchema, base_url: str | None) -> str | None:
    """Returns the URL to post to: the base URL, with the path that the schema was read from if it has none."""
    known = _field_of(tool).endpoint
    if base_url and known and not urlsplit(base_url).path.strip("/"):
        return base_url.rstrip("/") + urlsplit(known).path
    return base_url or known or None


def body_of(tool: ToolSchema, arguments: Json) -> Json:
    """Returns the request. Values go as variables, and only schema names and a parsed selection enter the query."""
    field = _field_of(tool)
    values = dict(arguments)
    selection = _selection(field, values.pop(field.selection_parameter, None))
    types = dict(field.variables)
    if field.connections:
        if connection := _connection(field, values):
            page = field.connections[connection]
            types |= page.variables
            values.setdefault("first", field.page_size)
            paging = _passed([name for name in page.variables if name in values], page.pinned)
            selection = f"{field.identity} {connection}{paging} {{ {selection or page.selection} }}"
    elif field.page_size and values.get("first") is None and values.get("last") is None:
        values["first"] = field.page_size
    if unknown := [name for name in values if name not in types]:
        raise RunError("request", "unknown_argument", f"{tool.operation} has no argument {unknown[0]!r}.")
    declared = ", ".join(f"${name}: {types[name]}" for name in values)
    head = f"{field.type} {field.field}({declared})" if declared else f"{field.type} {field.field}"
    of_groups = {name for group in field.groups for name in group.arguments.values()}
    call = field.field + _passed([name for name in values if name in field.variables and name not in of_groups])
    if selection := field.selection and (selection or field.selection):
        call += f" {{ ... on {field.on_type} {{ {selection} }} }}" if field.on_type else f" {{ {selection} }}"
    for group in reversed(field.groups):
        passed = ", ".join(f"{key}: ${name}" for key, name in group.arguments.items() if name in values)
        call = f"{group.field}({passed}) {{ {call} }}" if passed else f"{group.field} {{ {call} }}"
    return {"query": f"{head} {{ {call} }}", "variables": values}


def result_of(tool: ToolSchema, response: Any) -> Any:
    """Returns the field's value. Any error fails the call, since a partial result would pass for the whole."""
    field, answer = _field_of(tool), mapping_of(response)
    data = mapping_of(answer.get("data"))
    for group in field.groups:
        if data.get(group.field, {}) is None and not answer.get("errors"):
            raise RunError("api", "not_found", f"{tool.operation} did not run, since `{group.field}` is null.", 200)
        data = mapping_of(data.get(group.field))
    if errors := answer.get("errors"):
        errors = list_of(errors) or [errors]
        is_untouched = data.get(field.field) is None and all(_is_refusal(each, field, answer) for each in errors)
        raise _failure(tool, errors, may_be_done=not is_untouched)
    if field.field not in data:
        message = f"{tool.operation} got no GraphQL response. Is the base URL the endpoint, with its path?"
        raise RunError("api", "invalid_response", in_doubt(message, tool))
    if field.on_type and data[field.field] == {}:
        raise RunError("api", "not_found", f"{tool.operation} got the id of another type than {field.on_type}.", 200)
    return _without_aliases(data[field.field])


def _field_of(tool: ToolSchema) -> GraphQlField:
    return GraphQlField.model_validate(tool.metadata.graphql)


def _passed(names: list[str], written: Sequence[str] = ()) -> str:
    arguments = [*(f"{name}: ${name}" for name in names), *written]
    return f"({', '.join(arguments)})" if arguments else ""


def _connection(field: GraphQlField, values: Json) -> str | None:
    """Returns the name of the nested connection that is wanted, and removes it from `values`."""
    for name in ("connection", "first", "after"):
        if values.get(name) is None:
            values.pop(name, None)
    wanted = values.pop("connection", None)
    if wanted is None and not values.keys() & {"first", "after"}:
        return None
    if wanted is None and len(field.connections) == 1:
        return next(iter(field.connections))
    if not isinstance(wanted, str) or wanted not in field.connections:
        raise RunError("request", "invalid_argument", f"`connection` must be one of {', '.join(field.connections)}.")
    return wanted


def _selection(field: GraphQlField, text: Any) -> str:
    """Returns a caller's selection printed from its syntax tree, so that it cannot inject further operations."""
    if text is None or text == "":
        return ""
    import graphql

    def invalid(reason: str) -> RunError:
        return RunError("request", "invalid_selection", f"`{field.selection_parameter}` is not valid: {reason}")

    if not isinstance(text, str) or len(text) > MAX_SELECTION:
        raise invalid(f"it must be text of at most {MAX_SELECTION:,} characters.")
    try:
        first, *rest = graphql.parse(text if text.lstrip().startswith("{") else f"{{ {text}\n}}").definitions
    except graphql.GraphQLSyntaxError as error:
        raise invalid(error.message) from None
    except RecursionError:
        raise invalid("it is nested too deep.") from None
    if rest or not isinstance(first, graphql.OperationDefinitionNode):
        raise invalid("it must be one list of fields.")
    return " ".join(graphql.print_ast(each) for each in first.selection_set.selections)


def _is_refusal(error: Any, field: GraphQlField, answer: Json) -> bool:
    """Returns whether an error shows that the field did nothing. An error inside its payload comes after the work."""
    code, path = _code_of(error), list_of(error, "path")
    if code in _FAILURES:
        return len(path) <= len(field.groups) + 1
    is_about_the_query = "data" not in answer or "locations" in mapping_of(error)
    return is_about_the_query and not path and not code


def _code_of(error: Any) -> str:
    return (text_of(error, "extensions", "code") or text_of(error, "type")).upper()


def _failure(tool: ToolSchema, errors: list[Any], *, may_be_done: bool) -> RunError:
    stage, code = _FAILURES.get(_code_of(errors[0]), ("api", "rejected"))
    message = f"{tool.operation} answered: {'; '.join(map(_described, errors[:5]))}"
    if may_be_done and tool.effect != "read":
        message = f"{IN_DOUBT} {message}"
    return RunError(stage, code, message, 200)


def _described(error: Any) -> str:
    message = text_of(error) or text_of(error, "message") or "an error"
    path = ".".join(map(str, list_of(error, "path")))
    return f"{message} (at {path})" if "." in path else message


def _without_aliases(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_aliases(member) for member in value]
    if not isinstance(value, dict):
        return value
    suffix = f"{ALIAS_MARK}{value.get('__typename')}"
    return {key.removesuffix(suffix): _without_aliases(member) for key, member in value.items()}
