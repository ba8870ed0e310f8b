"""A caller's queries. They are planned within its view and policy, and their lookups are guarded like any run."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from toolpath.gateway.access import Access, adapted
from toolpath.gateway.policy import Policy
from toolpath.gateway.replies import ReplyWriter, ToolReply
from toolpath.gateway.results.abridging import in_brief
from toolpath.gateway.results.binding import RowType
from toolpath.gateway.results.cache import RESULT_HANDLE, ResultOrigin
from toolpath.gateway.results.selection import Select, selected
from toolpath.gateway.runs import GuardedRun, PreparedRun, RunOptions
from toolpath.gateway.text import as_json, leading
from toolpath.planning.known import KnownValues
from toolpath.planning.questions import plan_question
from toolpath.planning.sources import Constant
from toolpath.query.questions import Question
from toolpath.query.references import literal
from toolpath.running.answering import answer
from toolpath.session import Session
from toolpath.weights.gateway import PREVIEW_SHARE, WRITES_NAMED
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import Returns


@dataclass(frozen=True)
class _PinnedValues(KnownValues):
    policy: Policy = field(default_factory=Policy)

    def value_for(self, tool: ToolSchema, parameter: str, field: str | None) -> Constant | None:
        pins = {".".join(keys): value for keys, value in self.policy.pins(tool).items()}
        return Constant(literal(pins[parameter]), "context", "pinned") if parameter in pins else None


def run_query(access: Access, find: Any, sql: str | None, options: RunOptions) -> tuple[Question, list[Any]]:
    """Returns the planned query and its rows. The SQL may use a stored result's handle as a table."""
    policy, pins = access.policy, _PinnedValues(policy=access.policy)
    with access.audited("query") as audit:
        handles = dict.fromkeys(re.findall(RESULT_HANDLE, sql or ""))
        stored = {each: selected(access.whole_result(each), Select(take="all")).value for each in handles}
        catalog = adapted(access.catalog, policy.without_pushdown) if policy.rules else access.catalog
        question = catalog.sessions.read(lambda session: plan_question(session, find, sql, stored, pins))
        limit = min(options.max_requests or access.caller.max_requests, access.caller.max_requests)
        prepared = PreparedRun(question.calls, access.visible_tools(question.calls))
        run = GuardedRun(access, prepared, replace(options, max_requests=limit), audit).events if question.calls else ()
    return question, answer(question, run)


def table_reply(access: Access, writer: ReplyWriter, question: Question, rows: list[Any]) -> ToolReply:
    """Returns the rows as a table that names each column once. All rows are stored, for more SQL or for a write."""
    fetch = None if question.sql else next(iter(question.fetches.values()))
    entity = fetch.entity if fetch and not fetch.get else None  # set if the rows are whole records
    caveat = " ".join(filter(None, (writer.cache.origin(handle).caveat for handle in question.given)))
    if entity is None and len(rows) == 1 and len(text := as_json(rows[0])) <= writer.room:
        return ToolReply(text, caveat)
    head: Json = {"count": len(rows)}
    row_type = RowType(access.view, entity, Returns(entity=entity, at="[]")) if entity else None
    if rows and (handle := writer.cache.store("result", rows, ResultOrigin(caveat, row_type))):
        head["handle"] = handle
    room = writer.room
    if fetch and entity and rows:
        head |= {"fetched_if_named": leading(fetch.lacks, room // 20)} if fetch.lacks else {}
        head |= {"writes": writes} if access.allow_writes and (writes := _writes_on(access, entity)) else {}
        rows, room = in_brief(rows[:room]), int(room * PREVIEW_SHARE)  # enough for the model to choose from
    columns = _columns(rows[:room])
    if entity and 1 < len(rows) == head["count"]:
        same = {name: values[0] for name, values in columns.items() if values.count(values[0]) == len(values)}
        if same and len(same) < len(columns) and len(as_json(same)) < room // 2:
            head["in_every_row"], columns = same, {name: columns[name] for name in columns if name not in same}
    shown = leading(zip(*columns.values(), strict=True), room - len(as_json([head, [*columns]])))
    if len(shown) < head["count"]:
        head["note"] = f"{len(shown)} are shown. For the rest, use the handle in sql or read_result."
    return ToolReply(as_json(head | ({"columns": [*columns], "rows": shown} if shown else {})), caveat)


def _columns(rows: list[Any]) -> dict[str, list[Any]]:
    records = [row if isinstance(row, dict) else {"value": row} for row in rows]
    return {name: [row.get(name) for row in records] for name in dict.fromkeys(name for row in records for name in row)}


def _writes_on(access: Access, entity: str) -> str:
    """Returns the tools that write to an entity's rows, as in `refundOrder(order_id)`."""

    def work(session: Session, _: object) -> list[ToolSchema]:
        names = queries.writes(session.reader, key=entity, limit=WRITES_NAMED, only=session.only)
        return [tool for tools in session.candidates(names).values() for tool in tools]

    tools = map(access.offered, access.view.read(work))
    return ", ".join(f"{tool.name}({', '.join(tool.parameters.get('required', ()))})" for tool in tools)
