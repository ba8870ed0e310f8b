"""The argument policy: an operator pins an argument to one value, or forbids it."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

from toolpath.gateway.roster import is_restricted_by
from toolpath.planning.plan import Plan
from toolpath.query.call import Call
from toolpath.query.coercion import coerced, listed
from toolpath.query.references import literal, references_in, whole_reference
from toolpath_cypher.errors import ReturnableError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.graphql import GraphQlField
from toolpath_ingest.model.schema import item_schema, main_type, properties_of

T = TypeVar("T")
Keys = tuple[str, ...]
CallT = TypeVar("CallT", bound=Call)
Names = Annotated[list[str], BeforeValidator(listed)]


class Refused(ReturnableError):
    """The caller may not make this call, however it is written."""


class ArgumentRule(BaseModel):
    """An argument is named by its path, as in `filter.tenant`. The rule applies to each tool that takes it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tools: Names = ["*"]
    pin: Json = {}
    forbid: Names = []


@dataclass(frozen=True, eq=False)
class Policy:
    rules: tuple[ArgumentRule, ...] = ()

    def pins(self, tool: ToolSchema) -> dict[Keys, Any]:
        """Returns the pinned values by their paths. A later rule wins, so a view's pins override the global ones."""
        pins = {}
        for path, value in (
            pin for rule in self.rules if is_restricted_by(tool, rule.tools) for pin in rule.pin.items()
        ):
            for keys, schema in filter(None, (locate(each, tool.parameters) for each in _spellings(path, tool))):
                typed = coerced(value, main_type(schema))  # a variable gives text, and "false" may count as true
                pins[keys] = value if typed is None else typed
        return pins

    def enforced(self, tool: ToolSchema, arguments: Json, *, as_written: bool = False) -> Json:
        """Returns the arguments with the pinned ones added. A conflicting value is refused, never replaced.

        Arguments `as_written` may still hold references, so a pinned value's own `$` is escaped in them.
        """
        for keys in self._forbidden(tool):
            if any(_has(place, keys[-1]) for place in _objects_at(arguments, keys[:-1])):
                raise Refused("Forbidden", f"{tool.name}: {'.'.join(keys)} is not allowed here. Leave it out.")
        if pins := self.pins(tool):
            arguments = copy.deepcopy(arguments)
        for keys, value in pins.items():
            if as_written and _has_reference_along(arguments, keys[:-1]):
                continue  # its object is not known yet, so it is checked when the call is made
            if not _pin(arguments, tool.parameters, keys, literal(value) if as_written else value):
                raise Refused("Pinned", f"{tool.name}: {'.'.join(keys)} is set by the gateway. Leave it out.")
        name = (tool.metadata.graphql or {}).get("selection_parameter")
        if self.rules and name and isinstance(text := arguments.get(name), str) and not (as_written and "$" in text):
            from toolpath.gateway.graphql_rules import enforced_selection  # graphql-core is slow to import

            text = self._in_selection(tool, partial(enforced_selection, text))
            arguments = arguments | {name: literal(text) if as_written else text}
        return arguments

    def with_pinned_selections(self, tool: ToolSchema) -> ToolSchema:
        """Returns the tool with the pinned arguments in its default GraphQL selections, if it has any."""
        if not self.rules or not (tool.metadata.graphql or {}).get("selection"):
            return tool
        from toolpath.gateway.graphql_rules import enforced_defaults

        graphql = self._in_selection(tool, enforced_defaults).model_dump()
        return tool.model_copy(update={"metadata": tool.metadata.model_copy(update={"graphql": graphql})})

    def _in_selection(self, tool: ToolSchema, enforce: Callable[..., T]) -> T:
        """Applies `enforce` to a GraphQL tool. A rule covers a nested field if it matches the tool or that field."""
        from toolpath.gateway.graphql_rules import RuleViolation

        call = GraphQlField.model_validate(tool.metadata.graphql)

        def rules_of(field: str) -> tuple[Json, list[str]]:
            names = [(field, field), (f"{tool.name}_{field}", f"{tool.operation}.{field}")]
            named = [tool, *(tool.model_copy(update={"name": name, "operation": path}) for name, path in names)]
            rules = [each for each in self.rules if any(is_restricted_by(one, each.tools) for one in named)]
            pins = {path: value for each in rules for path, value in each.pin.items()}
            if pins and call.inner is None:
                why = f"Ingest {tool.source} again. If its schema is too large for that to help, the rule must omit it."
                raise Refused("Pinned", f"{tool.name}: it is not known which of its fields take a pinned value. {why}")
            return pins, [path for each in rules for path in each.forbid]

        try:
            return enforce(call, rules_of)
        except RuleViolation as violation:
            kind, place = violation.args
            why = "is set by the gateway" if kind == "Pinned" else "is not allowed here"
            raise Refused(kind, f"{tool.name}: in the selection, {place} {why}. Leave it out.") from None

    def enforced_on_calls(self, calls: Sequence[CallT], tools: Mapping[str, ToolSchema]) -> list[CallT]:
        """Returns calls, which may hold references, with the pinned arguments added."""
        return _with_arguments(calls, tools, partial(self.enforced, as_written=True))

    def with_pins_as_slots(self, calls: Sequence[Call], tools: Mapping[str, ToolSchema]) -> list[Call]:
        """Returns calls to be saved. A required pinned argument becomes a slot, since each caller has its own pins."""

        def with_slots(tool: ToolSchema, arguments: Json) -> Json:
            self.enforced(tool, arguments, as_written=True)
            pins = self.pins(tool)
            return arguments | {name: f"${name}$" for name in tool.parameters.get("required", ()) if (name,) in pins}

        return _with_arguments(calls, tools, with_slots)

    def enforced_on_plan(self, plan: Plan, tools: Mapping[str, ToolSchema]) -> Plan:
        """Returns the plan with the pinned values in place of the slots and lookups that the planner gave them."""
        if not self.rules:
            return plan
        plan = plan.model_copy(deep=True)
        for step in plan.steps:
            pins = self.pins(tools[step.name]) if step.name in tools else {}
            for name, *deeper in pins:
                if not deeper and whole_reference(step.arguments.get(name)):
                    del step.arguments[name]
        plan.steps = self.enforced_on_calls(plan.steps, tools)
        used = {reference.label for step in plan.steps for reference in references_in(step.arguments)}
        plan.slots = [slot for slot in plan.slots if slot.name in used or not slot.parameter]
        return plan

    def offered(self, tool: ToolSchema) -> ToolSchema:
        """Returns the tool without the arguments that its caller cannot choose."""
        if not (closed := [*self.pins(tool), *self._forbidden(tool)]):
            return tool
        parameters = copy.deepcopy(tool.parameters)
        for keys in closed:
            _remove(parameters, keys)
        return tool.model_copy(update={"parameters": parameters})

    def with_pins_optional(self, tool: ToolSchema) -> ToolSchema:
        """Returns the tool with no pinned argument required, since its caller need not find a value for one."""
        if not (pins := self.pins(tool)):
            return tool
        tool = tool.model_copy(deep=True)
        for keys in pins:
            _make_optional(tool.parameters, keys)
        for each in tool.metadata.api_contract.consumes:
            each.required = each.required and each.name in tool.parameters.get("required", ())
        return tool

    def without_pushdown(self, tool: ToolSchema) -> ToolSchema:
        """Returns the tool with facts that push no predicate down to a pinned or forbidden argument."""
        closed = {".".join(keys) for keys in (*self.pins(tool), *self._forbidden(tool))}
        facts = tool.metadata.facts
        parameters = {place: each for place, each in facts.parameters.items() if place not in closed or each.is_}
        metadata = tool.metadata.model_copy(update={"facts": facts.model_copy(update={"parameters": parameters})})
        return tool.model_copy(update={"metadata": metadata})

    def _forbidden(self, tool: ToolSchema) -> list[Keys]:
        """Returns the forbidden paths, also those that the schema lacks, since an open schema lets them through."""
        paths = (path for rule in self.rules if is_restricted_by(tool, rule.tools) for path in rule.forbid)
        spelled = (each for path in paths for each in _spellings(path, tool))
        return [found[0] if (found := locate(path, tool.parameters)) else tuple(path.split(".")) for path in spelled]


def locate(path: str, schema: Json) -> tuple[Keys, Json] | None:
    """Returns the names along a path and the schema at its end, or None if there is none. A name may hold a dot."""
    properties = properties_of(item_schema(schema) or schema)
    if path in properties:
        return (path,), properties[path]
    for name, child in properties.items():
        if path.startswith(f"{name}.") and (rest := locate(path[len(name) + 1 :], child)):
            return (name, *rest[0]), rest[1]
    return None


def _with_arguments(
    calls: Sequence[CallT], tools: Mapping[str, ToolSchema], change: Callable[[ToolSchema, Json], Json]
) -> list[CallT]:
    return [
        call.model_copy(update={"arguments": change(tools[call.name], call.arguments)}) if call.name in tools else call
        for call in calls
    ]


def _spellings(path: str, tool: ToolSchema) -> list[str]:
    """Returns the path, and the parameters that stand for it in the GraphQL groups around a mutation."""
    head, dot, rest = path.partition(".")
    groups = (group.get("arguments", {}) for group in (tool.metadata.graphql or {}).get("groups", ()))
    return [path, *(f"{names[head]}{dot}{rest}" for names in groups if head in names)]


def _objects_at(value: Any, keys: Keys) -> Iterator[Json]:
    """Returns the objects at a path, through any lists on the way."""
    if isinstance(value, list):
        for member in value:
            yield from _objects_at(member, keys)
    elif isinstance(value, dict):
        yield from _objects_at(value.get(keys[0]), keys[1:]) if keys else [value]


def _has_reference_along(arguments: Json, keys: Keys) -> bool:
    values = (place.get(key) for depth, key in enumerate(keys) for place in _objects_at(arguments, keys[:depth]))
    return any(map(whole_reference, values))


def _has(place: Json, name: str) -> bool:
    return any(str(key).casefold() == name.casefold() for key in place)  # some servers ignore case


def _pin(value: Any, schema: Json, keys: Keys, pinned: Any) -> bool:
    """Sets the pinned value. Returns False if the caller gave another, or something that cannot hold it."""
    schema = item_schema(schema) or schema
    if isinstance(value, list):
        return all(_pin(member, schema, keys, pinned) for member in value)
    if not isinstance(value, dict):
        return False
    name, child = keys[0], properties_of(schema).get(keys[0], {})
    if len(keys) > 1:
        if value.get(name) is None and item_schema(child) is not None:
            return True
        value[name] = {} if value.get(name) is None else value[name]
        return _pin(value[name], child, keys[1:], pinned)
    given = value.pop(name, pinned)
    has_other_case = _has(value, name)
    value[name] = pinned
    return not has_other_case and (given == pinned or str(given) == str(pinned))


def _make_optional(schema: Json, keys: Keys) -> None:
    """Makes a path optional, and its parent object too if that requires nothing else."""
    schema = item_schema(schema) or schema
    child = properties_of(schema)[keys[0]]
    if len(keys) > 1:
        _make_optional(child, keys[1:])
    if "required" in schema and (len(keys) == 1 or not (child.get("required") or item_schema(child))):
        schema["required"] = [name for name in schema["required"] if name != keys[0]]


def _remove(schema: Json, keys: Keys) -> None:
    for inner in (*schema.get("anyOf", ()), schema.get("items")):
        if isinstance(inner, dict):
            _remove(inner, keys)
    properties = schema.get("properties", {})
    if keys[0] not in properties:
        return
    if len(keys) > 1:
        _remove(properties[keys[0]], keys[1:])
        return
    del properties[keys[0]]
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name != keys[0]]
