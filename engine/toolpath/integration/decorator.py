"""The `@refract` decorator, which checks each call of a function before it runs."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from toolpath.calls.call import Call
from toolpath.calls.paths import resolve
from toolpath.calls.references import fresh_label, references_in, substitute
from toolpath.defining.functions import as_data, awaited
from toolpath.integration.refractor import Refractor
from toolpath.repair.result import Refraction
from toolpath.running.executor import Executors, Page, Router
from toolpath.running.runner import Approval
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.model import Json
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
    runs as repaired, after any recovery calls.
    """

    if callable(api):
        raise InputError("Write the decorator with its brackets: @refract().")

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        guard = _Guard(function, api or function.__name__, use_given_operators_only, execute_if_fixed)
        _decorated.setdefault(guard.api, {})[function.__module__] = function

        @functools.wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            outcome = guard.prepare(args, kwargs)
            return outcome if isinstance(outcome, Refraction) else outcome()

        @functools.wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            outcome = await asyncio.to_thread(guard.prepare, args, kwargs, asyncio.get_running_loop())
            return outcome if isinstance(outcome, Refraction) else await outcome()

        return guarded_async if inspect.iscoroutinefunction(function) else guarded

    return decorate


@dataclass
class _Guard:
    function: Callable[..., Any]
    api: str
    given_only: bool
    execute_if_fixed: bool

    @functools.cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @functools.cached_property
    def _own_refractor(self) -> Refractor:
        tool = describe(self.function, hidden=("self", "cls"))
        tool.name = tool.operation = self.api
        return Refractor([tool])

    def prepare(
        self, args: tuple[Any, ...], kwargs: Json, loop: asyncio.AbstractEventLoop | None = None
    ) -> Refraction | Callable[[], Any]:
        """The call that is ready to be made, or the reason not to make it."""
        refractor = kwargs.pop("refractor", None) or self._own_refractor
        refractor = refractor if isinstance(refractor, Refractor) else Refractor(refractor)
        names = {*self._parameters}
        if any(name in kwargs and name not in names for name in _OWN_OPTIONS[2:]) and (
            tool := refractor.tool(self.api)
        ):
            names |= tool.parameters["properties"].keys()
        options = {name: kwargs.pop(name) for name in _OWN_OPTIONS if name in kwargs and name not in names}
        memory = dict(options.get("memory") or {})
        positional = [
            name
            for name, each in self._parameters.items()
            if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        ]
        given = dict(zip(positional, args, strict=False))
        if twice := given.keys() & kwargs.keys():
            raise TypeError(f"{self.function.__name__}() got multiple values for argument {min(twice)!r}")
        receiver = {name: given.pop(name) for name in positional[:1] if name in ("self", "cls") and name in given}
        label = fresh_label({*memory, *(reference.label for reference in references_in(given | kwargs))})
        call = Call(name=self.api, arguments=given | kwargs, label=label)
        result = refractor.refract(call, memory, options.get("query"), use_given_operators_only=self.given_only)
        may_run = result.report.determination or (self.execute_if_fixed and result.calls)
        if not may_run or result.asks or result.unresolved or result.calls[-1].name != self.api:
            return result
        try:
            if not self._recover(result, refractor, memory, options, loop):
                return result
            arguments = receiver | _resolved(result.calls[-1], memory)
        except RunError as error:
            result.report.reason = str(error)
            return result
        by_position = [
            name
            for name in positional
            if args[len(positional) :] or self._parameters[name].kind is inspect.Parameter.POSITIONAL_ONLY
        ]
        leading = [arguments.pop(name) for name in by_position if name in arguments]
        return functools.partial(self.function, *leading, *args[len(positional) :], **arguments)

    def _recover(
        self,
        result: Refraction,
        refractor: Refractor,
        memory: Json,
        options: Json,
        loop: asyncio.AbstractEventLoop | None,
    ) -> bool:
        """Run the calls before the last into `memory`. False if one that writes is not approved."""
        approve: Approval = options.get("approve", False)
        for call in result.calls[:-1]:
            call = call.model_copy(update={"arguments": _resolved(call, memory)})
            if call.label in result.confirmations and not (approve(call) if callable(approve) else approve):
                return False
            value = self._run(call, refractor, options.get("executor"))
            if loop and inspect.iscoroutine(value):
                value = asyncio.run_coroutine_threadsafe(value, loop).result()
            memory[call.label or ""] = as_data(awaited(value))
        return True

    def _run(self, call: Call, refractor: Refractor, executor: Executors | None) -> Any:
        tool = refractor.tool(call.name)
        if tool and executor is not None:
            value = Router(executor).execute(tool, call.arguments)
            return value.value if isinstance(value, Page) else value
        functions = _decorated.get(tool.operation if tool else call.name) or _decorated.get(call.name)
        if not functions:
            raise RunError(
                "request", "no_executor", f"The recovery call {call.name} has no decorated function or executor."
            )
        return functions.get(self.function.__module__, [*functions.values()][-1])(**call.arguments)


def _resolved(call: Call, memory: Json) -> Json:
    arguments: Json = substitute(call.arguments, lambda reference: resolve(reference, memory[reference.label]))
    return arguments
