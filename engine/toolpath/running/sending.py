"""Makes a run's calls. Independent reads go side by side, as far as each source's executor allows."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar, cast

from toolpath.query.coercion import coerced
from toolpath.running.approval import may_write
from toolpath.running.executor import IDEMPOTENCY_KEY, Dispatcher, in_doubt
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.schema import main_type

T = TypeVar("T")
U = TypeVar("U")


class Sender:
    """Sends the calls of one run, from any number of threads. Once `is_stopped` is set, it sends no more."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.is_stopped = False
        self._dispatcher = dispatcher
        self._turns: dict[tuple[str, int], threading.Semaphore] = {}  # all of a source's lookups share its limit

    def __call__(self, tool: ToolSchema, arguments: Json, key: str | None = None) -> Any:
        width, outer = self.width(tool), IDEMPOTENCY_KEY.set(key if may_write(tool) else None)
        try:
            with self._turns.setdefault((tool.source, width), threading.Semaphore(width)):
                if self.is_stopped:
                    raise RunError("request", "abandoned", f"The run ended, so {tool.name} was not called.")
                return self._dispatcher.execute(tool, _typed(arguments, tool.parameters))
        except RunError:
            raise
        except Exception as error:  # the user's executor or function can raise anything
            message = f"{tool.name} raised {type(error).__name__}: {error}"
            raise RunError("api", "exception", in_doubt(message, tool)) from error
        finally:
            IDEMPOTENCY_KEY.reset(outer)

    def width(self, tool: ToolSchema) -> int:
        """Returns how many calls of a tool may run at once. At 1, they all run in the run's own thread."""
        return 1 if may_write(tool) else self._dispatcher.concurrency(tool)

    def map(self, tool: ToolSchema, work: Callable[[T], U], items: Sequence[T]) -> Iterator[U]:
        """Yields the results, in order, of work that calls this tool. After a failure, no further item starts."""
        if len(items) < 2 or self.width(tool) == 1:
            yield from map(work, items)
            return
        pool = ThreadPoolExecutor(self.width(tool), "toolpath-lookup")
        try:
            for future in [pool.submit(copy_context().run, work, item) for item in items]:
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)


class Memo:
    """Computes each key's value once, whichever thread asks first. The others wait for that value, or its error."""

    def __init__(self) -> None:
        self._outcomes: dict[Hashable, Future[Any]] = {}

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        own = Future[T]()
        if (outcome := self._outcomes.setdefault(key, own)) is own:
            try:
                own.set_result(compute())
            except BaseException as error:  # noqa: BLE001 (`result` raises it again)
                own.set_exception(error)
        return cast(T, outcome.result())


def _typed(value: Any, schema: Json) -> Any:
    """Returns a value in its parameter's type, so that an id that came back as "7" is sent as 7."""
    wanted = main_type(schema)
    if type(value) is dict and wanted != "array":
        return {key: _typed(member, schema.get("properties", {}).get(key, {})) for key, member in value.items()}
    if wanted == "array" and value is not None and "anyOf" not in schema:
        return [_typed(member, schema.get("items", {})) for member in (value if isinstance(value, list) else [value])]
    is_single_type = isinstance(schema.get("type"), str)
    differs = isinstance(value, str) != (wanted == "string") and type(value) in (str, int, float)
    converted = coerced(value, wanted) if differs and is_single_type else None
    return value if converted is None else converted
