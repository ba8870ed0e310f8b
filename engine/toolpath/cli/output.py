"""Tables, JSON and progress. Text from sources and users is printed as text, never as markup or escapes."""

import json
import logging
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from toolpath_cypher.progress import Progress

_GAP = "   "
_PACKAGES = ("toolpath", "toolpath_ingest", "toolpath_cypher")
_ANNOUNCED = ("Downloading", "Installing", "Starting")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Returns the text with `?` for each control character, and for each that the terminal cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub("?", str(text)).encode(encoding, "replace").decode(encoding)


def say(text: object) -> None:
    BAR.clear()
    print(printable(text), flush=True)


def warn(text: object) -> None:
    BAR.clear()
    print(printable(text), file=sys.stderr, flush=True)


def say_json(value: Any, indent: int | None = 2) -> None:
    from pydantic_core import to_jsonable_python

    say(json.dumps(to_jsonable_python(value, fallback=str), indent=indent))


def table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Returns plain columns. rich is imported only to wrap cells in a terminal that is too narrow."""
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in (columns, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [_GAP.join(map(str.ljust, row, widths)).rstrip() for row in cells]
    width = max(map(len, lines))
    if sys.stdout.isatty() and width > shutil.get_terminal_size().columns:
        return _folded(*cells)
    return "\n".join([lines[0], "-" * width, *lines[1:]])


def listing(rows: Sequence[Mapping[str, Any]], if_empty: str) -> str:
    """Returns a table whose columns are the rows' keys."""
    return table([*rows[0]], [row.values() for row in rows]) if rows else if_empty


def first_names(names: Sequence[str], most: int) -> str:
    """Returns the first names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _folded(columns: list[str], *rows: list[str]) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    headings = [Column(name, overflow="fold") for name in columns]
    folded = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        folded.add_row(*row)
    console = Console(color_system=None, markup=False, emoji=False)
    with console.capture() as captured:
        console.print(folded)
    return captured.get().rstrip()


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(f"{record.relativeCreated:6.0f} ms  {record.name}: {record.getMessage()}")


_HANDLER = _StderrHandler()


def log_to_stderr(is_asked: bool) -> None:
    """Shows only Toolpath's own log, since the driver's and the HTTP client's can hold credentials."""
    for package in _PACKAGES if is_asked else ():
        logging.getLogger(package).setLevel(logging.DEBUG)
        logging.getLogger(package).addHandler(_HANDLER)


def progress() -> Progress:
    """Returns a progress bar on a terminal, and an `announcer` elsewhere."""
    return BAR.show if sys.stderr.isatty() else announcer()


def announcer() -> Progress:
    """Returns a callback that prints a line for each download or start, since those can take minutes."""
    seen: set[str] = set()

    def announce(task: str, _done: int, _total: int) -> None:
        if task not in seen and task.startswith(_ANNOUNCED):
            seen.add(task)
            warn(f"{task}...")

    return announce


class _Bar:
    """Shows the latest task until anything is printed. Most commands have no task, and never import rich."""

    _bar: Any = None

    def show(self, task: str, done: int, total: int) -> None:
        if total == 1:  # not worth a bar
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress, TimeElapsedColumn

        bar, title = self._bar, escape(printable(task))
        if bar is None or bar.tasks[0].description != title:
            self.clear()
            columns = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
            bar = self._bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(title, total=total or None)
            bar.start()
        bar.update(bar.task_ids[0], completed=done)

    def clear(self) -> None:
        bar, self._bar = self._bar, None
        if bar:
            bar.stop()


BAR = _Bar()
