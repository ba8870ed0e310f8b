"""The cookies that servers set during a run. They go with that run's later calls, and with no other."""

import secrets
import threading
from collections import OrderedDict
from contextvars import ContextVar
from http.cookiejar import CookieJar

from toolpath.running.events import RunState

_MAX_PAUSED_RUNS = 1000


class RunCookies:
    """Thread-safe. A paused run's state holds only a random handle, and its cookies stay in this process."""

    _paused: "OrderedDict[str, dict[str, CookieJar]]" = OrderedDict()
    _lock = threading.Lock()

    def __init__(self) -> None:
        self.jars: dict[str, CookieJar] = {}

    def pause(self, state: RunState) -> None:
        if not any(self.jars.values()):
            return
        state.cookies = state.cookies or secrets.token_urlsafe()
        with self._lock:
            self._paused[state.cookies] = self.jars
            if len(self._paused) > _MAX_PAUSED_RUNS:
                self._paused.popitem(last=False)

    def resume(self, state: RunState) -> None:
        if state.cookies and not self.jars:
            self.jars = self._paused.get(state.cookies, {})
            if not self.jars:
                state.note("The cookies from before the pause are not in this process, so they were not sent.")


COOKIES: ContextVar[RunCookies | None] = ContextVar("cookies", default=None)


def cookie_jar(source: str, credentials: object) -> CookieJar:
    """The current run's jar for one login at one source. Outside a run it is a new one."""
    return (COOKIES.get() or RunCookies()).jars.setdefault(repr((source, credentials)), CookieJar())
