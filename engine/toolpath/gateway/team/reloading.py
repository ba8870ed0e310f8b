"""Follows a config file while its gateway runs."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from toolpath.gateway.metrics import CONFIG_REFUSED

logger = logging.getLogger(__name__)

T = TypeVar("T")

WATCH_SECONDS = 1.0
_RETRY_SECONDS = 15  # the fault may be an outage, and not the file


def follow(read: Callable[[], T], apply: Callable[[T], object], in_force: T, stop: threading.Event) -> None:
    """What is read is compared, and not a file's date, so a secret's file and a swapped link count too.

    A change applies once it has been read twice, since half a file can be valid and lack a rule.
    """
    last: T | None = in_force
    said, retry_at = "", 0.0
    while not stop.wait(WATCH_SECONDS):
        before, last = last, None
        try:
            if (last := read()) != in_force:
                if last != before:
                    retry_at = 0.0
                if last != before or time.monotonic() < retry_at:
                    continue
                retry_at = time.monotonic() + _RETRY_SECONDS
                apply(last)
                in_force = last
            problem = ""
        except Exception as error:  # noqa: BLE001 (whatever it is, a later edit must still be read)
            problem = str(error) or type(error).__name__
        if problem and problem != said:
            logger.warning("The config was not reloaded, and the old one stays in force. %s", problem)
        CONFIG_REFUSED.set(bool(said := problem))
