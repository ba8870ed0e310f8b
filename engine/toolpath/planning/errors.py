"""The planner's refusals. Each says which finds might be meant, and which fact of the map would settle it."""

from collections.abc import Iterable, Sequence
from typing import Any

from toolpath.query.finds import Find, Where
from toolpath.weights.planning import NAMES_LISTED, SUGGESTIONS_TRIED
from toolpath_cypher.errors import FindError, map_advice
from toolpath_ingest.model import Json

_LONGEST_FACT = 600  # characters. The `returns` of a GraphQL type can have thousands


class FixableError(FindError):
    """`fixes` are finds that could replace `find`, the likeliest first."""

    def __init__(
        self, message: str, find: Find | None, nearest: Sequence[str] = (), fixes: Iterable[Find] = ()
    ) -> None:
        listed = f" Nearest: {', '.join(nearest[:NAMES_LISTED])}." if nearest else ""
        super().__init__(message.rstrip(" ") + listed, nearest[:NAMES_LISTED])
        self.find = find
        self.fixes = [each for each in dict.fromkeys(fixes) if each != find and _is_writable(each)][:SUGGESTIONS_TRIED]


def to_state(condition: str, *path: Any) -> str:
    """Returns advice with a line for the map file. `path` is the keys that lead to a fact, and then its value."""
    import yaml

    *keys, value = path
    for key in reversed(keys):
        value = {key: value}
    line = yaml.safe_dump(value, default_flow_style=True, sort_keys=False, width=10_000).strip()[1:-1]
    return map_advice(f"{condition} state: {_shortened(line)}")


def to_settle(doubt: Json) -> str:
    """Returns advice with the lines of the map file that would settle one of `Entity.doubts`."""
    return map_advice(f"In doubt: {doubt['reason'].rstrip('.')}. If so, state:\n{_shortened(doubt['yaml'])}\n")


def _shortened(lines: str) -> str:
    return lines if len(lines) <= _LONGEST_FACT else f"{lines[:_LONGEST_FACT]}... (`toolpath map` prints the rest)"


def _is_writable(find: Find) -> bool:
    """Returns whether JSON can hold the find: a `where` object keeps only the last of two like tests of a field."""
    tests = [(each.field, each.operator, each.counts) for each in find.where if isinstance(each, Where)]
    return len(tests) == len({*tests})
