"""Builds a tool's contract: its inputs, each with its role, and its outputs."""

import re
from functools import lru_cache
from typing import Literal

from pydantic import TypeAdapter

from toolpath_ingest.model import Input, Json, Output, ToolSchema
from toolpath_ingest.model.schema import leaves, main_type
from toolpath_ingest.text.secrets import PASSWORD_WORDS, is_sensitive
from toolpath_ingest.text.words import words

_SECRET = re.compile(
    r"(x )?(\w+ )?(authorization|api ?key|api token|api secret|access token|auth token|bearer token"
    r"|private token|subscription key)"
)
_DESCRIBED_AS_SECRET = re.compile(r"\b(auth(entication|orization)? token|api key|access token)", re.IGNORECASE)
_CONTEXT = re.compile(
    r"(\w+ )?(cursor|offset|limit)|page( (size|number|token|num|no|index))?|per page|(next|continuation|sync) "
    r"(page )?token|max results|start(ing)? (at|after)|ending before|continue|skip|locale|api version"
    r"|(x )?(request|correlation|trace|idempotency) (id|key)"
)
_OUTPUTS = TypeAdapter(list[Output])  # faster than one constructor call for each output


@lru_cache(maxsize=4096)
def role_of(name: str, location: str, description: str = "") -> Literal["data", "context", "auth"]:
    """Returns `auth` for a credential, `context` for paging and headers, and `data` for any other input."""
    if location == "path":
        return "data"
    phrase = " ".join(words(name))
    is_token = phrase in ("token", "key") and bool(_DESCRIBED_AS_SECRET.match(description))
    # In a body, an API key or an access token is as likely to be the thing that is stored or revoked.
    is_token = is_token and (location != "body" or description.lower().startswith("auth"))
    if is_token or (_SECRET.fullmatch(phrase) and location != "body"):
        return "auth"
    is_paging = location != "body" or " " in phrase or phrase in ("cursor", "offset", "limit")
    return "context" if location in ("header", "cookie") or (is_paging and _CONTEXT.fullmatch(phrase)) else "data"


def description_of(summary: str, details: str) -> str:
    """Returns the summary and the details as one text, without repeating the summary."""
    return details if details.startswith(summary) else f"{summary}\n\n{details}".strip()


def outputs_of(schema: Json | None) -> list[Output]:
    """Returns one output for each leaf of a result's schema."""
    return _OUTPUTS.validate_python([{"path": path, "type": main_type(leaf)} for path, leaf in leaves(schema or {})])


def function_tool(name: str, description: str, inputs: Json, output: Json | None) -> ToolSchema:
    """Returns a tool whose inputs are plain arguments. Both schemas are already inlined."""
    parameters: Json = {"type": "object", "properties": inputs.get("properties", {})}
    parameters |= {key: inputs[key] for key in ("required", "additionalProperties") if key in inputs}
    tool = ToolSchema(
        name=name, operation=name, description=description, parameters=parameters, output_schema=output or None
    )
    contract = tool.metadata.api_contract
    contract.produces = outputs_of(output)
    for key, schema in parameters["properties"].items():
        role = role_of(key, "argument", schema.get("description", ""))
        if role == "auth" or is_sensitive(key) or not PASSWORD_WORDS.isdisjoint(words(key)):
            schema.pop("default", None)
        required = key in parameters.get("required", ())
        contract.consumes.append(
            Input(name=key, wire_name=key, location="argument", required=required, type=main_type(schema), role=role)
        )
    return tool
