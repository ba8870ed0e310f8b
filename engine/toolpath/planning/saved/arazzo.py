"""Exports a plan as an Arazzo 1.0 workflow. What Arazzo cannot express becomes an extension or an error."""

import json
import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from pydantic import BaseModel

from toolpath.planning.saved.selections import conditions_in
from toolpath.query.call import RESULT_CALL, Call, is_check
from toolpath.query.items import Item
from toolpath.query.references import Reference, map_strings, outer_references, path_of, substitute, whole_reference
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.refs import pointer_to
from toolpath_ingest.model import Json
from toolpath_ingest.model.references import fresh_name
from toolpath_ingest.readers.arazzo.control import GUARD
from toolpath_ingest.readers.arazzo.expressions import reads_as_expression
from toolpath_ingest.readers.arazzo.workflows import SELECT

_SIGNS = {"eq": "==", "ne": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_SUCCESS = {"condition": "$statusCode >= 200 && $statusCode < 300"}
# A runner that does not know the extension fails here, before it can use an item that the plan did not mean.
_STOP = {"condition": "$statusCode == 0", GUARD: True}


class Wire(BaseModel):
    """A step's HTTP operation. `places` says where each argument goes, as in `query page` or `body name`."""

    source: str
    url: str  # of the OpenAPI document; of a file, only its name
    method: str
    path: str
    operation_id: str | None = None
    media_type: str | None = None
    places: dict[str, str] = {}


def arazzo_of(name: str, goal: str, calls: Sequence[Call], wires: Mapping[str, Wire], inputs: Json) -> Json:
    """Returns an Arazzo document of the calls. `inputs` are the schemas of the values that the plan would ask for."""
    writer = _ArazzoWriter(wires, inputs)
    for call in calls:
        writer.add(call, is_last=call is calls[-1])
    if not writer.steps:
        raise InputError("There is nothing to export: the plan has no steps.")
    workflow: Json = {"workflowId": name} | ({"summary": goal} if goal else {})
    if writer.inputs:
        workflow["inputs"] = {"type": "object", "properties": writer.inputs, "required": list(writer.inputs)}
    workflow["steps"] = list(writer.steps.values())
    return {
        "arazzo": "1.0.1",
        "info": {"title": name, "version": "1.0.0"},
        "sourceDescriptions": list(writer.descriptions.values()),
        "workflows": [workflow | ({"outputs": writer.outputs} if writer.outputs else {})],
    }


class _ArazzoWriter:
    def __init__(self, wires: Mapping[str, Wire], inputs: Json) -> None:
        self.steps: dict[str, Json] = {}
        self.descriptions: dict[tuple[str, str], Json] = {}
        self.inputs = dict(inputs)
        self.outputs: Json = {}
        self._wires = wires

    def add(self, call: Call, *, is_last: bool) -> None:
        if call.name != RESULT_CALL:
            self._add_step(call)
        elif is_check(call):
            for check in outer_references(call.arguments):
                self.steps[check.label]["successCriteria"] += _criteria(check)
        elif is_last and all(isinstance(value, str) for value in call.arguments.values()):
            self.outputs = map_strings(call.arguments, self._text)
        else:
            raise InputError("Arazzo cannot express these outputs: each is an expression, and they come last.")

    def _add_step(self, call: Call) -> None:
        wire = self._wires.get(call.name)
        if wire is None:
            raise InputError(
                f"Arazzo cannot express {call.name}: a step is an operation of an OpenAPI document. If it is one, "
                "or is a saved plan of such, `catalog.resolve(plan)` gives a plan that can be exported."
            )
        if call.label in self.steps or not re.fullmatch(r"[A-Za-z0-9_-]+", call.label or ""):
            raise InputError(f"Arazzo needs a unique label for {call.name}, of ASCII letters, digits and `_`.")
        step = {"stepId": call.label, **self._operation(wire), **self._request(call, wire)}
        self.steps[str(call.label)] = step | {"successCriteria": [dict(_SUCCESS)]}

    def _operation(self, wire: Wire) -> Json:
        if (wire.source, wire.url) not in self.descriptions:
            wanted = re.sub(r"[^A-Za-z0-9_-]", "_", wire.source)
            taken = [each["name"] for each in self.descriptions.values()]
            name = fresh_name(wanted, taken) if wanted in taken else wanted
            self.descriptions[wire.source, wire.url] = {"name": name, "url": wire.url, "type": "openapi"}
        source = f"$sourceDescriptions.{self.descriptions[wire.source, wire.url]['name']}"
        if wire.operation_id:
            is_only_api = len({(each.source, each.url) for each in self._wires.values()}) == 1
            return {"operationId": wire.operation_id if is_only_api else f"{source}.{wire.operation_id}"}
        return {"operationPath": f"{{{source}.url}}#" + pointer_to(["paths", wire.path, wire.method.lower()])}

    def _request(self, call: Call, wire: Wire) -> Json:
        parameters, members, body = [], {}, {}
        for name, value in map_strings(call.arguments, self._text).items():
            location, _, wire_name = wire.places.get(name, f"body {name}").partition(" ")
            if location == "body":
                members[wire_name] = value
            elif location == "whole_body":
                body = {"payload": value}
            elif location == "querystring":
                raise InputError(f"Arazzo 1.0 cannot express {name} of {call.name}, which is a whole query string.")
            else:
                parameters.append({"name": wire_name, "in": location, "value": value})
        request: Json = {"parameters": parameters} if parameters else {}
        if body := body or ({"payload": members} if members else {}):
            request["requestBody"] = {"contentType": wire.media_type or "application/json"} | body
        return request

    def _text(self, value: str) -> str:
        if reference := whole_reference(value):
            return self._expression(reference)
        if reads_as_expression(substitute(value, lambda _: "")):
            raise InputError(f"Arazzo cannot express the text {value[:80]!r}, which it would read as an expression.")
        return str(substitute(value, lambda each: f"{{{self._expression(each)}}}"))

    def _expression(self, reference: Reference) -> str:
        pointer = _pointer(reference)
        step = self.steps.get(reference.label)
        if step is None:
            if pointer is None or not reference.label.isascii():
                raise InputError(f"Arazzo cannot express {reference}, which selects from an input.")
            self.inputs.setdefault(reference.label, {})
            return f"$inputs.{reference.label}{pointer}"
        for inner in reference.inner:
            if inner.label not in self.steps:
                self.inputs.setdefault(inner.label, {})
        return f"$steps.{reference.label}.outputs.{_output(step, reference, pointer)}"


def _output(step: Json, reference: Reference, pointer: str | None) -> str:
    """Returns the name of the step's output for this reference, which is added if it is new."""
    outputs = step.setdefault("outputs", {})
    expression = f"$response.body{'' if pointer is None else pointer}"
    selections = step.get(SELECT, {})
    for name in outputs:
        if selections.get(name) == (reference.path if pointer is None else None) and outputs[name] == expression:
            return str(name)
    names = [part for part in reference.parts if isinstance(part, str)]
    name = fresh_name(re.sub(r"[^\x00-\x7f]", "", names[-1].rpartition(".")[2]) if names else "result", outputs)
    outputs[name] = expression
    if pointer is None:
        step[SELECT] = selections | {name: reference.path}
        step["successCriteria"] += [] if selections else [dict(_STOP)]
    return name


def _criteria(check: Reference) -> list[Json]:
    """Returns the success criteria that a check was read from."""
    criteria = []
    item = path_of(check.parts[:-1])
    for condition in conditions_in(check):
        field = _pointer(Reference(check.label, f"{item}.{condition.key}"))
        if field is None or condition.operator not in _SIGNS:
            raise InputError(f"Arazzo cannot express the criterion {condition}.")
        value = (
            "'" + condition.value.replace("'", "''") + "'"
            if isinstance(condition.value, str)
            else json.dumps(condition.value)
        )
        criteria.append({"condition": f"$response.body{field} {_SIGNS[condition.operator]} {value}"})
    return criteria


def _pointer(reference: Reference) -> str | None:
    """Returns the reference's path as a JSON Pointer, or None if it selects or would not be read back the same."""
    tokens: list[str] = []
    for part in reference.parts:
        if isinstance(part, str) and not re.search(r"(^|\.)\d+(\.|$)|[\[\]*{}]", part):
            tokens += part.split(".")
        elif isinstance(part, Item) and part.index is not None and 0 <= part.index < 10_000:
            tokens.append(str(part.index))
        else:
            return None
    return "#" + quote(pointer_to(tokens), safe="/~@ ") if tokens else ""
