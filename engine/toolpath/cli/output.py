"""Tables, JSON and progress. Text from sources and users is printed as text, never as markup or escapes."""

import contextlib
import json
import logging
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from toolpath_cypher.progress import Progress

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

_GAP = "   "
_PACKAGES = ("toolpath", "toolpath_ingest", "toolpath_cypher")
_ANNOUNCED = ("Downloading", "Installing", "Starting")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub("?", str(text)).encode(encoding, "replace").decode(encoding)


def say(text: object = "") -> None:
    print(printable(text), flush=True)


def warn(text: object) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def say_json(value: Any, indent: int | None = 2) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value, fallback=str), indent=indent), flush=True)


def say_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns, one row a line. Only a terminal that is too narrow for them gets folded cells."""
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(columns, *cells, strict=True)]
    width = sum(widths) + len(_GAP) * (len(widths) - 1)
    if sys.stdout.isatty() and width > shutil.get_terminal_size().columns:
        return _say_folded(columns, cells)
    lines = [_GAP.join(map(str.ljust, row, widths)).rstrip() for row in (columns, *cells)]
    return say("\n".join([lines[0], "-" * max(map(len, lines)), *lines[1:]]))


def say_listing(rows: list[dict[str, Any]], as_json: bool, if_empty: str) -> None:
    if as_json:
        say_json(rows)
    elif rows:
        say_table([*rows[0]], [[*row.values()] for row in rows])
    else:
        say(if_empty)


def say_done(as_json: bool, message: str, **facts: Any) -> None:
    if as_json:
        say_json(facts)
    else:
        say(message)


def _say_folded(columns: Sequence[str], cells: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headings = [Column(name, overflow="fold") for name in columns]
    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells:
        table.add_row(*map(Text, row))
    Console().print(table)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(f"{record.relativeCreated:6.0f} ms  {record.name}: {record.getMessage()}")


_STDERR = _Stderr()


def log_to_stderr() -> None:
    """Only Toolpath's own loggers, since the driver's and the HTTP client's can hold values and credentials."""
    for package in _PACKAGES:
        logging.getLogger(package).setLevel(logging.DEBUG)
        logging.getLogger(package).addHandler(_STDERR)


@contextlib.contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere, one line for each download or start, which can take minutes."""
    if not sys.stderr.isatty():
        yield announcer()
        return
    with contextlib.closing(_Bar()) as bar:
        yield bar.show


def announcer() -> Progress:
    seen: set[str] = set()

    def announce(task: str, _done: int, _total: int) -> None:
        if task not in seen and task.startswith(_ANNOUNCED):
            seen.add(task)
            warn(f"{task}...")

    return announce


class _Bar:
    """Shows the latest task. It is made on first need, which most commands never have."""

    def __init__(self) -> None:
        self._bars: Bars | None = None

    def show(self, task: str, done: int, total: int) -> None:
        if total == 1:  # not worth a bar
            return
        bars = self._bars = self._bars or _started_bars()
        if [each.description for each in bars.tasks] != [printable(task)]:
            for old in bars.task_ids:
                bars.remove_task(old)
            bars.add_task(printable(task), total=total or None)
        bars.update(bars.task_ids[0], completed=done)

    def close(self) -> None:
        if self._bars:
            self._bars.stop()


def _started_bars() -> "Bars":
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bars

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bars = Bars(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bars.start()
    return bars
