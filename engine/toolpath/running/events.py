"""What a run reports, and the state from which it resumes."""

import threading
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from toolpath.query.call import Call
from toolpath_cypher.errors import RunError, Stage

RUN_FORMAT = 2
MAX_PAGES = 2_000
MAX_ROWS = 100_000

_COUNTING = threading.Lock()


class RunState(BaseModel):
    """All that a paused run needs to go on, in this process or another. It holds results, and no credentials."""

    format: int = RUN_FORMAT
    goal: str = ""
    calls: list[Call]
    memory: dict[str, Any] = {}
    answers: dict[str, Any] = {}
    results: list[Any] = []  # of the finished calls, in order
    sent: list[list[dict[str, Any]]] = []  # their arguments, one set for each item of a for-each
    pages: dict[str, dict[str, Any]] = {}  # each reply that a scan read, by a digest of its request
    ahead: dict[int, dict[str, Any]] = {}  # the calls and results of lookups that were made before their turn
    max_pages: int = MAX_PAGES  # of one scan
    max_rows: int = MAX_ROWS
    max_requests: int | None = None  # of the whole run
    requests: int = 0
    id: str = ""
    has_paused: bool = False
    repeated: list[int] = []  # the steps whose result is a list of one result for each call
    doubts: dict[str, str] = {}  # what the user must confirm before any further call, by its question
    shown: dict[str, list[dict[str, Any]]] = {}  # by question, the arguments or the choices that its pause showed
    notes: list[str] = []
    touched: list[str] = []
    cookies: str = ""  # a handle, which only the process that paused the run knows
    # The pages of a run that an earlier release paused. The keys of the last two are `step.call`.
    later_pages: dict[int, list[dict[str, Any]]] = {}
    next_pages: dict[str, dict[str, Any]] = {}
    whole_lists: list[str] = []

    def step_of(self, label: str, before: int) -> int | None:
        return next((at for at in reversed(range(before)) if self.calls[at].label == label), None)

    def expect_requests(self, tool: str, count: int, *, makes_them: bool = False) -> None:
        """Raises RunError as soon as it is known that the run would pass its limit."""
        with _COUNTING:
            if self.max_requests is not None and self.requests + count > self.max_requests:
                need = f"With {tool}, this needs {self.requests + count:,} requests or more"
                raise RunError("binding", "too_many_requests", f"{need}, and `max_requests` is {self.max_requests:,}.")
            self.requests += count * makes_them

    def check_limit(self, tool: str, unit: Literal["pages", "rows"], count: int) -> None:
        if count > (limit := self.max_pages if unit == "pages" else self.max_rows):
            message = f"{tool} has more than the limit of {limit:,} {unit}. Narrow it, or raise `max_{unit}`."
            raise RunError("binding", f"too_many_{unit}", message)

    def confirmation(self, question: str) -> "Paused":
        """Returns the pause that asks the user to confirm one of the `doubts`."""
        message = self.doubts[question]
        return Paused(reason="slot", question=question, message=message, options=[True, False], state=self)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


class Event(BaseModel):
    model_config = ConfigDict(defer_build=True)  # a command that runs nothing starts sooner

    type: str


class PlanStarted(Event):
    type: Literal["plan_started"] = "plan_started"
    steps: int
    resumed: bool = False


class StepEvent(Event):
    step: int
    label: str | None = None
    tool: str


class StepStarted(StepEvent):
    type: Literal["step_started"] = "step_started"
    arguments: dict[str, Any]


class StepCompleted(StepEvent):
    type: Literal["step_completed"] = "step_completed"
    result: Any = None
    seconds: float = 0.0


class RequestPlanned(StepEvent):
    """In a dry run: what the step would send. A value from an earlier result is still its reference."""

    type: Literal["request_planned"] = "request_planned"
    request: dict[str, Any]


class Paused(Event):
    """The run waits for `answers[question]`: a slot's value, the index of a choice, or True to approve."""

    type: Literal["paused"] = "paused"
    reason: Literal["slot", "choice", "approval"]
    question: str
    message: str
    options: list[Any] = []
    labels: list[str] = []  # for a choice: each option by its name, key and parents
    state: RunState


class PlanCompleted(Event):
    """`touched` has each thing that a write took a key from, as in `order 12` or `product Mug (2)`."""

    type: Literal["plan_completed"] = "plan_completed"
    result: Any = None
    results: dict[str, Any] = {}
    dry_run: bool = False
    touched: list[str] = []
    notes: list[str] = []


class PlanFailed(Event):
    """`results` holds what the earlier steps returned, and for a for-each, the items that were done. Codes, by stage:

    - `binding`: `no_match`, `ambiguous`, `several_matches`, `empty_list`, `no_such_item`, `missing_field`,
      `not_a_list`, `uneven_lists`, `wrong_type`, `too_many_items`, `too_many_pages`, `too_many_rows`,
      `too_many_requests`, and those of `Issue`
    - `auth`: `missing_credentials`, `sign_in_required`, `ambiguous_variable`, `token_refused`, `bad_ca_bundle`,
      `bad_client_cert`, `unauthorized`, `forbidden`
    - `request`: `not_approved`, `already_resumed`, `abandoned`, `no_executor`, `no_base_url`, `several_sources`,
      `unsafe_argument`, `missing_argument`, `unknown_argument`, `invalid_argument`, `invalid_selection`,
      `invalid_request`, `connection`, `timeout`, `rejected`
    - `api`: `not_found`, `conflict`, `rate_limited`, `server_error`, `rejected`, `redirected`, `too_many_redirects`,
      `response_too_large`, `invalid_response`, `incomplete_list`, `tool_error`, `exception`
    - `cleanup`: any of these, in the cleanup of an evaluation case
    """

    type: Literal["plan_failed"] = "plan_failed"
    stage: Stage
    code: str
    message: str
    step: int | None = None
    tool: str | None = None
    status: int | None = None
    results: dict[str, Any] = {}
