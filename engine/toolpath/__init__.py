"""Toolpath: a Neo4j tool catalog for LLM agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from toolpath.calls.call import Call
from toolpath.catalog import Catalog, SourceInfo
from toolpath.defining.commands import BoundCommandRegister, Command, CommandRegister, Parameter
from toolpath.defining.tool import Tool
from toolpath.finding.search import Hit
from toolpath.finding.selection import Selection
from toolpath.integration.mapper import Mapper
from toolpath.integration.prompts import PromptType, generate_prompt
from toolpath.integration.refractor import Refractor, refract
from toolpath.lab.evaluate import evaluate
from toolpath.lab.inspection import inspect
from toolpath.lab.report import LabReport
from toolpath.learning.lessons import Lesson
from toolpath.planning.plan import Plan, Slot, Step
from toolpath.repair.mappings import Mapping, cache_maps, merge_maps
from toolpath.repair.result import Issue, Refraction
from toolpath.running.events import (
    Event,
    Paused,
    PlanCompleted,
    PlanFailed,
    PlanStarted,
    RequestPlanned,
    RunState,
    StepCompleted,
    StepStarted,
)
from toolpath.running.executor import Executor
from toolpath.running.http.auth import AuthProfile
from toolpath.running.python import PythonExecutor
from toolpath.running.runner import Run
from toolpath_cypher.errors import (
    AuthenticationError,
    DatabaseError,
    EmptyCatalogError,
    FormatError,
    InputError,
    LimitError,
    ModelError,
    NotFoundError,
    ParameterError,
    QueryTimeoutError,
    ReturnableError,
    RunError,
    SourceError,
    ToolpathError,
    UnavailableError,
)
from toolpath_ingest.graph.sync import IngestReport
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.mcp import McpServer
from toolpath_ingest.readiness.report import Readiness

if TYPE_CHECKING:
    from toolpath.running.http.executor import HttpExecutor
    from toolpath.running.mcp.executor import McpExecutor

__all__ = [
    "AuthProfile",
    "AuthenticationError",
    "BoundCommandRegister",
    "Call",
    "Catalog",
    "Command",
    "CommandRegister",
    "DatabaseError",
    "EmptyCatalogError",
    "Event",
    "Executor",
    "FormatError",
    "Hit",
    "HttpExecutor",
    "IngestReport",
    "InputError",
    "Issue",
    "LabReport",
    "Lesson",
    "LimitError",
    "Mapper",
    "Mapping",
    "McpExecutor",
    "McpServer",
    "ModelError",
    "NotFoundError",
    "Parameter",
    "ParameterError",
    "Paused",
    "Plan",
    "PlanCompleted",
    "PlanFailed",
    "PlanStarted",
    "PromptType",
    "PythonExecutor",
    "QueryTimeoutError",
    "Readiness",
    "Refraction",
    "Refractor",
    "RequestPlanned",
    "ReturnableError",
    "Run",
    "RunError",
    "RunState",
    "Selection",
    "Slot",
    "SourceError",
    "SourceInfo",
    "Step",
    "StepCompleted",
    "StepStarted",
    "Tool",
    "ToolSchema",
    "ToolpathError",
    "UnavailableError",
    "cache_maps",
    "evaluate",
    "generate_prompt",
    "inspect",
    "merge_maps",
    "refract",
]

_LAZY = {"HttpExecutor": "toolpath.running.http.executor", "McpExecutor": "toolpath.running.mcp.executor"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'toolpath' has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)
