"""Tables, JSON and progress. Text from sources and users is printed as text, never as markup or escapes."""

import contextlib
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from toolpath_cypher.progress import Progress

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub("?", str(text)).encode(encoding, "replace").decode(encoding)


def say(text: object = "") -> None:
    print(printable(text), flush=True)


def warn(text: object) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def say_json(value: Any, indent: int | None = 2) -> None:
    print(json.dumps(to_jsonable_python(value, fallback=str), indent=indent), flush=True)


def say_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(name, overflow="fold") for name in columns), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 240)
    with console.capture() as drawn:
        console.print(table)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()), flush=True)


@contextlib.contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere, one line for each download or start, which can take minutes."""
    if not sys.stderr.isatty():
        seen: set[str] = set()

        def announce(task: str, _done: int, _total: int) -> None:
            if task not in seen and task.startswith(("Downloading", "Installing", "Starting")):
                seen.add(task)
                warn(f"{task}...")

        yield announce
        return
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bars

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bars = Bars(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def show(task: str, done: int, total: int) -> None:
        if total > 1 or not total:  # a prompt's own embedding is not worth a bar
            if not bars.tasks or bars.tasks[0].description != printable(task):
                for old in bars.task_ids:
                    bars.remove_task(old)
                bars.add_task(printable(task), total=total or None)
            bars.update(bars.task_ids[0], completed=done)
            bars.start()

    try:
        yield show
    finally:
        bars.stop()
