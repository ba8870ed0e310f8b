"""Times one row of the table, and prints it."""

import statistics
from dataclasses import dataclass

from benchmarks.common import milliseconds, options, row

INTERFACES = ("Python", "async", "HTTP", "MCP", "CLI")
PROCESSES = 3  # inputs for the CLI


@dataclass
class Floor:
    name: str
    milliseconds: float


def heading():
    row("Work, in ms at p50", "Input", *INTERFACES, "p95 of the first", "Floor or peer", "Its ms", "First / floor")


def show(work, size, times, floor=None):
    """`times` has a list for each interface that has the feature. Returns the median of the first."""
    medians = {name: statistics.median(times[name]) for name in INTERFACES if name in times}
    name, first = next(iter(medians.items()))
    p95 = _figure(sorted(times[name])[int(0.95 * len(times[name]))]) if len(times[name]) >= 20 else ""
    beside = (floor.name, _figure(floor.milliseconds), f"{first / floor.milliseconds:.2f}") if floor else ("", "", "")
    row(work, size, *(_figure(medians[each]) if each in medians else "" for each in INTERFACES), p95, *beside)
    return first


def measured(ways, inputs, expected=lambda _: "", rounds=2):
    """Each way's times. An untimed round first checks that every answer holds what is `expected` of its input."""
    times = {name: [] for name in ways}
    for number in range(1 + (1 if options.quick else rounds)):
        for name, way in ways.items():  # they take turns, so that the machine's drift hits all alike
            if number == 0:
                for each in inputs[:1] if name == "CLI" else inputs:
                    assert expected(each) in (answer := str(way(each))), (name, each, answer[:1000])
            elif name != "CLI" or number == 1:
                times[name] += [milliseconds(way, each) for each in inputs[: PROCESSES if name == "CLI" else None]]
    return times


def floor_of(name, work, inputs, rounds=2):
    return Floor(name, statistics.median(measured({name: work}, inputs, rounds=rounds)[name]))


def _figure(number):
    return f"{number:.1f}" if number < 100 else f"{number:,.0f}"
