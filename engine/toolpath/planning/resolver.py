"""Calls with finds become a plan: each find and each missing input gets its lookups."""

from dataclasses import dataclass, field, replace

from toolpath.planning.arguments import Arguments, Earlier
from toolpath.planning.known import Known
from toolpath.planning.lookups import Contract, Lookups
from toolpath.planning.matching import Matcher
from toolpath.planning.plan import Diagnostic, Plan, Step
from toolpath.planning.routes import Routes
from toolpath.planning.saved.expanding import expanded
from toolpath.planning.saved.wires import with_wires
from toolpath.planning.sources import Flow, Node
from toolpath.planning.steps import Steps
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.finds import finds_in, read_find
from toolpath.query.references import references_in
from toolpath.search.lessons import preferred
from toolpath.search.selection import Selection
from toolpath.session import Session
from toolpath.weights.planning import MOST_PREREQUISITES
from toolpath_cypher.errors import BindingError
from toolpath_ingest.model import ToolSchema


@dataclass(frozen=True)
class Request:
    """`goal` is the prompt that the calls were read from, if any.

    The rules only guess at finds, so one of theirs that cannot be bound counts as an input that is missing.
    """

    calls: list[Call]
    known: Known = field(default_factory=Known)
    goal: str = ""
    is_read_by_rules: bool = False


def resolve(session: Session, request: Request) -> Plan:
    """Raises BindingError for a find that cannot be bound, with the fields on offer."""
    calls, tools = expanded(session, request.calls)
    if not tools:
        raise BindingError("There is no tool call to resolve.")
    return with_wires(session, _Resolver(session, replace(request, calls=calls), tools).plan())


def has_finds(call: Call, tool: ToolSchema) -> bool:
    return any(True for _ in finds_in(call.arguments, tool.parameters))


class _Resolver:
    def __init__(self, session: Session, request: Request, tools: dict[str, ToolSchema]) -> None:
        self._request = request
        self._tools = tools
        self._lookups = Lookups(session, preferred(session, request.goal, "producer") if request.goal else {})
        self._routes = Routes(
            self._lookups,
            Matcher(session),
            request.known,
            takes_unknown=request.is_read_by_rules,
            may_write=any(tool.effect != "read" for tool in tools.values()),
        )
        labels = {reference.label for call in request.calls for reference in references_in(call.arguments)}
        self._steps = Steps({*labels, *request.known.memory, *(call.label for call in request.calls if call.label)})
        self._earlier: Earlier = []
        self._required: set[str] = set()

    def plan(self) -> Plan:
        called = [(call, self._tools[call.name]) for call in self._request.calls if call.name != RESULT_CALL]
        finds = [read_find(each) for call, tool in called for _, each in finds_in(call.arguments, tool.parameters)]
        self._lookups.prepare(self._tools.values(), finds)
        steps = self._steps
        for call in self._request.calls:
            if call.name == RESULT_CALL:
                steps.steps.append(Step(**call.model_dump(include={"name", "arguments", "label"}), effect="read"))
            else:
                self._add(call)
        selection = Selection(tool=called[-1][1].model_copy(deep=True), reason="given")
        goal = self._request.goal
        return Plan(goal=goal, steps=steps.steps, slots=steps.slots, selection=selection, diagnostics=steps.diagnostics)

    def _add(self, call: Call) -> None:
        contract = self._lookups.contract(self._tools[call.name].name)
        arguments = Arguments(self._routes, contract, self._earlier)
        sources = arguments.bind(call, is_guessed=self._request.is_read_by_rules)
        node = Node(contract, sources, call.label, is_target=True)
        self._add_prerequisites(node)
        label = self._steps.add(node, "target")
        self._earlier.append((replace(node, label=label), arguments.scope))

    def _add_prerequisites(self, node: Node) -> None:
        """What people said must come first, for a call and for each of its lookups."""
        for source in node.arguments.values():
            if isinstance(source, Flow) and not source.node.is_target:
                self._add_prerequisites(source.node)
        self._required.add(node.contract.tool.name)
        for name in node.contract.requires:
            if name not in self._required and not any(step.name == name for step in self._steps.steps):
                self._required.add(name)
                self._add_prerequisite(self._lookups.contract(name), node)

    def _add_prerequisite(self, contract: Contract, of: Node) -> None:
        name, diagnostics = contract.tool.name, self._steps.diagnostics
        if contract.tool.effect == "write":
            message = f"{of.contract.tool.name} requires {name}, which writes. Ask for it to add it."
            diagnostics.append(Diagnostic(code="write_not_added", message=message))
        elif len(self._required) - len(self._tools) > MOST_PREREQUISITES:
            message = f"{name} is left out: a plan takes {MOST_PREREQUISITES} prerequisites at most."
            diagnostics.append(Diagnostic(code="depth_limit", message=message))
        else:
            node = Node(contract, Arguments(self._routes, contract, self._earlier).bind(Call(name=name)))
            self._add_prerequisites(node)
            self._steps.add(node, "prerequisite")
