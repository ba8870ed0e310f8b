"""Writes nodes out as labelled steps, producers first. The same lookup is made once."""

import copy
import json
from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal

from toolpath.planning.plan import Binding, Diagnostic, Slot, Step
from toolpath.planning.sources import Ask, Flow, Node, Source, Value
from toolpath.query.finds import Place, item_schema, schema_at
from toolpath.query.items import Item
from toolpath.query.references import Reference, fresh_label, fresh_name
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json

Role = Literal["target", "producer", "prerequisite"]


class Steps:
    def __init__(self, taken: Collection[str]) -> None:
        self.steps: list[Step] = []
        self.slots: list[Slot] = []
        self.diagnostics: list[Diagnostic] = []
        self._taken = set(taken)
        self._questions: dict[str, str] = {}
        self._reads: dict[str, str] = {}  # since the last write, which may have changed what they return
        self._labels: list[tuple[Flow, str]] = []
        self._pending: list[tuple[Slot | Diagnostic, Node]] = []

    def add(self, node: Node, role: Role) -> str:
        tool = node.contract.tool
        arguments = self._arguments(node)
        signature = json.dumps([tool.name, arguments], sort_keys=True, default=repr)
        if role != "target" and signature in self._reads:
            return self._reads[signature]
        label = node.label or fresh_label(self._taken)
        self._taken.add(label)
        step = Step(
            name=tool.name, arguments=arguments, label=label, operation=tool.operation, effect=tool.effect, role=role
        )
        step.bindings = list({place[0]: _binding(place, source) for place, source in node.arguments.items()}.values())
        self.steps.append(step)
        for note, about in self._pending:
            if about is node:
                note.step = label
        if role == "target" and tool.effect != "read":
            self._reads.clear()
        else:
            self._reads[signature] = label
        if tool.effect == "unknown":
            message = f"Nothing says whether {tool.name} writes, so running it needs approval."
            self.diagnostics.append(Diagnostic(code="unknown_effect", message=message, step=label))
        return label

    def _arguments(self, node: Node) -> Json:
        parameters = node.contract.tool.parameters
        order = {name: at for at, name in enumerate(parameters["properties"])}
        arguments: Json = {}
        for place in sorted(node.arguments, key=lambda place: (order.get(str(place[0]), len(order)), len(place))):
            _put(arguments, place, self._written(node.arguments[place], node, place))
        return arguments

    def _written(self, source: Source, node: Node, place: Place) -> Any:
        schema = schema_at(node.contract.tool.parameters, place)
        takes_list = item_schema(schema) is not None
        if isinstance(source, Value):
            is_member = takes_list and not isinstance(source.value, list) and source.evidence != "as written"
            return [source.value] if is_member else copy.deepcopy(source.value)
        if isinstance(source, Ask):
            return f"${self._question(source, node, place, schema)}$"
        reference = str(self._reference(_plainly_written(source, node), node, place))
        return [reference] if takes_list and not source.is_several and not source.is_whole_list else reference

    def _reference(self, flow: Flow, node: Node, place: Place) -> Reference:
        items = [self._with_references(item, node, place) for item in (flow.whole, *flow.items) if item is not None]
        label = self._label(flow)
        reference = Reference.to(label, ("[]." if flow.whole else "") + flow.path, *items)
        if flow.whole and not flow.path:
            reference = Reference(label, reference.path.removesuffix("."))
        noted = (Diagnostic(code="unread", message=note) for note in flow.notes)
        self.diagnostics += [each for each in noted if each not in self.diagnostics]
        is_told = any(f" ${label}." in each.message or f" ${label}[" in each.message for each in self.diagnostics)
        if any(item.is_choice for item in items) and not is_told:
            message = f"The request does not say which item {reference} is, so the user will choose."
            self.diagnostics.append(Diagnostic(code="choice_needed", message=message, parameter=str(place[0])))
            self._pending.append((self.diagnostics[-1], node))
        return reference

    def _label(self, flow: Flow) -> str:
        if flow.node.label:
            return flow.node.label
        thing = replace(flow, path=flow.path.rpartition("[]")[0])
        label = next((label for earlier, label in self._labels if earlier == thing), None)
        if label is None:
            label = self.add(flow.node, "producer")
            self._labels.append((thing, label))
        return label

    def _with_references(self, item: Item, node: Node, place: Place) -> Item:
        conditions = []
        for each in item.conditions:
            if isinstance(each.value, Flow):
                each = replace(each, value=str(self._reference(each.value, node, place))[1:-1], refers=True)
            elif isinstance(each.value, Ask):
                each = replace(each, value=self._question(each.value, node, (each.key,), {}), refers=True)
            conditions.append(each)
        return replace(item, conditions=tuple(conditions))

    def _question(self, ask: Ask, node: Node, place: Place, schema: Json) -> str:
        if ask.topic not in self._questions:
            parameter = next(key for key in reversed(place) if isinstance(key, str))
            name = self._questions[ask.topic] = fresh_name(parameter, self._taken)
            self._taken.add(name)
            slot = Slot(name=name, step="", parameter=str(place[0]), reason=ask.reason, type=main_type(schema))
            slot.choices = [each for each in (item_schema(schema) or schema).get("enum", []) if each is not None]
            slot.description = schema.get("description", "")
            self.slots.append(slot)
            self._pending.append((slot, node))
            if ask.limit:
                message = f"{parameter}: {ask.reason}"
                self.diagnostics.append(Diagnostic(code=ask.limit, message=message, parameter=str(place[0])))
                self._pending.append((self.diagnostics[-1], node))
        return self._questions[ask.topic]


def _plainly_written(flow: Flow, consumer: Node) -> Flow:
    """`[0]` and `[*]` say the same as `take 1` and `take all`, where one list is all that there is to think of."""
    if len(flow.items) != 1 or flow.whole or flow.node.is_repeated:
        return flow
    if flow.items == (Item(take=1),):
        return replace(flow, items=(Item(0),))
    several = [each for each in consumer.arguments.values() if isinstance(each, Flow) and each.is_several]
    if flow.items == (Item(take="all"),) and len(several) == 1 and consumer.is_target:
        return replace(flow, items=(Item(each=True),))
    return flow


def _put(arguments: Any, place: Place, value: Any) -> None:
    for key in place[:-1]:
        if isinstance(key, str) and not isinstance(arguments.get(key), dict | list):
            arguments[key] = {}
        arguments = arguments[key]
    arguments[place[-1]] = value


def _binding(place: Place, source: Source) -> Binding:
    parameter = str(place[0])
    if isinstance(source, Value):
        return Binding(parameter=parameter, origin=source.origin, evidence=source.evidence)
    if isinstance(source, Ask):
        return Binding(parameter=parameter, origin="slot", evidence="ask the user")
    return Binding(
        parameter=parameter,
        origin="step",
        evidence=source.evidence,
        producer=source.node.contract.tool.name,
        field=source.field_name,
        confidence=source.confidence,
        alternatives=[*source.alternatives],
    )
