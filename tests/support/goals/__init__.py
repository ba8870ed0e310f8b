"""Goals for real servers, as calls with finds. The end-to-end tests and the token benchmark share them.

A model wrote each goal's calls from the called tool's signature alone, before it saw any lookup or plan. Names that
did not bind were then replaced by the map's own.
"""

from dataclasses import dataclass, field
from typing import Any

from toolpath import PlanCompleted, ToolpathError

GONE = None


@dataclass
class Goal:
    """`changes` are the things that must change, with their new fields. Nothing else may."""

    text: str
    calls: list[dict]
    changes: dict[str, dict | None] = field(default_factory=dict)
    shows: str | None = None  # the field of the result, or of each of its rows, that answers a question
    answer: Any = None
    stops: str | None = None  # where the right end is a question or a refusal: its reason or code


@dataclass
class Outcome:
    goal: Goal
    reached: bool
    wrong_writes: dict
    account: str


def call(tool, /, label=None, **arguments):
    return {"name": tool, "arguments": arguments} | ({"label": label} if label else {})


def find(kind, name=None, **keys):
    """`as_` stands for `as`."""
    named = {} if name is None else {"name": name}
    return {"find": kind, **named, **{key.rstrip("_"): value for key, value in keys.items()}}


def only(row, *fields):
    return {name: row[name] for name in fields}


def difference(before, after):
    """Each thing that is gone, new or changed. Of a new thing, the fields that are set."""
    changes = dict.fromkeys(before.keys() - after.keys(), GONE)
    for thing, fields in after.items():
        if thing not in before:
            changes[thing] = {name: value for name, value in fields.items() if value}
        elif fields != before[thing]:
            changes[thing] = {name: value for name, value in fields.items() if value != before[thing][name]}
    return changes


def shown(goal, result):
    if isinstance(result, list):
        return sorted((shown(goal, row) for row in result), key=str)
    return result.get(goal.shows) if goal.shows and isinstance(result, dict) else result


def attempts(catalog, server):
    """Runs each goal in turn, with every write approved and no question answered."""
    after = server.state()
    for goal in server.goals:
        end, account = _run(goal, catalog, server.executor)
        before, after = after, server.state()
        changes = difference(before, after)
        wrong = {thing: fields for thing, fields in changes.items() if (thing, fields) not in goal.changes.items()}
        yield Outcome(goal, changes == goal.changes and _ended_well(goal, end), wrong, account)


def _run(goal, catalog, executor):
    """The last event, and what happened in words."""
    try:
        plan = catalog.resolve(goal.calls)
    except ToolpathError as error:
        return None, f"{goal.text}\n    {error}"
    end = catalog.run(plan, executor, approve=True).finish()
    said = getattr(end, "message", None) or repr(shown(goal, end.result))
    return end, "\n    ".join([goal.text, *map(str, plan.steps), said[:400]])


def _ended_well(goal, end):
    if goal.stops:
        return goal.stops in (getattr(end, "reason", None), getattr(end, "code", None))
    return isinstance(end, PlanCompleted) and (goal.answer is None or shown(goal, end.result) == goal.answer)
