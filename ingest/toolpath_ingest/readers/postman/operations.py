"""Translates a request to an OpenAPI operation, and hands that to the OpenAPI reader."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import is_true, mapping_of, mappings_in, text_of
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.readers.openapi import OperationReader
from toolpath_ingest.readers.postman.auth import carries_credential, is_supported, scheme_for, schemes_of, scopes_of
from toolpath_ingest.readers.postman.bodies import schema_of_json, schema_of_responses, schema_of_text
from toolpath_ingest.readers.postman.collection import SavedRequest, is_enabled, value_of
from toolpath_ingest.readers.postman.secrets import is_random
from toolpath_ingest.readers.postman.urls import url_of
from toolpath_ingest.readers.protocol import Source
from toolpath_ingest.text.words import words

_JSON = "application/json"
_FORMS = {"urlencoded": "application/x-www-form-urlencoded", "formdata": "multipart/form-data"}
_LANGUAGES = {"json": _JSON, "xml": "application/xml", "html": "text/html"}
_CLIENT_HEADERS = frozenset(
    "accept accept-encoding connection content-length content-type cookie host postman-token user-agent".split()
)
# These choose the operation or its format. Any other saved value is an example, which would narrow every result.
_FIXED = re.compile(r"(api )?version|v|format|output|alt|action|method|op|operation|cmd|function|grant type")
# These are sent too, but only if a variable sets them.
_SETTINGS = re.compile(r"(tenant|realm|region|env|environment|locale|lang|language|client|app)( id)?")
_REQUIRED = re.compile(r"[\W_]*required\b", re.IGNORECASE)
_NO_NAME = re.compile(r"(new|untitled) request|\w+://.*|\{\{.*|/.*|[^a-z]*", re.IGNORECASE | re.DOTALL)


class RequestReader:
    """Reads one request, and adds its warnings to the source. Raises ValueError if it cannot be sent."""

    def __init__(self, request: SavedRequest, source: Source) -> None:
        self._request = request
        self._source = source
        self._variables = request.variables
        self._url = url_of(request.saved.get("url"), request.variables)
        self._headers = _headers(request.saved.get("header"))
        self._schemes = schemes_of(request.auth, request.variables)
        self._presets: dict[tuple[str, str], str] = {}  # by location and name

    def tool(self) -> ToolSchema:
        method = text_of(self._request.saved, "method").upper() or "GET"
        if not (method.isascii() and method.isalpha()):
            raise ValueError("its method is not valid.")
        operation = self._operation(method)
        resolver = Resolver({"components": {"securitySchemes": self._schemes}})
        tool = OperationReader(resolver).tool(method, self._url.path, {"servers": [self._server()]}, operation)
        inputs = tool.metadata.api_contract.consumes
        # OpenAPI has no `Accept` parameter, but a saved one may choose a version of the API.
        if (accept := self._media_types("accept")).partition(",")[0] not in ("", _JSON, "*/*"):
            tool.inputs["Accept"] = {"type": "string", "default": accept}
            inputs.append(Input(name="Accept", wire_name="Accept", location="header", type="string", role="context"))
            self._presets["header", "Accept"] = accept
        for each in inputs:
            each.preset = None if each.role == "auth" else self._presets.get((each.location, each.wire_name))
        return tool

    def _operation(self, method: str) -> Json:
        request = self._request
        parameters = [*self._path_parameters(), *self._parameters("query", self._url.query)]
        parameters += self._parameters("header", self._headers)
        output = schema_of_responses(request.item.get("response"), self._variables)
        sends_body = method not in ("GET", "HEAD") or is_true(request.behaviour.get("disableBodyPruning"))
        return {
            **self._naming(),
            "description": request.description_of(request.saved) or request.description_of(request.item),
            "tags": list(request.folders),
            "parameters": parameters,
            "requestBody": self._body(mapping_of(request.saved, "body")) if sends_body else {},
            "responses": {"200": {"content": {_JSON: {"schema": output}}} if output else {}},
            "security": self._security(),
        }

    def _naming(self) -> Json:
        """Returns the summary and operationId. An unnamed request gets none: its name is a URL, maybe with a key."""
        name = re.sub(r"^\d+(\.\d+)*[.):]?[ -]+", "", self._request.name)
        if _NO_NAME.fullmatch(name) and name.isascii():
            return {}
        return {"summary": name} | ({"operationId": "_".join(words(name))} if re.search("[a-zA-Z]", name) else {})

    def _server(self) -> Json:
        unset = re.findall(r"\{([^{}]+)\}", self._url.server)
        for name in unset:
            message = "The variable has no value. Give an environment that sets it, or a base URL when you run."
            self._source.warn("no_server", f"{{{{{name}}}}}", message)
        return {"url": self._url.server, "variables": {name: {"default": f"{{{name}}}"} for name in unset}}

    def _security(self) -> list[Json]:
        if not is_supported(self._request.auth):
            message = "Toolpath does not sign requests this way. Give the header yourself, as a function if it varies."
            self._source.warn("unsupported", f"auth {self._request.auth['type']}", message)
        scopes = scopes_of(self._request.auth, self._variables)
        return [{name: scopes if name == "oauth2" else [] for name in self._schemes}] if self._schemes else []

    def _path_parameters(self) -> Iterator[Json]:
        for name in re.findall(r"\{([^{}]+)\}", self._url.path):
            saved = self._url.path_variables.get(name, {})
            schema, description = schema_of_text(value_of(saved)), self._request.description_of(saved)
            yield {"name": name, "in": "path", "schema": schema, "description": description}

    def _parameters(self, location: str, entries: list[Json]) -> Iterator[Json]:
        """Yields the query or header parameters. One that carries a credential becomes a security scheme instead."""
        for name, repeats in self._by_name(entries).items():
            if location == "header" and name.lower() in _CLIENT_HEADERS:
                continue
            if not carries_credential(name, location, value_of(repeats[0])):
                schema, is_required = self._member(location, name, repeats)
                yield {"name": name, "in": location, "schema": schema, "required": is_required}
            elif (enabled := next(filter(is_enabled, repeats), None)) and name.lower() not in self._credential_names():
                self._schemes |= scheme_for(name, location, value_of(enabled))

    def _credential_names(self) -> list[str]:
        return [scheme.get("name", "Authorization").lower() for scheme in self._schemes.values()]

    def _by_name(self, entries: list[Json]) -> dict[str, list[Json]]:
        named: dict[str, list[Json]] = {}
        for entry in entries:
            name = unquote(self._variables.filled(text_of(entry, "key")))
            if name and "{{" not in name and not is_random(name):
                named.setdefault(name, []).append(entry)
        return named

    def _member(self, location: str, name: str, repeats: list[Json]) -> tuple[Json, bool]:
        """Returns the schema of a header, query or form member, and whether the caller must give it."""
        enabled = list(filter(is_enabled, repeats))
        entry = (enabled or repeats)[0]
        value = self._variables.filled(value_of(entry))
        schema = {"type": "string", "format": "binary"} if entry.get("type") == "file" else schema_of_text(value)
        if len(enabled) > 1 or name.endswith("[]"):
            schema = {"type": "array", "items": schema}
        description, may_keep = self._request.description_of(entry), self._variables.secrets.may_keep(name, value)
        if may_keep and len(enabled) == 1 and (location == "header" or _is_fixed(name, value_of(entry))):
            self._presets[location, name] = value
            return {"type": "string", "description": description, "default": value}, False
        is_required = bool(enabled and _REQUIRED.match(description))
        if may_keep:
            description = f"{description}\nFor example: {value}".strip()
        return schema | {"description": description}, is_required

    def _body(self, body: Json) -> Json:
        mode = text_of(body, "mode")
        if not is_enabled(body) or not body.get(mode):
            return {}
        if mode in _FORMS:
            media_type, schema = _FORMS[mode], self._form(mappings_in(body, mode))
        elif mode == "graphql":
            media_type, schema = _JSON, self._graphql(mapping_of(body[mode]))
        elif mode == "file":
            media_type, schema = self._media_types("content-type") or "application/octet-stream", {"type": "file"}
        else:
            media_type, schema = self._raw(body)
        return {"content": {media_type: {"schema": schema}}}

    def _form(self, entries: list[Json]) -> Json:
        members = {name: self._member("body", name, repeats) for name, repeats in self._by_name(entries).items()}
        return {
            "type": "object",
            "properties": {name: schema for name, (schema, _) in members.items()},
            "required": [name for name, (_, is_required) in members.items() if is_required],
        }

    def _graphql(self, saved: Json) -> Json:
        query = text_of(saved, "query")
        variables = schema_of_json(text_of(saved, "variables"), self._variables) or {"type": "object"}
        schema: Json = {"type": "object", "properties": {"query": {"type": "string"}, "variables": variables}}
        if not query or '"' in query or "{{" in query:  # a value that is written into it may be a secret
            return schema | {"required": ["query"]}
        self._presets["body", "query"] = query
        return schema

    def _raw(self, body: Json) -> tuple[str, Json]:
        language = text_of(body, "options", "raw", "language")
        declared = self._media_types("content-type") or _LANGUAGES.get(language, "")
        schema = schema_of_json(text_of(body, "raw"), self._variables)
        if schema is None:
            return declared or "text/plain", {} if "json" in declared else {"type": "string"}
        # An example shows some of the members, and the API may take more.
        open_ended = {"additionalProperties": True} if schema["type"] == "object" else {}
        return declared if "json" in declared else _JSON, schema | open_ended

    def _media_types(self, header: str) -> str:
        headers = (each for each in self._headers if text_of(each, "key").lower() == header)
        value = next((self._variables.filled(value_of(each)) for each in headers if is_enabled(each)), "")
        return value if "/" in value and "{{" not in value else ""


def _is_fixed(name: str, written: str) -> bool:
    phrase = " ".join(words(name))
    return bool(_FIXED.fullmatch(phrase) or ("{{" in written and _SETTINGS.fullmatch(phrase)))


def _headers(saved: Any) -> list[Json]:
    """Returns the headers as entries. They may be saved as one text."""
    if isinstance(saved, str):
        lines = (line.partition(":") for line in saved.splitlines())
        return [{"key": name, "value": value} for name, _, value in lines]
    return mappings_in(saved)
