"""Exports a tool in each provider's format, and converts a model's arguments back to the tool's own."""

import copy
import hashlib
import json
import re
from typing import Any, Literal, get_args

from toolpath_cypher.errors import InputError
from toolpath_ingest.model.paths import Json
from toolpath_ingest.model.schema import allows_null, main_type
from toolpath_ingest.model.strict import null_list_key, strict_schema

Provider = Literal["openai", "openai-responses", "anthropic", "mistral", "gemini", "mcp"]

_SAFE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_OPENAI_DESCRIPTION = 1024


def definition(
    provider: Provider, name: str, description: str, parameters: Json, never_null: set[str], *, strict: bool
) -> Json:
    """Returns a tool in a provider's format. `never_null` names the parameters that cannot be sent as null."""
    if provider not in get_args(Provider):
        raise InputError(f"Unknown provider {provider!r}. Choose from {', '.join(get_args(Provider))}.")
    if strict and not provider.startswith("openai"):
        raise InputError("Strict mode is for openai and openai-responses.")
    names = exported_names(parameters)
    schema = copy.deepcopy(parameters)
    schema["properties"] = {names[name]: child for name, child in schema["properties"].items()}
    if required := schema.pop("required", None):
        schema["required"] = [names[name] for name in required]
    head = {"name": name, "description": description}
    if provider == "anthropic":
        return head | {"input_schema": schema}
    if provider == "gemini":
        return head | {"parametersJsonSchema": schema}
    if provider == "mcp":
        return head | {"inputSchema": schema}
    if provider == "mistral":
        return {"type": "function", "function": head | {"parameters": schema}}
    function = {
        "name": name,
        "description": description[:_OPENAI_DESCRIPTION],
        "parameters": strict_schema(schema, {names[name] for name in never_null}) if strict else schema,
        "strict": strict,
    }
    return {"type": "function", **({"function": function} if provider == "openai" else function)}


def exported_names(parameters: Json) -> dict[str, str]:
    """Returns, for each parameter, a name that every provider accepts."""
    names = {name: name for name in parameters["properties"] if _SAFE_KEY.fullmatch(name)}
    for name in parameters["properties"]:
        if name not in names:
            safe = re.sub(r"^(?=\d)", "_", re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")) or "argument"
            if len(safe) > 64 or safe in names.values():
                safe = f"{safe[:57]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
            names[name] = safe
    return names


def restored_arguments(arguments: Json, parameters: Json, never_null: set[str]) -> Json:
    """Returns the arguments that a model wrote for a `definition`, as the tool itself takes them."""
    own = {safe: name for name, safe in exported_names(parameters).items() if name not in arguments}
    renamed = {own.get(key, key): value for key, value in arguments.items()}
    if (key := null_list_key(parameters)) in renamed:
        renamed[key] = [own.get(name, name) for name in _null_list(renamed[key])]
    return _restored_members(renamed, parameters, never_null)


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
    """Returns the object without the nulls that only mean "omitted". A null that clears a field stays."""
    members, properties = dict(value), schema["properties"]
    meant = {name for name in members if name in properties and allows_null(properties[name])}
    if (key := null_list_key(schema)) in members:  # written in strict mode
        listed = set(_null_list(members.pop(key)))
        members = dict.fromkeys(listed) | members
        meant = listed
    kept = (meant - never_null) | set(schema.get("required", ()))
    return {
        name: _restored(member, properties.get(name, {}))
        for name, member in members.items()
        if member is not None or name in kept or name not in properties
    }


def _null_list(value: Any) -> list[str]:
    return [str(name) for name in value] if isinstance(value, list) else []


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
    """Returns the object or list in a JSON string, which is how strict mode passes free-form ones, else the string."""
    try:
        decoded = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return decoded if isinstance(decoded, dict | list) else text
