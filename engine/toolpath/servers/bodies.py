"""The HTTP service's requests and responses."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from toolpath.finder import MAX_TOP_K
from toolpath.query.call import Call
from toolpath.running.events import RunState
from toolpath.search.search import Evidence
from toolpath_ingest.model import Effect, Json

Prompt = Annotated[str, Field(description="What the user wants, in their own words.")]
_CALLS = "Tool calls in order. `$label.path$` refers to an earlier result, and a find may stand for an id."
Calls = Annotated[list[Call], Field(description=_CALLS)]


class RequestBody(BaseModel, extra="forbid"):
    allow: list[str] | None = Field(None, description="The only tools that this caller may use.")
    sources: list[str] | None = Field(None, description="The only sources to use.")
    tags: list[str] | None = Field(None, description="Use only tools with one of these tags.")
    read_only: bool = Field(False, description="Use only tools that read.")


class SearchRequest(RequestBody):
    prompt: Prompt
    top_k: int = Field(8, ge=1, le=MAX_TOP_K, description="How many tools to return at most.")
    max_tokens: int | None = Field(None, ge=1, description="A budget for the tools' definitions.")


class SelectRequest(RequestBody):
    prompt: Prompt
    proposed: str | None = Field(None, description="The tool that a model chose.")


class PlanRequest(RequestBody):
    prompt: Prompt
    target: str | None = Field(None, description="The final tool, if it is known.")
    entities: Json = Field({}, description="Known values, by parameter or field name.")
    memory: Json = Field({}, description="Earlier results.")
    context: Json = Field({}, description="Defaults, such as a tenant.")


class RefractRequest(RequestBody):
    calls: Calls
    memory: Json = Field({}, description="Earlier results, by label.")
    query: str | None = Field(None, description="The user's prompt.")
    use_given_operators_only: bool = Field(False, description="Add no call to repair another.")


class ResolveRequest(RequestBody):
    calls: Calls
    memory: Json = Field({}, description="Earlier results, by label.")


class QueryRequest(RequestBody):
    find: Json = Field({}, description="A find, or each table's name with its find.")
    sql: str | None = Field(None, description="A SQLite SELECT over them. A lone find's table has its entity's name.")
    max_requests: int | None = Field(None, ge=1, description="A lower limit on upstream requests than the server's.")


class SavePlanRequest(BaseModel, extra="forbid"):
    name: str = Field(description="The new tool's name.")
    calls: Calls
    parameters: Json = Field({}, description="Each parameter's name, with the value in the calls that it replaces.")
    description: str = Field("", description="What the plan does, for search.")


class RunRequest(RequestBody):
    calls: list[Call] | None = Field(None, description="The calls to run, such as a plan's steps.")
    state: RunState | None = Field(None, description="A paused run's state, in place of calls.")
    resume: str | None = Field(None, description="A pause's `resume`, in place of its state, on the same server.")
    answers: dict[str, Any] = Field({}, description="Answers to the run's questions.")
    goal: str | None = Field(None, description="What the run is for. With it, the run leaves a trace.")
    dry_run: bool = Field(False, description="Only show the requests.")


class MadeCall(BaseModel):
    """One that is not done failed or was never sent, as the run's `message` says. A long `result` is left out."""

    step: int
    tool: str
    arguments: Json
    is_done: bool = False
    result: Any = None


class RunRecord(BaseModel):
    """`calls` is filled in when the run ends. A run is `stopped` before its next call when its client leaves."""

    id: str
    status: Literal["running", "completed", "paused", "failed", "stopped"] = "running"
    client_left: bool = False
    message: str = ""
    resume: str | None = None
    calls: list[MadeCall] = []


class ToolName(BaseModel, from_attributes=True):
    name: str
    source: str
    operation: str


class Tool(ToolName):
    description: str
    effect: Effect
    parameters: Json


class Hit(BaseModel):
    tool: Tool
    score: float
    evidence: Evidence
    related: list[str] = []


class SignIn(BaseModel):
    source: str
    is_signed_in: bool


class SignInRequest(BaseModel, extra="forbid"):
    code: str | None = Field(None, description="The code that the user's browser showed. Without it, you get a link.")


class Status(BaseModel):
    status: str


class Problem(BaseModel):
    error: str
    message: str
    nearest: list[str] | None = Field(None, description="For a find that does not fit: the nearest real names.")
    suggestion: Any = Field(None, description="The calls or finds with the best of them filled in.")
