"""Schemas from a request's example body and its saved responses. They hold no values."""

import json
import re
from functools import reduce
from typing import Any

from toolpath_ingest.documents.values import mappings_in, text_of
from toolpath_ingest.jsonschema.shapes import merged, schema_of_value
from toolpath_ingest.model import Json
from toolpath_ingest.readers.postman.collection import Variables

_MAX_RESPONSES = 10
_MAX_REPAIRED_LENGTH = 100_000  # json_repair is slow, and nobody edits a longer example by hand
_STRING_OR_VARIABLE = re.compile(r'"(?:[^"\\]|\\.)*+"?|\{\{[^{}]+\}\}')
# A collection made from an OpenAPI document has these in place of values.
_PLACEHOLDERS = {"<integer>": 0, "<long>": 0, "<number>": 0.5, "<double>": 0.5, "<float>": 0.5, "<boolean>": True}


def schema_of_json(text: str, variables: Variables) -> Json | None:
    """Returns the schema of an example object or list, or None. It may have comments and bare variables."""

    def as_value(found: re.Match[str]) -> str:
        if found[0].startswith('"'):
            return json.dumps(_PLACEHOLDERS[found[0][1:-1]]) if found[0][1:-1] in _PLACEHOLDERS else found[0]
        value = variables.filled(found[0])
        return value if re.fullmatch(r"-?[1-9]\d{0,17}(\.\d+)?|true|false", value) else "null"

    text = re.sub(r"(?m)^[ \t]*//.*$", "", text).strip()
    if not text.startswith(("{", "[")):
        return None
    value = _parsed(_STRING_OR_VARIABLE.sub(as_value, text))
    return _open_where_null(schema_of_value(value)) if isinstance(value, dict | list) else None


def schema_of_text(value: str) -> Json:
    """Returns the schema of a query or form value. A number stays text, since it may be an id."""
    if value in ("true", "false"):
        return {"type": "boolean"}
    return schema_of_value(_PLACEHOLDERS.get(value, value))


def schema_of_responses(responses: Any, variables: Variables) -> Json | None:
    """Returns the merged schema of the saved successes. A 200 with nothing but errors does not count."""
    successes = [each for each in mappings_in(responses) if _is_success(each)]
    schemas = [schema_of_json(text_of(each, "body"), variables) for each in successes[:_MAX_RESPONSES]]
    results = [each for each in schemas if each and [*each.get("properties", ())] not in (["error"], ["errors"])]
    same_type = [each for each in results if each["type"] == results[0]["type"]]
    return reduce(merged, same_type) if same_type else None


def _is_success(response: Json) -> bool:
    code = text_of(response, "code")
    return code.startswith("2") if code else text_of(response, "status").lower() in ("", "ok", "created")


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError:
        import json_repair

        return json_repair.loads(text) if len(text) <= _MAX_REPAIRED_LENGTH else None


def _open_where_null(schema: Json) -> Json:
    """Returns the schema with any type allowed where the example had a null."""
    if schema.get("type") == "null":
        return {}
    inner = {name: _open_where_null(child) for name, child in schema.get("properties", {}).items()}
    schema = schema | ({"properties": inner} if inner else {})
    return schema | ({"items": _open_where_null(schema["items"])} if "items" in schema else {})
