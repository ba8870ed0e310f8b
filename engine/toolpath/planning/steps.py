"""The last pass: writes invocations out as labelled steps, lookups first. The same lookup is made once."""

import copy
import json
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal

from toolpath.planning.plan import Binding, Diagnostic, Slot, Step
from toolpath.planning.schema.signatures import Signature
from toolpath.planning.sources import Column, Constant, Invocation, SelectedRows, Source, UserInput
from toolpath.query.items import Item
from toolpath.query.predicates import Condition, mapped
from toolpath.query.references import Reference, fresh_label
from toolpath_ingest.model import Json
from toolpath_ingest.model.paths import Place
from toolpath_ingest.model.references import fresh_name
from toolpath_ingest.model.schema import item_schema, main_type, schema_at

Role = Literal["target", "producer", "prerequisite"]


class Steps:
    def __init__(self, taken: Collection[str]) -> None:
        self.steps: list[Step] = []
        self.slots: list[Slot] = []
        self.diagnostics: list[Diagnostic] = []
        self.signatures: dict[str, Signature] = {}  # of the steps' tools
        self._taken = set(taken)
        self._questions: dict[str, str] = {}
        self._reads: dict[str, str] = {}  # since the last write, which may have changed what they return
        self._labels: dict[Invocation, str] = {}
        self._pending: list[list[Slot | Diagnostic]] = [[]]  # about each step that is being written

    def add(self, call: Invocation, role: Role) -> str:
        """Returns its label."""
        tool = call.signature.tool
        self._pending.append([])
        arguments = self._arguments(call, role != "target")
        notes = self._pending.pop()
        signature = json.dumps([tool.name, arguments], sort_keys=True, default=repr)
        if role != "target" and signature in self._reads:
            return self._reads[signature]
        label = call.label or fresh_label(self._taken)
        self._taken.add(label)
        step = Step(
            name=tool.name,
            arguments=arguments,
            label=label,
            operation=tool.operation,
            source=tool.source,
            effect=tool.effect,
            role=role,
        )
        step.bindings = list({place[0]: _binding(place, source) for place, source in call.arguments.items()}.values())
        self.steps.append(step)
        self.signatures[tool.name] = call.signature
        self._labels[call] = label
        for note in notes:
            note.step = label
        if role == "target" and tool.effect != "read":
            self._reads.clear()
        else:
            self._reads[signature] = label
        if tool.effect == "unknown":
            message = f"Nothing says whether {tool.name} writes, so running it needs approval."
            self.diagnostics.append(Diagnostic(code="unknown_effect", message=message, step=label))
        return label

    def reference(self, column: Column) -> Reference:
        rows = self._rows(column.rows, joins=column.joins)
        return rows if column.column == "@" else Reference(rows.label, f"{rows.path}.{column.column}")

    def _arguments(self, call: Invocation, is_lookup: bool) -> Json:
        parameters = call.signature.tool.parameters
        order = {name: at for at, name in enumerate(parameters["properties"])}
        arguments: Json = {}
        for place in sorted(call.arguments, key=lambda place: (order.get(str(place[0]), len(order)), len(place))):
            source, schema = call.arguments[place], schema_at(parameters, place)
            _put(arguments, place, self._written(source, place, schema, is_lookup))
        for name, value in arguments.items():  # finds in a list, where the parameter takes one text
            separator = call.signature.facts(name).joins
            if separator and isinstance(value, list) and main_type(schema_at(parameters, (name,))) == "string":
                arguments[name] = separator.join(map(str, value))
        return arguments

    def _written(self, source: Source, place: Place, schema: Json, is_lookup: bool) -> Any:
        takes_list = item_schema(schema) is not None
        if isinstance(source, Constant):
            is_kept = source.evidence == "as written" and (not is_lookup or source.is_several)
            is_member = takes_list and not isinstance(source.value, list) and not is_kept
            return [source.value] if is_member else copy.deepcopy(source.value)
        if isinstance(source, UserInput):
            return f"${self._question(source, place, schema)}$"
        text = source.form.replace("{}", str(self.reference(source)))
        if source.rows.item and source.rows.item.is_choice:
            thing = (source.field or "item").partition(".")[0]
            message = f"The request does not say which {thing} is meant, so the user will choose."
            self._note(Diagnostic(code="choice_needed", message=message, parameter=str(place[0])))
        is_list = (
            source.is_several or "[]" in (source.field or "") or (source.field is None and source.rows.item is None)
        )
        return [text] if takes_list and (not is_list or source.form != "{}") else text

    def _rows(self, rows: SelectedRows, *, joins: bool = False) -> Reference:
        if isinstance(rows.origin, SelectedRows):
            outer = self._rows(rows.origin)
        else:
            outer = Reference(self._labels.get(rows.origin) or self.add(rows.origin, "producer"))
        item = rows.item and replace(rows.item, conditions=mapped(rows.item.conditions, self._settled), joins=joins)
        is_list = rows.at.endswith("[]")
        items = [Item(take="any")] * (rows.at.count("[]") - is_list) + ([item] if item and is_list else [])
        inner = Reference.to("", rows.at, *items).path
        return Reference(outer.label, outer.path + inner + (str(item) if item and not is_list else ""))

    def _settled(self, condition: Condition) -> Condition:
        """Returns the condition with the text of a reference in place of each source."""
        if isinstance(condition.tally, Column):
            return replace(condition, tally=str(self.reference(condition.tally))[1:-1])
        if isinstance(condition.value, Column):
            return replace(condition, value=str(self.reference(condition.value))[1:-1])
        if isinstance(condition.value, UserInput):
            return replace(condition, value=self._question(condition.value, (condition.key,), {}))
        return condition

    def _question(self, question: UserInput, place: Place, schema: Json) -> str:
        if question.topic not in self._questions:
            parameter = next(key for key in reversed(place) if isinstance(key, str))
            name = self._questions[question.topic] = fresh_name(parameter, self._taken)
            self._taken.add(name)
            slot = Slot(name=name, step="", parameter=str(place[0]), reason=question.reason, type=main_type(schema))
            slot.choices = [each for each in (item_schema(schema) or schema).get("enum", []) if each is not None]
            slot.description = schema.get("description", "")
            self.slots.append(slot)
            self._pending[-1].append(slot)
            if question.limit:
                self._note(
                    Diagnostic(code=question.limit, message=f"{parameter}: {question.reason}", parameter=str(place[0]))
                )
        return self._questions[question.topic]

    def _note(self, diagnostic: Diagnostic) -> None:
        if all(each.message != diagnostic.message for each in self.diagnostics):
            self.diagnostics.append(diagnostic)
            self._pending[-1].append(diagnostic)


def _put(arguments: Any, place: Place, value: Any) -> None:
    for key, following in pairwise(place):
        if isinstance(key, str) and not isinstance(arguments.get(key), dict | list):
            arguments[key] = [{}] if isinstance(following, int) else {}
        arguments = arguments[key]
    arguments[place[-1]] = value


def _binding(place: Place, source: Source) -> Binding:
    parameter = str(place[0])
    if isinstance(source, Constant):
        return Binding(parameter=parameter, origin=source.origin, evidence=source.evidence)
    if isinstance(source, UserInput):
        return Binding(parameter=parameter, origin="slot", evidence="ask the user")
    return Binding(
        parameter=parameter,
        origin="step",
        evidence=source.rows.evidence,
        producer=source.rows.invocation.signature.name,
        field=source.field,
        confidence=1.0,
        alternatives=[*source.rows.alternatives],
    )
