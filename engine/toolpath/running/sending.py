"""Makes a run's calls. Independent reads go side by side, as far as each source's executor allows."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from toolpath.query.coercion import coerced
from toolpath.running.approval import may_write
from toolpath.running.executor import IDEMPOTENCY_KEY, Router
from toolpath.running.failures import in_doubt
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.schema import main_type

T = TypeVar("T")
U = TypeVar("U")


class Sender:
    """Sends the calls of one tool."""

    def __init__(self, router: Router, tool: ToolSchema) -> None:
        self._router = router
        self._width = 1 if may_write(tool) else router.concurrency(tool)
        self._turns = threading.Semaphore(self._width)  # scans side by side may each read ahead

    def __call__(self, tool: ToolSchema, arguments: Json, key: str | None = None) -> Any:
        outer = IDEMPOTENCY_KEY.set(key if may_write(tool) else None)
        try:
            with self._turns:
                return self._router.execute(tool, _typed(arguments, tool.parameters))
        except RunError:
            raise
        except Exception as error:  # the user's executor or function can raise anything
            message = f"{tool.name} raised {type(error).__name__}: {error}"
            raise RunError("api", "exception", in_doubt(message, tool)) from error
        finally:
            IDEMPOTENCY_KEY.reset(outer)

    def map(self, work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """The results in order. After a failure, no further item is started."""
        listed = list(items)
        if self._width == 1 or len(listed) < 2:
            yield from map(work, listed)
            return
        pool = ThreadPoolExecutor(min(self._width, len(listed)), "toolpath-lookup")
        try:
            for future in [pool.submit(copy_context().run, work, item) for item in listed]:
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _typed(value: Any, schema: Json) -> Any:
    """An id that came back as "7" goes on as the 7 that its parameter declares."""
    wanted = main_type(schema)
    if type(value) is dict and wanted != "array":
        return {key: _typed(member, schema.get("properties", {}).get(key, {})) for key, member in value.items()}
    if wanted == "array" and value is not None and "anyOf" not in schema:
        return [_typed(member, schema.get("items", {})) for member in (value if isinstance(value, list) else [value])]
    is_single_type = isinstance(schema.get("type"), str)
    differs = isinstance(value, str) != (wanted == "string") and type(value) in (str, int, float)
    converted = coerced(value, wanted) if differs and is_single_type else None
    return value if converted is None else converted
