"""The HTTP service's requests and responses."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from toolpath.finder import MAX_TOP_K
from toolpath.planning.plan import Step
from toolpath.query.call import Call
from toolpath.running.events import RunState
from toolpath.search.search import Evidence
from toolpath_ingest.model import Effect, Json


def _without_unknown_keys(call: Any) -> Any:
    """An ignored key, such as `args`, would send the call without its filters. A plan's steps have a few more."""
    if isinstance(call, dict) and (unknown := sorted(call.keys() - Step.model_fields.keys())):
        raise ValueError(f"A call has `name`, `arguments` and `label`, but no `{unknown[0][:100]}`")
    return call


StrictCall = Annotated[Call, BeforeValidator(_without_unknown_keys)]
Prompt = Annotated[str, Field(description="What the user wants, in their own words.")]
_CALLS = "Tool calls in order. `$label.path$` refers to an earlier result, and a find may stand for an id."
Calls = Annotated[list[StrictCall], Field(description=_CALLS)]


class Component(BaseModel):
    """`name` is the schema's name in the OpenAPI document. Generated clients depend on it, so it must not change."""

    def __init_subclass__(cls, name: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__name__ = cls.__qualname__ = name or cls.__name__


class RequestBody(Component, extra="forbid"):
    allow: list[str] | None = Field(None, description="Use only these tools.")
    sources: list[str] | None = Field(None, description="Use only these sources.")
    tags: list[str] | None = Field(None, description="Use only tools with one of these tags.")
    read_only: bool = Field(False, description="Use only read tools.")


class SearchRequest(RequestBody):
    prompt: Prompt
    top_k: int = Field(8, ge=1, le=MAX_TOP_K, description="The maximum number of tools.")
    max_tokens: int | None = Field(None, ge=1, description="The token budget for the tools' definitions.")


class SelectRequest(RequestBody):
    prompt: Prompt
    proposed: str | None = Field(None, description="The tool that a model chose.")


class PromptPlanRequest(RequestBody, name="PlanRequest"):
    prompt: Prompt
    target: str | None = Field(None, description="The final tool, if it is known.")
    entities: Json = Field({}, description="Known values, by parameter or field name.")
    memory: Json = Field({}, description="Earlier results.")
    context: Json = Field({}, description="Defaults, such as a tenant.")


class RefractRequest(RequestBody):
    calls: Calls
    memory: Json = Field({}, description="Earlier results, by label.")
    query: str | None = Field(None, description="The user's prompt.")
    use_given_operators_only: bool = Field(False, description="Never add a call to repair another.")


class ResolveRequest(RequestBody):
    calls: Calls
    memory: Json = Field({}, description="Earlier results, by label.")


class QueryRequest(RequestBody):
    find: Json = Field({}, description="A find, or an object that maps table names to finds.")
    sql: str | None = Field(None, description="A SQLite SELECT. A single find's table is named after its entity.")
    max_requests: int | None = Field(None, ge=1, description="Lowers the server's limit on upstream requests.")


class SavePlanRequest(BaseModel, extra="forbid"):
    name: str = Field(description="The new tool's name.")
    calls: Calls
    parameters: Json = Field({}, description="Maps each parameter's name to the value that it replaces in the calls.")
    description: str = Field("", description="What the plan does, for search.")


class RunRequest(RequestBody):
    calls: list[StrictCall] | None = Field(None, description="The calls to run, such as a plan's steps.")
    state: RunState | None = Field(None, description="A paused run's state, in place of calls.")
    resume: str | None = Field(None, description="The `resume` of a pause, in place of its state.")
    answers: dict[str, Any] = Field({}, description="Answers to the run's questions.")
    goal: str | None = Field(None, description="The run's purpose. If given, a trace is stored for learning.")
    dry_run: bool = Field(False, description="Show the requests, and send none.")


class MadeCall(BaseModel):
    """If `is_done` is false, the call failed or was not sent: see the run's `message`. A long `result` is omitted."""

    step: int
    tool: str
    arguments: Json
    is_done: bool = False
    result: Any = None


class RunRecord(BaseModel):
    """`calls` is filled in when the run ends. A run is `stopped` if its client disconnects."""

    id: str
    status: Literal["running", "completed", "paused", "failed", "stopped"] = "running"
    client_left: bool = False
    message: str = ""
    resume: str | None = None
    calls: list[MadeCall] = []


class ToolName(Component, from_attributes=True):
    name: str
    source: str
    operation: str


class ToolBody(ToolName, name="Tool"):
    description: str
    effect: Effect
    parameters: Json


class HitBody(Component, name="Hit"):
    tool: ToolBody
    score: float
    evidence: Evidence
    related: list[str] = []


class SignIn(BaseModel):
    source: str
    is_signed_in: bool


class SignInRequest(BaseModel, extra="forbid"):
    code: str | None = Field(None, description="The code from the user's browser. Omit it to get a sign-in link.")


class Status(BaseModel):
    status: str


class Problem(BaseModel):
    error: str
    message: str
    nearest: list[str] | None = Field(None, description="For an invalid find: the nearest real names.")
    suggestion: Any = Field(None, description="The calls or finds, corrected with the nearest name.")
