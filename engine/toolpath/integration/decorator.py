"""The `@refract` decorator, which checks each call of a function before it runs."""

import asyncio
import functools
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from toolpath.defining.functions import as_data, awaited
from toolpath.integration.recovery import from_memory, recovered_arguments, refuse_guessed_reads
from toolpath.integration.refractor import Refractor
from toolpath.query.call import Call
from toolpath.query.references import Reference, fresh_label, literal, map_strings, outer_references, references_in
from toolpath.repair.checks import closed_reference, is_generated
from toolpath.repair.result import Refraction
from toolpath.running.executor import Dispatcher, Page
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.python import describe

_OWN_OPTIONS = ("refractor", "memory", "query", "approve", "executor")

# The decorated functions of each API name, by module. A recovery call runs one of them.
_decorated: dict[str, dict[str, Callable[..., Any]]] = {}


def refract(
    api: str | None = None, use_given_operators_only: bool = True, execute_if_fixed: bool = False
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Guard a function, as the tool `api` or the tool of its own name.

    A call takes `refractor=` and `memory=`, and may take `query=`, `approve=` and `executor=` unless the tool
    has a parameter of that name. A good call runs. A bad one returns its Refraction, or with `execute_if_fixed`
    runs as repaired, after any recovery calls. A repair with doubts never runs.
    """
    if callable(api):
        raise InputError("Write the decorator with parentheses: @refract().")

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        guard = _GuardedFunction(function, api or function.__name__, use_given_operators_only, execute_if_fixed)
        _decorated.setdefault(guard.api, {})[function.__module__] = function

        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            outcome = guard.prepare(args, kwargs)
            return outcome if isinstance(outcome, Refraction) else _one_or_all([call() for call in outcome])

        @functools.wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            outcome = await asyncio.to_thread(guard.prepare, args, kwargs, asyncio.get_running_loop())
            return outcome if isinstance(outcome, Refraction) else _one_or_all([await call() for call in outcome])

        return guarded_async if inspect.iscoroutinefunction(function) else guarded

    return decorate


@dataclass
class _GuardedFunction:
    function: Callable[..., Any]
    api: str
    given_only: bool
    execute_if_fixed: bool

    @functools.cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @functools.cached_property
    def _positional(self) -> list[str]:
        kinds = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD
        return [name for name, each in self._parameters.items() if each.kind in kinds]

    @functools.cached_property
    def _own_refractor(self) -> Refractor:
        tool = describe(self.function, hidden=("self", "cls"))
        tool.name = tool.operation = self.api
        return Refractor([tool])

    def prepare(
        self, args: tuple[Any, ...], kwargs: Json, loop: asyncio.AbstractEventLoop | None = None
    ) -> Refraction | list[Callable[[], Any]]:
        """Returns the calls to make, or the Refraction that says why not."""
        refractor = kwargs.pop("refractor", None) or self._own_refractor
        refractor = refractor if isinstance(refractor, Refractor) else Refractor(refractor)
        options = self._take_options(kwargs, refractor)
        memory = dict(options.get("memory") or {})
        receiver, given = self._by_name(args, kwargs)
        arguments = _with_plain_dollars(given, memory, may_recover=not self.given_only)
        label = fresh_label({*memory, *(reference.label for reference in references_in(arguments))})
        call = Call(name=self.api, arguments=arguments, label=label)
        result = refractor.refract(call, memory, options.get("query"), use_given_operators_only=self.given_only)
        if not self._may_run(result, refractor):
            return result
        try:
            bound = self._resolved_arguments(result.calls, refractor, memory, options, loop)
        except RunError as error:
            result.report.reason = str(error)
            return result
        return [self._partial(receiver | each, args[len(self._positional) :]) for each in bound]

    def _take_options(self, kwargs: Json, refractor: Refractor) -> Json:
        names = {*self._parameters}
        may_be_parameter = any(name in kwargs and name not in names for name in _OWN_OPTIONS[2:])
        if may_be_parameter and (tool := refractor.tool(self.api)):
            names |= tool.parameters["properties"].keys()
        return {name: kwargs.pop(name) for name in _OWN_OPTIONS if name in kwargs and name not in names}

    def _by_name(self, args: tuple[Any, ...], kwargs: Json) -> tuple[Json, Json]:
        """Returns a method's `self` or `cls`, and the other arguments by name."""
        given = dict(zip(self._positional, args, strict=False))
        if twice := given.keys() & kwargs.keys():
            raise TypeError(f"{self.function.__name__}() got multiple values for argument {min(twice)!r}")
        first = self._positional[:1]
        receiver = {name: given.pop(name) for name in first if name in ("self", "cls") and name in given}
        return receiver, given | kwargs

    def _may_run(self, result: Refraction, refractor: Refractor) -> bool:
        if not result.is_sure or result.asks or not (result.report.determination or self.execute_if_fixed):
            return False
        name = result.calls[-1].name
        return name == self.api or refractor.tool(name) == refractor.tool(self.api)

    def _resolved_arguments(
        self,
        calls: list[Call],
        refractor: Refractor,
        memory: Json,
        options: Json,
        loop: asyncio.AbstractEventLoop | None,
    ) -> list[Json]:
        if len(calls) == 1:
            return [from_memory(calls[0].arguments, memory)]

        def execute(tool: ToolSchema, arguments: Json) -> Any:
            if (executor := options.get("executor")) is not None:
                value = Dispatcher(executor).execute(tool, arguments)
            else:
                value = self._function_of(tool)(**arguments)
            if loop and inspect.iscoroutine(value):
                value = asyncio.run_coroutine_threadsafe(value, loop).result()
            return value if isinstance(value, Page) else as_data(awaited(value))

        tools = {call.name: tool for call in calls if (tool := refractor.tool(call.name))}
        approve = options.get("approve", False)
        if options.get("executor") is not None:  # to decorate a function is to offer it for recovery calls
            refuse_guessed_reads(calls[:-1], tools, approve)
        return recovered_arguments(calls, tools, execute, approve, memory)

    def _function_of(self, tool: ToolSchema) -> Callable[..., Any]:
        functions = _decorated.get(tool.operation) or _decorated.get(tool.name)
        if not functions:
            message = f"The recovery call {tool.name} has no decorated function or executor."
            raise RunError("request", "no_executor", message)
        return functions.get(self.function.__module__, [*functions.values()][-1])

    def _partial(self, arguments: Json, further: tuple[Any, ...]) -> Callable[[], Any]:
        """Returns the function bound to its arguments. `further` has the values for `*args`."""
        only = inspect.Parameter.POSITIONAL_ONLY
        by_position = [name for name in self._positional if further or self._parameters[name].kind is only]
        leading = [arguments.pop(name) for name in by_position if name in arguments]
        return functools.partial(self.function, *leading, *further, **arguments)


def _one_or_all(results: list[Any]) -> Any:
    """Returns the one result, or a list if a find with several rows repeated the call."""
    return results[0] if len(results) == 1 else results


def _with_plain_dollars(value: Any, memory: Json, *, may_recover: bool) -> Any:
    """Returns the value with each `$` escaped that is no reference to a result, as in `$HOME` or `$x^2$`."""

    def is_reference(reference: Reference, text: str) -> bool:
        if reference.label in memory:
            return True
        is_whole = str(reference) == text and bool(reference.path)
        return (is_whole or is_generated(reference.label)) and (may_recover or bool(memory))

    def escaped(text: str) -> str:
        if closed_reference(text, {*memory}) and memory and "." in text:
            return text
        references = [re.escape(str(each)) for each in outer_references(text) if is_reference(each, text)]
        if not references:
            return text.replace("$", "\\$") if closed_reference(text, {*memory}) else str(literal(text))
        pieces = re.split(f"({'|'.join(references)})", text)
        return "".join(piece if at % 2 else piece.replace("$", "\\$") for at, piece in enumerate(pieces))

    return map_strings(value, escaped)
