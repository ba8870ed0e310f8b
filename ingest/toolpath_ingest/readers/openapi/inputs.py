"""An operation's parameters and body as one flat set of inputs, and the credentials that it needs."""

import re
from collections.abc import Iterable
from typing import Any

from toolpath_ingest.documents.fetch import public_url
from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import is_true, list_of, mapping_of, mappings_in, text_of
from toolpath_ingest.jsonschema.schemas import Schemas
from toolpath_ingest.model import AuthScheme, Input, Json
from toolpath_ingest.model.schema import is_file, main_type
from toolpath_ingest.readers.contract import role_of
from toolpath_ingest.readers.openapi.examples import example_shapes
from toolpath_ingest.text.secrets import hints_at_secret

_KINDS: dict[str, Any] = {
    "apikey": "api_key",
    "basic": "basic",
    "bearer": "bearer",
    "oauth2": "oauth",
    "openidconnect": "oauth",
    "mutualtls": "certificate",
}
_FORM = "application/x-www-form-urlencoded"
_PREFERRED = (r"^application/json *(;|$)", "merge-patch", "json", _FORM, "form-data", r"\*/\*", "")
_LOCATIONS = ("path", "query", "querystring", "header", "cookie")
_COLLECTION_FORMATS = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_IDEMPOTENCY_KEY = re.compile(r"idempoten(cy|ce|t)[-_]?(key|token|id)$", re.IGNORECASE)


class SecuritySchemes:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        root = resolver.root
        declared = mapping_of(root, "components").get("securitySchemes") or root.get("securityDefinitions")
        self._schemes = {name: _scheme(name, resolver.follow(node)) for name, node in mapping_of(declared).items()}
        self.key_parameters = {(each.location, (each.parameter or "").lower()) for each in self._schemes.values()}

    def alternatives(self, operation: Json, inputs: list[Input]) -> list[list[AuthScheme]]:
        alternatives = []
        for requirement in mappings_in(operation.get("security", self._resolver.root.get("security"))):
            schemes = []
            for name, scopes in requirement.items():
                if name not in self._schemes:
                    self._resolver.warn("unknown_security", f"The security scheme {name!r} is not defined.")
                scheme = self._schemes.get(name) or AuthScheme(name=name, kind="other")
                schemes.append(scheme.model_copy(update={"scopes": list(map(text_of, list_of(scopes)))}))
            alternatives.append(schemes)
        # Some documents declare a credential only as a parameter.
        implied = [
            AuthScheme(name=each.wire_name, kind="api_key", location=each.location, parameter=each.wire_name)
            for each in inputs
            if each.role == "auth" and each.required
        ]
        return alternatives or ([implied] if implied else [])


def _scheme(name: str, node: Json) -> AuthScheme:
    kind = text_of(node.get("scheme") if node.get("type") == "http" else node.get("type")).lower()
    flow = mapping_of(node, "flows", "clientCredentials") or node
    is_key = kind == "apikey"
    return AuthScheme(
        name=name,
        kind=_KINDS.get(kind, "other"),
        location=text_of(node, "in").lower() if is_key else None,
        parameter=text_of(node, "name") if is_key else None,
        token_url=_token_url(text_of(flow, "tokenUrl")) or None,
    )


def _token_url(url: str) -> str:
    """Returns the URL without secrets. The rest of its query stays (RFC 6749), since it may name a tenant."""
    query = url.partition("#")[0].partition("?")[2]
    kept = [pair for pair in query.split("&") if pair and not hints_at_secret(pair.partition("=")[0])]
    return f"{public_url(url)}?{'&'.join(kept)}" if kept else public_url(url)


def is_idempotency_key(name: str) -> bool:
    return bool(_IDEMPOTENCY_KEY.search(name))


def preferred_media_type(offered: Iterable[str]) -> str:
    """Returns the media type that suits a JSON value best. Plain JSON wins over a dialect such as JSON Patch."""
    matches = (media for pattern in _PREFERRED for media in offered if re.search(pattern, media, re.IGNORECASE))
    return next(matches, "application/json")


class OperationInputs:
    def __init__(self, resolver: Resolver, schemas: Schemas, security: SecuritySchemes) -> None:
        self.consumes: list[Input] = []
        self.media_type: str | None = None
        self.body_required = False
        self.body_layout: Json = {}
        self._resolver = resolver
        self._schemas = schemas
        self._security = security
        self._properties: Json = {}
        self._is_open = False

    def read(self, path: str, item: Json, operation: Json) -> None:
        declared = self._declared(path, item, operation)
        for location in _LOCATIONS:
            for parameter in declared:
                if parameter["in"] == location:
                    self._add_parameter(parameter)
        offered = list_of(operation.get("consumes") or self._resolver.root.get("consumes"))
        form = [parameter for parameter in declared if parameter["in"] == "formData"]
        if form:
            has_file = any(parameter.get("type") == "file" for parameter in form)
            self.media_type = "multipart/form-data" if has_file or offered == ["multipart/form-data"] else _FORM
        for parameter in form:
            self._add_parameter(parameter | {"in": "body"})
        body = self._resolver.follow(operation.get("requestBody"))
        for parameter in declared:
            if parameter["in"] == "body":
                body = parameter | {"content": {preferred_media_type(offered): parameter}}
        if mapping_of(body, "content"):
            self._add_body(body)
        if (self.media_type or "").startswith("multipart/"):
            self._add_file_names()

    def schema(self) -> Json:
        schema: Json = {"type": "object", "properties": self._properties}
        if required := [each.name for each in self.consumes if each.required and each.role != "auth"]:
            schema["required"] = required
        return schema | ({"additionalProperties": True} if self._is_open else {})

    def _declared(self, path: str, item: Json, operation: Json) -> list[Json]:
        """Returns the parameters. Those in the path template come first and in its order, even if undeclared."""
        in_path = re.findall(r"\{([^{}]+)\}", path)
        found: dict[tuple[str, str], Json] = {
            ("path", name): {"in": "path", "name": name, "type": "string"} for name in in_path
        }
        if not isinstance(operation.get("parameters") or [], list):
            self._resolver.warn("broken_parameter", "`parameters` is not a list.")
        for node in list_of(item, "parameters") + list_of(operation, "parameters"):
            parameter = self._resolver.follow(node)
            location, name = text_of(parameter, "in"), text_of(parameter, "name")
            location = "formData" if location.lower() == "formdata" else location.lower()
            if not name or location not in (*_LOCATIONS, "body", "formData"):
                if parameter or "$ref" not in mapping_of(node):
                    self._resolver.warn("broken_parameter", f"Parameter {name!r} lacks a name or a valid `in`.")
            elif location == "path" and name not in in_path:
                self._resolver.warn("broken_parameter", f"Path parameter {name!r} is not in the path.")
            elif location != "header" or name.lower() not in ("accept", "content-type"):
                found[location, name] = parameter | {"name": name, "in": location}
        return list(found.values())

    def _add_parameter(self, parameter: Json) -> None:
        content = mapping_of(parameter, "content")
        media_type = preferred_media_type(content) if content else None
        holder = mapping_of(content[media_type]) if media_type else parameter
        schema = self._schemas.inline(holder.get("schema", parameter), "input", merge_root=False)
        if description := text_of(parameter, "description"):
            schema["description"] = description
        wire = _style(parameter)
        if "schema" not in holder and parameter.get("type") == "array":  # Swagger 2.0
            collection = text_of(parameter, "collectionFormat")
            wire = {"style": _COLLECTION_FORMATS.get(collection), "explode": collection == "multi"}
        required = parameter["in"] == "path" or is_true(parameter.get("required"))
        if parameter["in"] == "header" and is_idempotency_key(parameter["name"]):
            required = False  # the executor sends one
        self._add(parameter["name"], parameter["in"], required, schema, media_type=media_type, **wire)

    def _add_body(self, body: Json) -> None:
        self.media_type = preferred_media_type(body["content"])
        self.body_required = is_true(body.get("required"))
        media = self._resolver.follow(body["content"][self.media_type])
        schema = self._schemas.inline(media.get("schema"), "input")
        if "xml" in self.media_type:
            self.body_layout = self._schemas.xml_layout(media.get("schema"))
        if "merge-patch" in self.media_type:
            _allow_removal(schema)
        if "properties" in schema:
            self._is_open = bool(schema.get("additionalProperties"))
            sketches = example_shapes(schema, media, self._resolver)
            for name, child in schema["properties"].items():
                encoding = mapping_of(media, "encoding", name)
                wire = _style(encoding) | {"media_type": text_of(encoding, "contentType") or None}
                self._add(name, "body", name in schema.get("required", ()), child, sketch=sketches.get(name), **wire)
        elif schema.get("additionalProperties") is not False:
            if description := text_of(body, "description"):
                schema["description"] = description
            self._add("body", "whole_body", self.body_required, schema)

    def _add_file_names(self) -> None:
        """Adds an input for each uploaded file's name, which a multipart body sends and OpenAPI omits."""
        for file in [each for each in self.consumes if each.location == "body"]:
            name = f"{file.name}_filename"
            if name in self._properties or not is_file(mapping_of(self._properties, file.name)):
                continue
            kind = "array" if file.type == "array" else "string"
            schema: Json = {"type": kind, "description": f"The file name for `{file.name}`, with its extension."}
            self._properties[name] = schema | ({"items": {"type": "string"}} if kind == "array" else {})
            self.consumes.append(
                Input(name=name, wire_name=file.wire_name, location="file_name", type=kind, role="context")
            )

    def _add(self, wire_name: str, location: Any, required: bool, schema: Json, **wire: Any) -> None:
        role = role_of(wire_name, location, schema.get("description", ""))
        if (location, wire_name.lower()) in self._security.key_parameters:
            role = "auth"
        name = wire_name
        while name in self._properties:
            name = f"{location.removeprefix('whole_')}_{name}"
        kind = main_type(schema)
        self.consumes.append(
            Input(name=name, wire_name=wire_name, location=location, required=required, type=kind, role=role, **wire)
        )
        if role != "auth":  # the executor owns credentials, so a model never sees them
            self._properties[name] = schema


def _allow_removal(schema: Json) -> None:
    """Makes each optional member nullable: in a JSON merge patch (RFC 7396), null removes it."""
    for name, child in schema.get("properties", {}).items():
        _allow_removal(child)
        if isinstance(child.get("type"), str) and name not in schema.get("required", ()):
            child["type"] = [child["type"], "null"]
            if "enum" in child:
                child["enum"] = [*child["enum"], None]


def _style(holder: Json) -> Json:
    explode = is_true(holder["explode"]) if "explode" in holder else None
    return {"style": text_of(holder, "style") or None, "explode": explode}
