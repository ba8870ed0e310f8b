"""A tool in each provider's format, and a model's arguments back in the tool's own."""

import copy
import hashlib
import json
import re
from typing import Any, get_args

from toolpath_cypher.errors import InputError
from toolpath_ingest.jsonschema.keywords import allows_null, list_of, main_type
from toolpath_ingest.jsonschema.strict import null_list_key, strict_schema
from toolpath_ingest.model import Json, Provider, ToolSchema

_SAFE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_OPENAI_DESCRIPTION = 1024


def export(tool: ToolSchema, provider: Provider, strict: bool) -> Json:
    if provider not in get_args(Provider):
        raise InputError(f"Unknown provider {provider!r}. Choose from {', '.join(get_args(Provider))}.")
    if strict and not provider.startswith("openai"):
        raise InputError("Strict mode is for openai and openai-responses.")
    names = exported_names(tool)
    schema = copy.deepcopy(tool.parameters)
    schema["properties"] = {names[name]: child for name, child in schema["properties"].items()}
    if required := schema.pop("required", None):
        schema["required"] = [names[name] for name in required]
    head = {"name": tool.name, "description": tool.description or tool.summary or tool.operation}
    if provider == "anthropic":
        return head | {"input_schema": schema}
    if provider == "gemini":
        return head | {"parametersJsonSchema": schema}
    if provider == "mcp":
        return head | {"inputSchema": schema} | _mcp_extras(tool)
    if provider == "mistral":
        return {"type": "function", "function": head | {"parameters": schema}}
    function = {
        "name": tool.name,
        "description": head["description"][:_OPENAI_DESCRIPTION],
        "parameters": strict_schema(schema, {names[name] for name in _outside_body(tool)}) if strict else schema,
        "strict": strict,
    }
    return {"type": "function", **({"function": function} if provider == "openai" else function)}


def exported_names(tool: ToolSchema) -> dict[str, str]:
    """A key that every provider accepts, for each parameter."""
    names = {name: name for name in tool.parameters["properties"] if _SAFE_KEY.fullmatch(name)}
    for name in tool.parameters["properties"]:
        if name not in names:
            safe = re.sub(r"^(?=\d)", "_", re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")) or "argument"
            if len(safe) > 64 or safe in names.values():
                safe = f"{safe[:57]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
            names[name] = safe
    return names


def restore_arguments(tool: ToolSchema, arguments: Json) -> Json:
    own = {safe: name for name, safe in exported_names(tool).items() if name not in arguments}
    renamed = {own.get(key, key): value for key, value in arguments.items()}
    if (key := null_list_key(tool.parameters)) in renamed:
        renamed[key] = [own.get(str(name), name) for name in list_of(renamed[key])]
    return _restored_members(renamed, tool.parameters, _outside_body(tool))


def _outside_body(tool: ToolSchema) -> set[str]:
    """The parameters that cannot carry a null."""
    carriers = ("body", "argument")
    outside = {each.name for each in tool.metadata.api_contract.consumes if each.location not in carriers}
    return outside.intersection(tool.parameters["properties"])


def _restored(value: Any, schema: Json) -> Any:
    if "anyOf" in schema:
        return _restored(value, _variant_for(value, schema["anyOf"]))
    if isinstance(value, str) and main_type(schema) in ("object", "array"):
        return _decoded(value)
    if isinstance(value, list):
        return [_restored(member, schema.get("items", {})) for member in value]
    if isinstance(value, dict) and "properties" in schema:
        return _restored_members(value, schema, set())
    return value


def _restored_members(value: Json, schema: Json, never_null: set[str]) -> Json:
    """A null stays where it is a value. Elsewhere it is how a model leaves a member out."""
    members, properties = dict(value), schema["properties"]
    meant = {name for name in members if name in properties and allows_null(properties[name])}
    if (key := null_list_key(schema)) in members:  # written in strict mode
        listed = {str(name) for name in list_of(members.pop(key))}
        members = dict.fromkeys(listed) | members
        meant = listed
    kept = (meant - never_null) | set(schema.get("required", ()))
    return {
        name: _restored(member, properties.get(name, {}))
        for name, member in members.items()
        if member is not None or name in kept or name not in properties
    }


def _variant_for(value: Any, variants: list[Json]) -> Json:
    kinds = [main_type(variant) for variant in variants]
    for variant, kind in zip(variants, kinds, strict=True):
        if isinstance(value, dict) and value.keys() <= {*variant.get("properties", ()), null_list_key(variant)}:
            return variant
        if isinstance(value, list) and kind == "array":
            return variant
        if isinstance(value, str) and kind in ("object", "array") and "string" not in kinds:
            return variant
    return {}


def _decoded(text: str) -> Any:
    """Strict mode takes a free-form object as JSON text."""
    try:
        decoded = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return decoded if isinstance(decoded, dict | list) else text


def _mcp_extras(tool: ToolSchema) -> Json:
    extras = copy.deepcopy(tool.metadata.mcp or {})
    extras.pop("needsTask", None)  # the executor makes the task, so a client need not
    if "outputSchema" not in extras and (tool.declared_output or {}).get("type") == "object":
        extras["outputSchema"] = copy.deepcopy(tool.declared_output)
    annotations = extras.pop("annotations", {})
    annotations.pop("readOnlyHint", None)  # a person's override outranks what the server said
    is_sure_read = tool.effect == "read" and tool.effect_basis != "guessed"
    if is_sure_read or tool.effect == "write":  # clients skip their own approval on a true hint, so a guess gives none
        annotations["readOnlyHint"] = is_sure_read
    return extras | ({"annotations": annotations} if annotations else {})
