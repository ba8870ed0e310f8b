"""Sends all of a probe's requests: only certain reads, each once, within a request limit and a rate."""

import time
from collections import Counter
from typing import Any

from toolpath.query.selecting import fingerprint
from toolpath.running.executor import Dispatcher, Page
from toolpath_cypher.errors import RunError
from toolpath_cypher.progress import Progress
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.results import as_described, data_in, is_error
from toolpath_ingest.text.secrets import SECRET_WORDS
from toolpath_ingest.text.words import words

_MAX_REJECTIONS = 3  # consecutive 401s. More might lock the account


class Stopped(Exception):
    """The probe must not send any more requests."""


def is_certain_read(tool: ToolSchema) -> bool:
    """Returns whether a probe may call a tool. A declared read of a credential often creates one, so it may not."""
    segments = [each for each in tool.operation.rpartition(" ")[2].split("/") if "{" not in each]
    is_credential = not SECRET_WORDS.isdisjoint(words(segments[-1])[-1:] if segments else ())
    is_sure = tool.effect_basis == "manual" or (tool.effect_basis == "declared" and not is_credential)
    return tool.effect == "read" and is_sure and not tool.metadata.workflow


class ProbeClient:
    def __init__(self, router: Dispatcher, max_requests: int, rate: float, progress: Progress) -> None:
        self.requests = 0
        self._router, self._max_requests, self._progress = router, max_requests, progress
        self._interval, self._next_start = 1 / rate, 0.0
        self._rejections: Counter[str] = Counter()
        self._replies: dict[str, Page | RunError] = {}

    @property
    def has_spare_requests(self) -> bool:
        """Whether less than half of the limit is used. The checks need the rest."""
        return 2 * self.requests < self._max_requests

    def send(self, tool: ToolSchema, arguments: Json, *, fresh: bool = False) -> Page:
        """Returns the response as data, or raises RunError. Unless `fresh`, a repeated call is served from a cache."""
        key = fingerprint([tool.name, arguments])
        if fresh or key not in self._replies:
            self._replies[key] = self._exchange(tool, arguments)
        reply = self._replies[key]
        if isinstance(reply, RunError):
            raise reply
        return reply

    def _exchange(self, tool: ToolSchema, arguments: Json) -> Page | RunError:
        assert is_certain_read(tool)
        if self.requests >= self._max_requests:
            raise Stopped(f"It reached its limit of {self._max_requests:,} requests.")
        time.sleep(max(0.0, self._next_start - time.monotonic()))
        self._next_start = time.monotonic() + self._interval
        self.requests += 1
        self._progress(f"Probing {tool.source}", self.requests, 0)
        try:
            result: Any = self._router.execute(tool, arguments)
        except RunError as error:
            if error.status == 429:  # the executor has already waited as long as `Retry-After` asked
                raise Stopped(f"{tool.source} limits the rate of requests. Try a lower rate.") from None
            self._rejections[tool.source] += error.status == 401
            if self._rejections[tool.source] >= _MAX_REJECTIONS:
                raise Stopped(f"{tool.source} does not accept the credentials.") from None
            return error
        except Exception as error:  # noqa: BLE001 (a user's executor may raise anything)
            return RunError("api", type(error).__name__, f"{tool.name} raised an exception.")
        self._rejections[tool.source] = 0
        page = result if isinstance(result, Page) else Page(result)
        if is_error(page.value):
            return RunError("api", "error_result", f"The result of {tool.name} is an error.")
        return Page(data_in(as_described(page.value, tool.output_schema)), page.next_arguments, page.headers)
