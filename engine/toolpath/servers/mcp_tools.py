"""The MCP server's own tools. The docstrings are what the model reads, in every turn, so they are brief."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from toolpath.finder import MAX_TOP_K
from toolpath.gateway.calling import Gateway
from toolpath.gateway.describing import description, tool_summary
from toolpath.gateway.hits import search_reply
from toolpath.gateway.replies import ToolReply
from toolpath.gateway.results.selection import Select
from toolpath.gateway.runs import RunOptions
from toolpath.gateway.text import first_fitting, leading
from toolpath.planning.cards import cards_for
from toolpath.planning.schema.loading import Entities
from toolpath.query.references import map_strings
from toolpath.servers.bodies import StrictCall
from toolpath_cypher.errors import InputError, without_map_advice
from toolpath_ingest.model import Json


@dataclass(frozen=True)
class GatewayTools:
    """The tools for one request."""

    gateway: Gateway
    options: RunOptions

    def decide(self, id: str, is_approved: bool | None) -> ToolReply:
        """Records the decision of the client's user. With None, the user is asked again. This is not a listed tool."""
        write, _ = self.gateway.own_write(id)
        if is_approved is not None and write.status == "waiting" and not write.for_approvers:
            self.gateway.decide(id, is_approved, write.caller, self.options)
        return self.gateway.write_status(id, Select())

    def search_tools(self, query: str, top_k: Annotated[int, Field(ge=1, le=MAX_TOP_K)] | None = None) -> ToolReply:
        """Search for the tools for a task. Set top_k to see more."""
        work = partial(search_reply, self.gateway, query, top_k, self.gateway.writer.room)
        return ToolReply(self.gateway.view.read(work))

    def describe_tool(self, name: str, path: str | None = None) -> ToolReply:
        """Get a tool's schema, or a part of it."""
        tool, cards = self.gateway.tool(name), []
        if self.gateway.executor is not None and not path:  # only a gateway takes finds
            cards = self.gateway.view.read(lambda session, _: cards_for(Entities(session), tool, brief=False))
        return ToolReply(description(tool, path, self.gateway.writer.room, cards))

    def plan(self, goal: str, target: str | None = None, entities: Json | None = None) -> ToolReply:
        """Draft the calls for a goal."""
        plan = self.gateway.plan_with_pins(self.gateway.planner(target).plan(goal, target, entities))
        steps = [step.model_dump(include={"name", "arguments", "label", "effect"}) for step in plan.steps]
        shown = {"name", "type", "choices", "description", "reason"}
        ask = [slot.model_dump(include=shown, exclude_defaults=True) for slot in plan.slots]
        notes = [each.message for each in plan.diagnostics]
        if doubts := [slot.reason for slot in plan.slots if not slot.parameter]:
            # Steps that are copied into run_plan would lose the doubt, and run without confirmation.
            steps, ask, notes = [], [], [*doubts, "Write the call yourself, with finds."]
        if ask and self.gateway.executor is not None:
            notes.append("Give run_plan each value under `ask` in `answers`, by its name.")
        return self._fitting(
            {"steps": steps, "ask": ask, "notes": notes},
            {"steps": steps, "ask": [{"name": slot["name"]} for slot in ask]},
            {"steps": [], "notes": [f"The plan's {len(steps)} steps do not fit in a reply."]},
        )

    def refract(self, calls: list[StrictCall], query: str | None = None, memory: Json | None = None) -> ToolReply:
        """Check calls [{name,arguments}] without making them."""
        calls, memory = self.gateway.with_pins(calls), self.gateway.results_for(calls) | (memory or {})
        result = self.gateway.repaired(lambda catalog: catalog.refract(calls, memory, query))
        issues = [issue.message for issue in result.issues] + [doubt.message for doubt in result.doubts]
        verdict = {"ok": result.report.determination, "issues": issues}
        repaired = [call.model_dump() for call in result.calls] if result.changes and result.is_sure else []
        fewer = leading((without_map_advice(issue)[:200] for issue in issues), self.gateway.writer.room - 40)
        whole = verdict | {"calls": repaired, "ask": result.asks, "reason": result.report.reason}
        return self._fitting(whole, verdict, verdict | {"issues": fewer})

    def query(self, find: Json | None = None, sql: str | None = None) -> ToolReply:
        """Get all rows that match a find:
        {find:order,of:{find:customer,name:Ada},where:{total:{gt:50}},sort:-created,take:3}.
        name fits any title field. Other keys: id search as any not skip get. Operators: ne lt lte gte in contains
        starts count. A value may be a find (add get:id unless listed as field>entity). An inner find is one row unless
        take:all. Add sql (SQLite) to pick columns, count or sum: the table is the entity. To join, find is
        {table:find,...}.
        """
        return self.gateway.query(find or {}, sql, self.options)

    def call_tool(self, name: str, arguments: Json | None = None, select: Json | None = None) -> ToolReply:
        """Call a tool. An id may be a find, which fills in its parents' ids too. Do not query first: the call is made
        only if exactly one row matches, or for each row with take:all. select trims the result: fields where sort
        take count brief.
        """
        return self.gateway.call_tool(name, arguments or {}, Select.of(select), self.options)

    def run_plan(
        self,
        steps: list[StrictCall] | None = None,
        answers: Json | None = None,
        goal: str | None = None,
        select: Json | None = None,
        resume: str | None = None,
        answer: Any = None,
    ) -> ToolReply:
        """Make calls [{name,arguments,label}] in order. $label.path$ is an earlier result."""
        if (steps is None) == (resume is None):
            raise InputError("Give either `steps`, or a pause's `resume` and its `answer`.")
        options = replace(self.options, answers=answers or {}, goal=goal)
        if resume is not None:
            return self.gateway.resume(resume, answer, Select.of(select), options)
        return self.gateway.run_plan(steps or [], Select.of(select), options)

    def read_result(self, handle: str, select: Json | None = None) -> ToolReply:
        """Select from a stored result. $HANDLE.path$ passes it to a call."""
        return self.gateway.read_result(handle, Select.of(select), self.options)

    def save_plan(
        self, name: str, description: str, steps: list[StrictCall], parameters: Json | None = None
    ) -> ToolReply:
        """Save steps that worked as a new tool. parameters maps each name to the value that it replaces in them."""
        return self._fitting(tool_summary(self.gateway.save_plan(steps, name, parameters or {}, description)))

    def sign_in_to(self, source: str, code: str | None = None, sign_out: bool = False) -> ToolReply:
        """Get the user's link to sign in to a source, finish with the code that they give you, or sign out."""
        login = self.gateway.caller.login(source)
        return ToolReply(login.sign_out() if sign_out else login.sign_in(code))

    def _fitting(self, *replies: Any) -> ToolReply:
        """Returns the first of these replies that is within the budget."""
        return ToolReply(first_fitting(map_strings(list(replies), without_map_advice), self.gateway.writer.room))
