"""A tool in each provider's format, and a model's arguments back in the tool's own."""

import copy
import hashlib
import json
import re
from typing import Any, get_args

from toolpath_cypher.errors import InputError
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.strict import strict_schema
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
        "parameters": strict_schema(schema) if strict else schema,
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
    return dict(_without_strictness({own.get(key, key): value for key, value in arguments.items()}, tool.parameters))


def _without_strictness(value: Any, schema: Json) -> Any:
    """Strict mode sends null for what was left out, and a free-form object as JSON text."""
    if isinstance(value, str) and main_type(schema) in ("object", "array") and "anyOf" not in schema:
        try:
            decoded = json.loads(value)
        except (ValueError, RecursionError):
            return value
        return decoded if isinstance(decoded, dict | list) else value
    for variant in schema.get("anyOf", ()):
        if isinstance(value, dict) and set(value) <= set(variant.get("properties", ())):
            return _without_strictness(value, variant)
    if isinstance(value, list):
        return [_without_strictness(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    properties, required = schema.get("properties", {}), schema.get("required", ())
    return {
        key: _without_strictness(item, properties.get(key, {}))
        for key, item in value.items()
        if item is not None or key in required or key not in properties
    }


def _mcp_extras(tool: ToolSchema) -> Json:
    extras = copy.deepcopy(tool.metadata.mcp or {})
    if "outputSchema" not in extras and (tool.declared_output or {}).get("type") == "object":
        extras["outputSchema"] = copy.deepcopy(tool.declared_output)
    annotations = extras.pop("annotations", {})
    annotations.pop("readOnlyHint", None)  # a person's override outranks what the server said
    is_sure_read = tool.effect == "read" and tool.effect_basis != "guessed"
    if is_sure_read or tool.effect == "write":  # clients skip their own approval on a true hint, so a guess gives none
        annotations["readOnlyHint"] = is_sure_read
    return extras | ({"annotations": annotations} if annotations else {})
