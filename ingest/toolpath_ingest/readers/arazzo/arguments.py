"""A step's parameters and request body as the arguments of its tool."""

import json
import re
from dataclasses import dataclass, field
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl

from toolpath_ingest.documents.refs import pointer_to, pointer_tokens
from toolpath_ingest.documents.values import mappings_in, text_of
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.model.references import Ref
from toolpath_ingest.readers.arazzo.expressions import ABSENT, EMBEDDED, ExpressionScope, Problems, WorkflowError
from toolpath_ingest.readers.contract import role_of
from toolpath_ingest.text.names import is_same_spelling

_STRING_OR_EXPRESSION = re.compile(rf'"(?:[^"\\]|\\.)*+"?|{EMBEDDED.pattern}')


@dataclass
class StepArguments:
    tool: ToolSchema
    scope: ExpressionScope
    problems: Problems
    arguments: Json = field(default_factory=dict)
    body: Ref | None = None  # stands for the whole body, where the tool takes its members one by one

    def add_parameter(self, parameter: Json, *, is_shared: bool) -> None:
        """Adds a parameter. One that `is_shared` by all of a workflow's steps is skipped where it does not fit."""
        name, location = text_of(parameter, "name"), text_of(parameter, "in")
        if location == "header" and name.lower() in ("accept", "content-type"):
            if name.lower() == "accept" and parameter.get("value") not in ("application/json", "*/*"):
                self.problems.unsupported(f"{name} is not sent: a plan asks for JSON")
            return
        each = self._input(name, location)
        if each.role == "auth" if each else self._is_credential(name, location):
            self.problems.unsupported(f"{name} is not sent: credentials come from the executor")
        elif each:
            self._set(each.name, self.scope.value_of(parameter.get("value")))
        elif is_shared or location in ("header", "cookie"):
            self.problems.unsupported(f"{name} is not sent: {self.tool.operation} has no such {location} parameter")
        else:
            raise WorkflowError(f"{self.tool.operation} has no {location} parameter `{name}`")

    def add_body(self, body: Json) -> None:
        api = self.tool.metadata.openapi
        sent_as, wanted = (api and api.body_media_type) or "application/json", text_of(body, "contentType")
        if wanted and wanted.partition(";")[0] != sent_as.partition(";")[0] and "*" not in sent_as:
            self.problems.doubtful(f"the body is sent as {sent_as}, as the API says, and not as {wanted}")
        payload = self.scope.value_of(_decoded(body.get("payload", {}), wanted or sent_as))
        whole = next(iter(self._inputs("whole_body")), None)
        if isinstance(payload, Ref) and not whole:
            self.body, payload = payload, {}
        for replacement in mappings_in(body, "replacements"):
            target = text_of(replacement, "target")
            language = text_of(replacement, "targetSelectorType") or text_of(replacement, "targetSelectorType", "type")
            if language not in ("", "jsonpointer"):
                raise WorkflowError(f"the {language} target `{target[:200]}` cannot be replaced: write a JSON Pointer")
            if self.body and target.count("/") > 1:
                raise WorkflowError(f"{target} cannot be replaced inside a body that is passed whole")
            if target[:1] not in ("", "/"):
                raise WorkflowError(f"the payload has no place {target} to replace")
            payload = _replaced(payload, pointer_tokens(target), self.scope.value_of(replacement.get("value")))
        if whole:
            self._set(whole.name, payload)
        elif isinstance(payload, dict):
            self._add_members(payload)
        elif payload is not ABSENT:
            raise WorkflowError(f"{self.tool.operation} takes an object as its body")

    def _inputs(self, location: str) -> list[Input]:
        """Returns the tool's inputs in a location, or all of them for an empty one."""
        return [each for each in self.tool.metadata.api_contract.consumes if location in ("", each.location)]

    def _add_members(self, payload: Json) -> None:
        members = {each.wire_name: each for each in self._inputs("body")}
        is_open = bool(self.tool.parameters.get("additionalProperties"))
        unknown = []
        for name, value in payload.items():
            if name in members and members[name].role == "auth":
                self.problems.unsupported(f"{name} is not sent: credentials come from the executor")
            elif name in members:
                self._set(members[name].name, value)
            elif is_open and name not in self.tool.inputs:
                self._set(name, value)
            elif name in self.arguments and self.arguments[name] == value:
                self.problems.doubtful(f"`{name}` is sent as a parameter only: the body has no such member")
            else:
                unknown.append(f"`{name}`")
        if unknown:
            raise WorkflowError(f"the body of {self.tool.operation} has no member {', '.join(unknown)}")

    def _set(self, name: str, value: Any) -> None:
        if value is ABSENT:
            self.arguments.pop(name, None)
        else:
            self.arguments[name] = value

    def _input(self, name: str, location: str) -> Input | None:
        placed = self._inputs(location)
        if exact := next((each for each in placed if each.wire_name == name), None):
            return exact
        alike = [each for each in placed if is_same_spelling(each.wire_name, name)]
        if len(alike) == 1 and location != "header":
            self.problems.doubtful(f"`{name}` is taken to be `{alike[0].wire_name}`")
        return alike[0] if len(alike) == 1 else None

    def _is_credential(self, name: str, location: str) -> bool:
        schemes = chain.from_iterable(self.tool.metadata.api_contract.auth)
        carriers = [(scheme.parameter or "").lower() for scheme in schemes]
        return name.lower() in carriers or role_of(name, location) == "auth"


def _decoded(payload: Any, media_type: str) -> Any:
    """Returns the value of a payload, which may be a JSON or form template with expressions in braces."""
    if not isinstance(payload, str) or payload.strip().startswith("$") or EMBEDDED.fullmatch(payload.strip()):
        return payload
    if "x-www-form-urlencoded" in media_type:
        return dict(parse_qsl(payload.strip(), keep_blank_values=True))
    if "json" not in media_type or not payload.lstrip().startswith(("{", "[")):
        return payload
    quoted = _STRING_OR_EXPRESSION.sub(lambda found: json.dumps(found[0]) if found[1] else found[0], payload)
    try:
        return json.loads(quoted, strict=False)
    except ValueError as error:
        raise WorkflowError(f"its payload is not valid JSON: {error}") from None


def _replaced(holder: Any, tokens: list[str], value: Any) -> Any:
    """Returns a copy of a payload with the value at the place of these tokens."""
    if not tokens:
        return value
    token, *rest = tokens
    if isinstance(holder, dict):
        return holder | {token: _replaced(holder.get(token, {}), rest, value)}
    if isinstance(holder, list) and token in map(str, range(len(holder))):
        return [_replaced(each, rest, value) if str(at) == token else each for at, each in enumerate(holder)]
    raise WorkflowError(f"the payload has no place {pointer_to(tokens)} to replace")
