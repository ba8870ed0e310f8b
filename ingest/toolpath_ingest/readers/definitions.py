"""Lists of tool definitions: MCP, OpenAI, Anthropic, Mistral, Gemini, LangChain and NESTFUL."""

from typing import Any

from toolpath_ingest.documents.limits import MAX_OPERATION_LENGTH
from toolpath_ingest.documents.values import list_of, mapping_of, text_of
from toolpath_ingest.jsonschema.schemas import standalone
from toolpath_ingest.model import Finding, Json, ToolSchema
from toolpath_ingest.readers.contract import function_tool
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source

_INPUT_SCHEMAS = ("inputSchema", "input_schema", "parametersJsonSchema", "args_schema")
_NESTFUL_INPUTS = ("path_parameters", "query_parameters", "parameters", "arguments", "args")
_OUTPUT_SCHEMAS = ("outputSchema", "output_schema", "responseJsonSchema")
_LISTS = ("result", "tools", "functions", "functionDeclarations", "function_declarations", "apis")
_SCHEMA_MARKS = ("$ref", "$schema", "allOf", "anyOf", "oneOf")


def recognises(document: Document) -> bool:
    return definitions_in(document.content) is not None


def read(document: Document, options: ReadOptions) -> Source:
    warnings: list[Finding] = []
    tools = read_definitions(definitions_in(document.content) or [], warnings)
    kind = "mcp" if any(tool.metadata.mcp is not None for tool in tools) else "definitions"
    digest = document.digest if document.origin and not warnings else None
    return Source(document.stem or "tools", kind, tools, "", document.origin, digest, warnings)


def definitions_in(document: Any) -> list[Any] | None:
    """Returns the definitions that a document holds, or None if it is no tool list."""
    if isinstance(document, list):
        found = [each for entry in document for each in definitions_in(mapping_of(entry)) or [entry]]
        return found if any(_is_definition(each, in_list=True) for each in found) else None
    if _is_definition(document):
        return [document]
    for key in _LISTS:
        if (inner := mapping_of(document).get(key)) is not None:
            return [] if inner == [] else definitions_in(inner)
    return None


def read_definitions(definitions: list[Any], warnings: list[Finding]) -> list[ToolSchema]:
    tools = []
    for position, entry in enumerate(definitions, 1):
        definition = _unwrap(entry)
        name = text_of(definition, "name")
        if name and len(name) <= MAX_OPERATION_LENGTH:
            tools.append(_tool(name, definition, warnings))
        else:
            message = "The definition was left out: it has no usable name."
            warnings.append(Finding(code="broken_operation", where=f"tool {position}", message=message))
    return tools


def _unwrap(entry: Any) -> Json:
    return mapping_of(entry, "function") or mapping_of(entry)


def _is_definition(entry: Any, *, in_list: bool = False) -> bool:
    definition = _unwrap(entry)
    marks = (*_INPUT_SCHEMAS, *_NESTFUL_INPUTS, "output_parameters")
    has_inputs = any(isinstance(definition.get(key), dict) for key in marks)
    is_bare = in_list and (set(definition) <= {"name", "description", "type", "strict"})
    return isinstance(definition.get("name"), str) and (has_inputs or is_bare)


def _tool(name: str, definition: Json, warnings: list[Finding]) -> ToolSchema:
    declared_output = next((definition[key] for key in _OUTPUT_SCHEMAS if definition.get(key)), None)
    inputs, input_resolver = standalone(_input_schema(definition), "input")
    output, output_resolver = standalone(declared_output or _fields(definition.get("output_parameters")), "output")
    for warning in input_resolver.warnings + output_resolver.warnings:
        warnings.append(warning.model_copy(update={"where": name}))
    tool = function_tool(name, text_of(definition, "description"), inputs, output)
    tool.tags = [text_of(tag) for tag in list_of(definition, "tags")]
    annotations = mapping_of(definition, "annotations")
    tool.summary = text_of(definition.get("title") or annotations.get("title"))
    if "inputSchema" in definition:
        tool.metadata.mcp = {key: definition[key] for key in ("annotations", "outputSchema") if definition.get(key)}
        if mapping_of(definition, "execution").get("taskSupport") == "required":
            tool.metadata.mcp["needsTask"] = True
    if text_of(definition, "method").upper() == "GET":
        tool.effect, tool.effect_basis = "read", "declared"
    return tool


def _input_schema(definition: Json) -> Json:
    if key := next((key for key in _INPUT_SCHEMAS if isinstance(definition.get(key), dict)), None):
        return mapping_of(definition, key)
    parameters = mapping_of(definition, "parameters")
    properties = parameters.get("properties")
    is_schema = isinstance(parameters.get("type"), str) or any(mark in parameters for mark in _SCHEMA_MARKS)
    if is_schema or (isinstance(properties, dict) and not isinstance(properties.get("type"), str)):
        return parameters
    return _fields({k: v for key in _NESTFUL_INPUTS for k, v in mapping_of(definition, key).items()})


def _fields(fields: Any) -> Json:
    """Returns NESTFUL's map of fields as an object schema."""
    properties = {name: _field(field) for name, field in mapping_of(fields).items()}
    return {"type": "object", "properties": properties} if properties else {}


def _field(field: Any) -> Json:
    if not isinstance(field, dict):
        return {"type": field}
    schema = dict(field)
    for ours, theirs in (("enum", "allowed_values"), ("default", "default_value")):
        if theirs in field:
            schema.setdefault(ours, field[theirs])
    if field.get("items"):
        schema |= {"type": "array", "items": _field(field["items"])}
    elif field.get("properties"):
        inner = _fields(field["properties"])
        schema |= {"items": inner} if text_of(field, "type").lower() in ("array", "list") else inner
    return schema
