"""A schema's query and mutation fields as tools."""

from collections.abc import Iterator, Sequence
from typing import Literal

import graphql
from graphql import GraphQLField, GraphQLSchema

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.limits import MAX_OPERATION_LENGTH
from toolpath_ingest.documents.values import copied, text_of
from toolpath_ingest.model import Finding, Json, ToolSchema
from toolpath_ingest.model.graphql import GraphQlField, MutationGroup, NestedConnection
from toolpath_ingest.readers.contract import function_tool
from toolpath_ingest.readers.graphql import arguments, selections
from toolpath_ingest.readers.graphql.namespaces import flattened, grouped_mutations, nested_mutations, signatures
from toolpath_ingest.readers.graphql.selections import Selections, fields_of, is_connection, member_of, result_schema
from toolpath_ingest.text.words import words

_Kind = Literal["query", "mutation"]

_PAGE_SIZE = 50  # servers commonly refuse more than 100
_PREVIEW_SIZE = 10
_MAX_PREVIEWED = 3
_MAX_CONNECTIONS = 60
_MAX_SIGNATURES_LENGTH = 4000  # characters
_MAX_INNER = 500_000  # arguments, summed over the tools, since each tool keeps them all
_PAGING = ("first", "last", "after", "before")
_NESTED_PAGING = ("connection", "first", "after")

_SELECTION = {
    "type": "string",
    "description": "The GraphQL fields to return, such as `id name owner { id }`. By default, the main ones.",
}


def tools_of(schema: GraphQLSchema, endpoint: str, where: str, warnings: list[Finding]) -> list[ToolSchema]:
    queries, mutations = fields_of(schema.query_type), fields_of(schema.mutation_type)
    if not queries and not mutations:
        raise SourceError(f"{where} has no Query or Mutation field. If the schema spans files, ingest their folder.")
    for name in fields_of(schema.subscription_type):
        message = "The subscription was left out: a tool gives one result."
        warnings.append(Finding(code="unsupported", where=name, message=message))
    reader = _FieldReader(schema, endpoint)
    tools = [reader.tool("query", name, field) for name, field in queries.items()]
    for name, field in _typed_nodes(schema, queries):
        tools.append(tool := reader.tool("query", "node", field, on_type=name))
        tool.name, tool.operation = f"node_{name}", f"node.{name}"
    for name, field in mutations.items():
        tools.append(tool := reader.tool("mutation", name, field))
        if name in queries:
            tool.name = tool.operation = f"{name}_mutation"
    for path in nested_mutations(schema, warnings):
        names = [name for name, _ in path]
        tools.append(tool := reader.tool("mutation", names[-1], *flattened(path)))
        tool.name, tool.operation = "_".join(names), ".".join(names)
    if any(len(tool.name) > MAX_OPERATION_LENGTH for tool in tools):
        raise SourceError(f"{where} has a field whose name is longer than {MAX_OPERATION_LENGTH} characters.")
    return tools


class _FieldReader:
    def __init__(self, schema: GraphQLSchema, endpoint: str) -> None:
        self._schema = schema
        self._inputs = arguments.input_schemas(schema)
        self._selections = Selections(schema)
        self._endpoint = endpoint
        self._inner = _inner_arguments(schema)

    def tool(
        self, kind: _Kind, name: str, field: GraphQLField, groups: Sequence[MutationGroup] = (), on_type: str = ""
    ) -> ToolSchema:
        variables = {key: str(argument.type) for key, argument in field.args.items()}
        call = GraphQlField(type=kind, field=name, groups=list(groups), variables=variables, endpoint=self._endpoint)
        call.on_type = on_type
        call.kinds = {"id": [on_type]} if on_type else arguments.id_types(self._schema, field, is_query=kind == "query")
        inputs: Json = {"properties": {}} | self._inputs.inline(arguments.object_schema(field.args), "input")
        output = self._output(call, field, inputs)
        if is_connection(field.type) and "first" in field.args and field.args["first"].default is None:
            call.page_size = _PAGE_SIZE
            inputs["required"] = [key for key in inputs.get("required", ()) if key != "first"]
        tool = function_tool(name, text_of(field.description), inputs, output)
        tool.effect = "read" if kind == "query" else "write"
        tool.effect_basis = "declared"
        tool.deprecated = field.deprecation_reason is not None
        tool.metadata.graphql = call.model_dump(exclude_defaults=True)
        if call.selection and self._inner is not None:
            tool.metadata.graphql["inner"] = self._inner
        paging = _NESTED_PAGING if call.connections else _PAGING if is_connection(field.type) else ()
        for each in tool.metadata.api_contract.consumes:
            is_selection = each.name == call.selection_parameter and not each.required
            if is_selection or each.name in (*paging, "clientMutationId"):
                each.role = "context"
            elif each.role == "auth":  # the executor supplies no argument, so the caller must
                each.role = "data"
        return tool

    def _output(self, call: GraphQlField, field: GraphQLField, inputs: Json) -> Json:
        """Returns the result's schema. This also sets the selection, and adds the inputs that change it."""
        if graphql.is_leaf_type(graphql.get_named_type(field.type)):
            return result_schema(field.type, None)
        call.selection_parameter = "selection"
        while call.selection_parameter in field.args:
            call.selection_parameter = f"_{call.selection_parameter}"
        if call.type == "mutation" and (grouped := grouped_mutations(self._schema, field)):
            return self._require_selection(call, grouped, inputs)
        pages_back = "before" in field.args and "after" not in field.args
        selection = self._selections.of(field.type, selections.RESULT, pages_back=pages_back)
        call.selection = selection.text
        output = copied(result_schema(field.type, selection))
        if call.type == "query" and not set(_NESTED_PAGING) & set(field.args):
            self._add_connections(call, field, inputs, output)
        inputs["properties"][call.selection_parameter] = dict(_SELECTION)
        return output

    def _require_selection(self, call: GraphQlField, grouped: dict[str, GraphQLField], inputs: Json) -> Json:
        """Makes `selection` required, since selecting a grouped mutation runs it. Returns an open result schema."""
        call.selection = "__typename"
        offer = signatures(self._schema, grouped)[:_MAX_SIGNATURES_LENGTH]
        text = f"The mutation to run, in GraphQL with its arguments and the fields to return. One of: {offer}"
        inputs["properties"][call.selection_parameter] = {"type": "string", "minLength": 1, "description": text}
        inputs["required"] = [*inputs.get("required", ()), call.selection_parameter]
        return {"type": "object"}

    def _add_connections(self, call: GraphQlField, field: GraphQLField, inputs: Json, output: Json) -> None:
        """Adds the inputs that page a nested connection: a project's tasks are often reached only by `project(id)`."""
        members = fields_of(graphql.get_nullable_type(field.type))
        connections = [(name, member) for name, member in members.items() if _can_be_paged(member)]
        if not connections:
            return
        is_previewed = len(connections) <= _MAX_PREVIEWED
        for name, connection in connections[:_MAX_CONNECTIONS]:
            page = self._selections.of(connection.type, selections.FULL if is_previewed else selections.COMPACT)
            member = member_of(name, connection, page, f"(first: {_PREVIEW_SIZE})")
            variables = {key: str(connection.args[key].type) for key in ("first", "after")}
            hiding = [key for key, argument in connection.args.items() if arguments.hides_rows(key, argument)]
            call.connections[name] = NestedConnection(selection=page.text, variables=variables, default_filters=hiding)
            output["properties"][name] = copied(member.schema)
            if is_previewed:
                call.selection += f" {member.text}"
        call.identity = self._selections.of(field.type, selections.BRIEF).text
        call.page_size = _PAGE_SIZE
        choice = {"type": "string", "enum": [*call.connections]}
        inputs["properties"] |= {
            "connection": choice | {"description": "Return a page of this list of the result."},
            "first": {"type": "integer", "description": "How many items of `connection` to return."},
            "after": {"type": "string", "description": "The `endCursor` of the page before."},
        }


def _typed_nodes(schema: GraphQLSchema, queries: dict[str, GraphQLField]) -> Iterator[tuple[str, GraphQLField]]:
    """Yields Relay's `node(id)` narrowed to each type whose connections no other query reaches by id."""
    node = queries.get("node")
    if node is None or [*node.args] != ["id"]:
        return
    read_by_id = {graphql.get_nullable_type(each.type) for each in queries.values() if "id" in each.args}
    for named in arguments.object_types(schema, graphql.get_nullable_type(node.type)):
        if named not in read_by_id and any(map(_can_be_paged, named.fields.values())):
            description = f"Get one {' '.join(words(named.name))} by its id. {text_of(named.description)}"
            yield named.name, GraphQLField(named, node.args, description=description)


def _can_be_paged(field: GraphQLField) -> bool:
    is_plain = field.deprecation_reason is None and selections.needed_arguments(field) <= {"first"}
    return is_plain and is_connection(field.type) and {"first", "after"} <= set(field.args)


def _inner_arguments(schema: GraphQLSchema) -> dict[str, dict[str, str]] | None:
    """Returns the types of nested fields' arguments, for a gateway's pins. None if they are too many to keep."""
    named = graphql.get_named_type
    types = [each for name, each in schema.type_map.items() if not name.startswith("__")]
    returned = {named(field.type) for each in types for field in fields_of(each).values()}
    roots = [each for each in (schema.query_type, schema.mutation_type, schema.subscription_type) if each]
    budget = _MAX_INNER // sum(len(each.fields) for each in roots)
    inner: dict[str, dict[str, str]] = {}
    for parent in (each for each in types if each in returned or each not in roots):
        for name, field in fields_of(parent).items():
            places = arguments.argument_places(field).items()
            kinds = {path: named(each.type) for path, each in places if path.partition(".")[0] not in _PAGING}
            if (budget := budget - len(kinds)) < 0:
                return None
            for path, kind in kinds.items():
                inner.setdefault(name, {})[path] = "enum" if graphql.is_enum_type(kind) else kind.name
    return inner
