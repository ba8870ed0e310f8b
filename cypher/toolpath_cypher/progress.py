"""The callback by which long tasks report their progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a task's name, the units done, and their total (0 when unknown)."""


def silent(task: str, done: int, total: int) -> None:
    """Report nothing."""
