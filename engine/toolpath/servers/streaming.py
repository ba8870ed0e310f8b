"""`POST /run`: streams the events of a run in a worker thread, and stores a record that outlives the client."""

import asyncio
import contextlib
import json
import logging
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from toolpath.gateway.calling import Gateway
from toolpath.gateway.pauses import load_pause, save_pause
from toolpath.gateway.policy import Refused
from toolpath.gateway.runs import GuardedRun, PreparedRun, RunOptions, RunTag
from toolpath.gateway.service import Service
from toolpath.gateway.text import as_json
from toolpath.gateway.waiting import APPROVAL_PREFIX, PersonNeeded, unknown_write
from toolpath.query.parsing.formats import read_calls
from toolpath.running.events import Event, Paused, PlanCompleted, PlanFailed, PlanStarted, StepCompleted, StepStarted
from toolpath.servers import bodies
from toolpath_cypher.errors import InputError, NotFoundError, ReturnableError
from toolpath_ingest.model import Json

logger = logging.getLogger(__name__)

_REDACTED_CHOICE = "choice"  # the real question quotes the lookup
_RECORDED_RESULT = 2000  # characters: enough for what a write returns, such as the new id


async def stream_run(service: Service, gateway: Gateway, request: bodies.RunRequest) -> "_Stream":
    """Returns the stream. An error before the first event is raised, so that it gets its HTTP status."""
    if not service.makes_calls and not request.dry_run:
        raise InputError("This service makes dry runs only. Start it with --gateway to make calls.")
    options = RunOptions(request.answers, request.goal, request.dry_run, pauses_before_writes=True)
    loop = asyncio.get_running_loop()
    queue: asyncio.Queue[str | None] = asyncio.Queue()

    def post(text: str) -> None:
        if not options.abandoned.is_set():
            loop.call_soon_threadsafe(queue.put_nowait, text)

    def work() -> None:
        if request.resume and request.resume.startswith(APPROVAL_PREFIX):
            return _post_outcome(gateway, request.resume, post)
        return _post_events(gateway, _start(gateway, request, options), options, post)

    async def events() -> AsyncIterator[str]:
        while (text := await queue.get()) is not None:
            yield text
        await running

    running = service.call(gateway, _target(request), work)
    running.add_done_callback(lambda _: queue.put_nowait(None))
    if (run := await queue.get()) is None:
        await running
    return _Stream(events(), str(run), options.abandoned.set)


class _Stream(StreamingResponse):
    def __init__(self, events: AsyncIterator[str], run: str, on_close: Callable[[], None]) -> None:
        super().__init__(events, media_type="text/event-stream", headers={"Toolpath-Run": run})
        self._on_close = on_close

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._on_close()


def _target(request: bodies.RunRequest) -> str:
    calls = request.state.calls if request.state else request.calls
    return calls[-1].name if calls else ""


def _start(gateway: Gateway, request: bodies.RunRequest, options: RunOptions) -> GuardedRun:
    with gateway.audited(_target(request)) as audit:
        if request.resume:
            pause, answers = load_pause(gateway, request.resume), dict(options.answers)
            if _REDACTED_CHOICE in answers:
                answers[pause.question] = answers[_REDACTED_CHOICE]
            prepared = PreparedRun.of_state(gateway, pause.state)
            run = GuardedRun(gateway, prepared, replace(options, answers=answers), audit)
            if not options.dry_run:
                load_pause(gateway, request.resume, remove=True)
            return run
        if request.state and gateway.caller.writes == "confirm":  # forged results could mislead the approver
            raise Refused("Forbidden", "A person approves writes here, so continue with `resume`, not `state`.")
        if request.state:
            return GuardedRun(gateway, PreparedRun.of_state(gateway, request.state), options, audit)
        calls = read_calls(request.calls or [])
        visible = gateway.visible_tools(calls)
        pinned = gateway.policy.enforced_on_calls(calls, visible.tools)
        prepared = PreparedRun.of_calls(gateway, pinned, visible, gateway.results_for(calls))
        options = options.without_approvals() if gateway.caller.writes == "trust_client" else options
        return GuardedRun(gateway, prepared, options, audit)


def _post_events(gateway: Gateway, run: GuardedRun, options: RunOptions, post: Callable[[str], None]) -> None:
    record, cache = bodies.RunRecord(id=run.audit.run), gateway.caller.cache
    post(record.id)
    with contextlib.suppress(NotFoundError):  # the calls before a pause
        record.calls = bodies.RunRecord.model_validate(cache.get("run", record.id)).calls
    cache.store("run", record.model_dump(), handle=record.id)
    for event in run.events:
        data = _redacted(event, gateway) if run.is_redacted else event.model_dump()
        _add_to_record(record, event, data.get("message", ""))
        if isinstance(event, PlanStarted):
            data["run"] = record.id
        if isinstance(event, Paused):
            data["resume"] = record.resume = save_pause(gateway, event)
        if record.status != "running":
            record.client_left = options.abandoned.is_set()
            cache.store("run", record.model_dump(), handle=record.id)
        post(_sse(data))
    if record.client_left:
        done = ", ".join(dict.fromkeys(call.tool for call in record.calls if call.is_done)) or "none"
        logger.warning("The client of %s disconnected. Status: %s. Tools called: %s.", record.id, record.status, done)


def _post_outcome(gateway: Gateway, id: str, post: Callable[[str], None]) -> None:
    """Posts how the run of a waiting write ended. Raises Refused while it has not."""
    try:
        outcome = gateway.approved_run(id)
    except PersonNeeded:
        raise unknown_write(id) from None
    except ReturnableError as error:
        raise Refused(error.error_type, error.message) from None
    data = (end := outcome.end).model_dump()
    if isinstance(end, Paused):
        data = _redacted(end, gateway) if RunTag.of(end.state).is_redacted else data
        data["resume"] = outcome.later or save_pause(gateway, end)
    post(gateway.own_write(id)[0].run)
    post(_sse(data))


def _redacted(event: Event, gateway: Gateway) -> Json:
    """Returns an event without a saved plan's values. A caller who approves the write itself must still see it."""
    data = event.model_dump(exclude={"state"})
    if isinstance(event, Paused) and event.reason == "choice":
        return data | {"question": _REDACTED_CHOICE, "message": "Which of these items?"}
    if isinstance(event, Paused) and event.reason == "approval" and gateway.caller.writes == "confirm":
        return data | {"options": [], "message": "A write of the saved plan waits for an approver."}
    return data


def _sse(data: Json) -> str:
    return f"event: {data['type']}\ndata: {json.dumps(data, default=str)}\n\n"


def _add_to_record(record: bodies.RunRecord, event: Event, message: str) -> None:
    if isinstance(event, StepStarted):
        record.calls.append(bodies.MadeCall(step=event.step, tool=event.tool, arguments=event.arguments))
    elif isinstance(event, StepCompleted):
        record.calls[-1].is_done = True
        record.calls[-1].result = event.result if len(as_json(event.result)) <= _RECORDED_RESULT else None
    elif isinstance(event, PlanCompleted):
        record.status = "completed"
    elif isinstance(event, Paused):
        record.status, record.message = "paused", message
    elif isinstance(event, PlanFailed):
        record.status, record.message = "stopped" if event.code == "abandoned" else "failed", message
