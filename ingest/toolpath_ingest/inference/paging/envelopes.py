"""Finds the members and headers of a reply that show whether its list continues.

Ingest looks for them in a result's schema. A scan looks again in each real reply, since documents often omit them.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from toolpath_ingest.model.paths import join, members_of
from toolpath_ingest.text.words import canonical, words

HEADER = "header:"
Role = Literal["next", "total", "pages", "more", "done", "number"]

_ROWS = "(items?|results?|records?|entries|elements|rows|hits|objects|matches|resources|data|values)"
_TOKEN = "(cursor( mark)?|token|marker|offset|start|key|url|uri|link|href|number|num|index|position|after)"
# A weak name may mean something else: `count` is often the page's own length, and `cursor` the one that was sent.
_NAMES: list[tuple[Role, bool, tuple[type, ...], str]] = [
    ("more", False, (bool,), rf"(has|is) (more|next)( \w+)?|more( {_ROWS})?( available| in collection)?|is truncated"),
    ("more", False, (bool,), "next( page)?|more pages|has additional \\w+"),
    ("more", True, (bool,), rf"truncated|incomplete( {_ROWS}| search)?|overflow|limit (reached|exceeded)"),
    ("done", False, (bool,), "(is )?(last( page)?|done)|end of (stream|list)"),
    ("next", False, (str, int, type(None)), rf"(odata )?next( page)?( {_TOKEN})?|end cursor"),
    ("next", False, (str, type(None)), rf"next ({_ROWS}|batch|continuation|starting|\w+ page) {_TOKEN}"),
    ("next", False, (str, type(None)), "(ms )?continuation( ?token)?|continue|after (cursor|url)|cursor next"),
    ("next", False, (dict, str), "last evaluated \\w+"),
    (
        "next",
        True,
        (str, type(None)),
        "(page |pagination )?(cursor|after|marker|bookmark|iterator)|(page|pagination) (token|key)",
    ),
    ("next", True, (str,), "offset|scroll id|starting after"),
    ("pages", False, (int,), "(wp )?total ?pages?( count)?|page count|(num|nb|number of) pages|pages"),
    ("total", False, (int,), rf"(wp )?total( filtered)?( {_ROWS})?( count| size)?|odata count|num found|nb hits"),
    ("total", True, (int,), rf"({_ROWS} )?count|(num|number of) {_ROWS}"),
    ("number", False, (int,), "(current )?page( number| num| no| index)?"),
]
_WRAPPER = re.compile("meta|pag(e|ing|ination)|link|cursor|info|navigation", re.IGNORECASE)
_NEXT_MEMBER = re.compile(rf"(\w+ )?{_TOKEN}|page")
_MAX_DEPTH = 4


class Mark(NamedTuple):
    """A pagination field of a reply, such as its total or its next cursor."""

    role: Role
    place: str
    is_weak: bool = False


def marks_in(reply: Any, at: str) -> list[Mark]:
    """Returns the marks of the list at a path, the most certain first."""
    found = list(_marks(reply, "", at.partition("[]")[0], 0))
    return sorted(found, key=lambda mark: (mark.is_weak, "filtered" not in mark.place.lower()))


def header_marks(names: Iterable[str]) -> list[Mark]:
    """Returns the marks among a reply's headers."""
    marks = []
    for name in names:
        phrase = re.sub("^(x )?((pagination|paging) )?", "", " ".join(words(name)))
        if phrase in ("link", "content range"):
            marks.append(Mark("next" if phrase == "link" else "total", HEADER + name))
        elif named := _role(phrase, str) or _role(phrase, int) or _role(phrase, bool):
            marks.append(Mark(named[0], HEADER + name, named[1]))
    return marks


def _marks(holder: Any, path: str, rows: str, depth: int) -> Iterator[Mark]:
    members = members_of(holder) if depth <= _MAX_DEPTH else {}
    is_on_path = not path or rows.startswith(f"{path}.")
    # In an order that holds its lines, `total` is a price. A FHIR bundle has an id, and is no such record.
    is_record = is_on_path and "id" in members and members.keys().isdisjoint(("resourceType", "link"))
    listed = canonical(rows.rpartition(".")[2])
    for key, value in members.items():
        name, place = str(key), join(path, str(key))
        kind: type = type(value)
        if place == rows:
            continue
        if rows.startswith(f"{place}."):
            yield from _marks(value, place, rows, depth + 1)
        elif kind is int and canonical(name) in (f"{listed}count", f"total{listed}", f"{listed}total"):
            yield Mark("total", place, is_weak="total" not in name.lower())
        elif named := _role(name, kind):
            if not (is_record and (named[1] or named[0] in ("total", "pages", "done") or len(words(name)) == 1)):
                yield Mark(named[0], place, named[1])
        elif isinstance(value, list):
            yield from _listed_link(place, value) if canonical(name) == "link" else ()
        elif isinstance(value, dict) and _role(name, str) == ("next", False):
            inner = [each for each in value if _NEXT_MEMBER.fullmatch(" ".join(words(str(each))))]
            yield from [Mark("next", join(place, each)) for each in inner] or [Mark("next", place)]
        elif _WRAPPER.search(name) and not (is_record and name == "metadata"):
            yield from _marks(value, place, rows, depth + 1)


def _listed_link(place: str, links: list[Any]) -> Iterator[Mark]:
    link = members_of(links[0]) if links else {}
    relation = next((name for name in ("rel", "relation") if name in link), None)
    target = next((name for name in ("href", "url", "uri") if name in link), None)
    if relation and target:
        yield Mark("next", f"{place}[{relation}=next].{target}")


@lru_cache(maxsize=4096)
def _role(name: str, kind: type) -> tuple[Role, bool] | None:
    phrase = " ".join(words(name))
    fitting = ((role, weak) for role, weak, kinds, names in _NAMES if kind in kinds and re.fullmatch(names, phrase))
    return next(fitting, None)
