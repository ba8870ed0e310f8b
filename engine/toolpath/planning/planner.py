"""Plans each target of a prompt, and writes the chains out as ordered steps."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from toolpath.calls.references import Item, Reference, fresh_label, fresh_name, literal
from toolpath.finding.selection import Selection, select_targets
from toolpath.planning.chains import Chains
from toolpath.planning.goal import Goal, Known
from toolpath.planning.nodes import Ask, Flow, Node, Source, State, Value
from toolpath.planning.offers import Offers
from toolpath.planning.plan import Binding, Diagnostic, Plan, Slot, Step
from toolpath.reading.clauses import Clause
from toolpath.session import Session
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import ToolSchema

_MAX_PREREQUISITES = 12


def plan(session: Session, prompt: str, target: str | None, known: Known) -> Plan:
    if target is None:
        targets = select_targets(session, prompt) if prompt else []
    else:
        targets = [(Clause(prompt), Selection(tool=session.tool(target), reason="given"))]
    if not targets:
        missing = Diagnostic(code="no_target", message="No tool fits the goal.")
        return Plan(goal=prompt, selection=Selection(tool=None, reason="no_match"), diagnostics=[missing])
    steps, state = Steps(known.memory), State()
    for clause, selection in targets:
        if tool := selection.tool:
            offers = Offers(session, clause, [node.tool.name for node in state.nodes])
            chains = Chains(Goal(clause, prompt, known, tool), offers)
            node, state = chains.cover(tool, State(nodes=state.nodes))
            state = _add_prerequisites(tool, chains, offers, state, steps, {tool.name})
            steps.add(node, "target")
    return Plan(
        goal=prompt, steps=steps.steps, slots=steps.slots, selection=targets[-1][1], diagnostics=steps.diagnostics
    )


def _add_prerequisites(
    tool: ToolSchema, chains: Chains, offers: Offers, state: State, steps: "Steps", seen: set[str]
) -> State:
    for offer in offers.curated(tool, None):
        required = offer.tool
        if required.name in seen or any(step.name == required.name for step in steps.steps):
            continue
        seen.add(required.name)
        if required.effect == "write":
            message = f"{tool.name} requires {required.name}, which writes. Ask for it in the goal to add it."
            steps.diagnostics.append(Diagnostic(code="write_not_added", message=message))
        elif len(seen) > _MAX_PREREQUISITES:
            message = f"{required.name} is left out: a plan takes {_MAX_PREREQUISITES} prerequisites at most."
            steps.diagnostics.append(Diagnostic(code="depth_limit", message=message))
        else:
            node, state = chains.cover(required, state)
            state = _add_prerequisites(required, chains, offers, state, steps, seen)
            steps.add(node, "prerequisite")
    return replace(state, worth=0.0)


class Steps:
    """Turns nodes into labelled steps, producers first. Equal calls become one."""

    def __init__(self, taken: Collection[str], *, keeps_references: bool = False) -> None:
        """With `keeps_references`, the caller's own values are arguments already, and are not escaped."""
        self._keeps_references = keeps_references
        self.tools: dict[str, ToolSchema] = {}
        self.steps: list[Step] = []
        self.slots: list[Slot] = []
        self.diagnostics: list[Diagnostic] = []
        self._taken = set(taken)
        self._labels: dict[Node, str] = {}
        self._questions: dict[int, str] = {}

    def add(self, node: Node, role: Any) -> str:
        if node in self._labels:
            return self._labels[node]
        tool = self.tools[node.tool.name] = node.tool
        sources = {name: node.sources[name] for name in tool.parameters["properties"] if name in node.sources}
        for source in sources.values():
            if isinstance(source, Flow):
                self.add(source.node, "producer")
        label = fresh_label(self._taken)
        arguments = {name: self.argument(source, tool, name, label) for name, source in sources.items()}
        same = next((step for step in self.steps if (step.name, step.arguments) == (tool.name, arguments)), None)
        if same and same.label:
            same.role = "target" if role == "target" else same.role
            return self._labels.setdefault(node, same.label)
        self._taken.add(label)
        bindings = [_binding(name, source) for name, source in sources.items()]
        self.steps.append(
            Step(
                name=tool.name,
                arguments=arguments,
                label=label,
                operation=tool.operation,
                effect=tool.effect,
                role=role,
                bindings=bindings,
            )
        )
        if tool.effect == "unknown":
            message = f"Nothing says whether {tool.name} writes, so running it needs approval."
            self.diagnostics.append(Diagnostic(code="unknown_effect", message=message, step=label))
        return self._labels.setdefault(node, label)

    def argument(self, source: Source, tool: ToolSchema, parameter: str, label: str) -> Any:
        schema = tool.parameters["properties"][parameter]
        takes_list = main_type(schema) == "array"
        if isinstance(source, Value):
            if self._keeps_references and source.origin in ("memory", "context"):
                return source.value
            return literal([source.value] if takes_list and not isinstance(source.value, list) else source.value)
        if isinstance(source, Ask):
            return f"${self._question(source, schema, parameter, label)}$"
        # Of several lists on the way, the goal speaks of the last.
        outer = [Item(each=True) if source.item.each else Item(0) if tool.effect == "read" else Item()]
        items = [*outer * (source.path.count("[]") - 1), source.item]
        reference = Reference.to(self.add(source.node, "producer"), source.path, *items)
        if Item() in reference.parts and not any(
            f"${reference.label}." in d.message or f"${reference.label}[" in d.message for d in self.diagnostics
        ):
            message = f"The goal does not say which item {reference} is, so the user will choose."
            self.diagnostics.append(Diagnostic(code="choice_needed", message=message, step=label, parameter=parameter))
        is_list = "[]" in source.path and source.item.each
        return [str(reference)] if takes_list and not is_list else str(reference)

    def _question(self, ask: Ask, schema: dict[str, Any], parameter: str, label: str) -> str:
        if id(ask) not in self._questions:
            name = self._questions[id(ask)] = fresh_name(parameter, {*self._taken, label})
            self._taken.add(name)
            choices = [choice for choice in schema.get("items", schema).get("enum", []) if choice is not None]
            about = {"type": main_type(schema), "choices": choices, "description": schema.get("description", "")}
            self.slots.append(Slot(name=name, step=label, parameter=parameter, reason=ask.reason, **about))
            if ask.code:
                self.diagnostics.append(
                    Diagnostic(code=ask.code, message=f"{parameter}: {ask.reason}", step=label, parameter=parameter)
                )
        return self._questions[id(ask)]


def _binding(parameter: str, source: Source) -> Binding:
    if isinstance(source, Value):
        return Binding(parameter=parameter, origin=source.origin, evidence=source.evidence)
    if isinstance(source, Ask):
        return Binding(parameter=parameter, origin="slot", evidence="ask the user")
    return Binding(
        parameter=parameter,
        origin="step",
        evidence=source.evidence,
        producer=source.node.tool.name,
        field=source.field,
        confidence=source.confidence,
        alternatives=[*source.alternatives],
    )
