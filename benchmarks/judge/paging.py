"""The ways of paging: how each is drawn, served, and stated in a map."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from benchmarks.judge.model import put
from benchmarks.judge.style import Style

LINK_LIST = "link[relation=next].url"
TOKEN = "$skiptoken"  # the parameter in a next address, which no document declares
CURSORS = [
    ("cursor", "next cursor"),
    ("cursor", "header:X-Next-Cursor"),
    ("page token", "next page token"),
    ("after", "meta.page.after"),
    ("continuation", "continuation"),
]


@dataclass
class Paging:
    by: str
    parameter: str = ""
    first: int = 0
    size: str = ""
    usual: int = 0  # the size of a page when none is asked for
    max: int = 0
    signs: dict[str, str] = field(default_factory=dict)  # where the reply has `next`, `total` and `more`
    shifts: bool = False  # a row is added in front after the first page, so later pages repeat one
    relative: bool = False

    @property
    def traits(self) -> set[str]:
        signs = [f"{sign} in {'a header' if is_header(place) else 'the body'}" for sign, place in self.signs.items()]
        way = "limit only" if self.by == "none" and self.size else self.by
        return {f"paging: {', '.join([way, *signs])}", *(["rows shift"] if self.shifts else [])}

    @property
    def needs_envelope(self) -> bool:
        return not all(map(is_header, self.signs.values()))

    def facts(self) -> dict:
        facts = {"by": self.by, "parameter": self.parameter, "size": self.size, "max": self.size and self.max}
        first = {"first": self.first} if self.by in ("page", "offset") else {}
        return {key: value for key, value in facts.items() if value} | first | self.signs

    def serve(self, rows: list, given: dict, address: Callable[[dict], str]) -> tuple[list, dict, dict]:
        """A page's rows, and the signs for its body and its headers. Raises ValueError for a bad position."""
        if self.by == "none" and not self.size:
            return rows, {}, {}
        size = min(int(given.get(self.size, self.usual)), self.max)
        if size < 1:
            raise ValueError(f"{self.size} must be at least 1")
        start = self._start(given, size)
        if self.shifts and start and len(rows) > size > 1:
            start -= 1
        end = start + size
        following = base64.b64encode(f"row>>>{end}".encode()).decode() if end < len(rows) else None
        if following and self.by == "link":
            following = address({TOKEN: following})
        body, headers = {}, {}
        for sign, place in self.signs.items():
            value = {"next": following, "total": len(rows), "more": end < len(rows)}[sign]
            if place == "header:Link":
                links = [f'<{address({TOKEN: None})}>; rel="first"', *([f'<{value}>; rel="next"'] if value else [])]
                headers["Link"] = ", ".join(links)
            elif place == LINK_LIST:
                links = {"self": address({}), "next": value}
                body["link"] = [{"relation": relation, "url": url} for relation, url in links.items() if url]
            elif not is_header(place):
                put(body, place, value)
            elif value is not None:
                headers[place.removeprefix("header:")] = str(value)
        return rows[start:end], body, headers

    def _start(self, given: dict, size: int) -> int:
        position: Any = given.get(TOKEN if self.by == "link" else self.parameter)
        if position in (None, ""):
            return 0
        if self.by in ("cursor", "link"):
            return int(base64.b64decode(position, validate=True).decode().removeprefix("row>>>"))
        return max(int(position) - self.first, 0) * (size if self.by == "page" else 1)


def is_header(place: str) -> bool:
    return place.startswith("header:")


def draw_paging(rng: Random, style: Style, in_body: bool) -> Paging:
    def name(*choices: str) -> str:
        choice = rng.choice(choices)
        return choice if is_header(choice) or choice == LINK_LIST else style.spell(choice)

    by = rng.choice(["none", "page", "page", "offset", "offset", "cursor", "cursor", "cursor" if in_body else "link"])
    if by == "none":
        return Paging("none", size=name("limit"), usual=5, max=100) if rng.random() < 0.4 else Paging("none")
    above = style.spell("paging") + "." if in_body and rng.random() < 0.5 else ""
    usual = rng.randint(2, 5)
    paging = Paging(by, size=above + name("limit", "per page", "page size", "count", "max results"), usual=usual)
    paging.max = rng.choice([usual, usual + 1, 6, 6, 100])
    if by in ("page", "offset"):
        names = ("page", "page", "page number", "p") if by == "page" else ("offset", "skip", "start", "from")
        paging.parameter, paging.first = above + name(*names), int(by == "page" and rng.random() < 0.7)
        sign = rng.choice(["total", "total", "more", None])
        if sign == "total":
            paging.signs[sign] = name("total", "total count", "meta.total", "header:X-Total-Count")
        elif sign:
            paging.signs[sign] = name("has more", "meta.has next")
        paging.shifts = sign != "total" and rng.random() < 0.4
    elif by == "cursor":
        paging.parameter, place = rng.choice(CURSORS)
        paging.parameter, paging.signs["next"] = above + name(paging.parameter), name(place)
        if rng.random() < 0.25:
            paging.signs["more"] = name("has more")
    else:
        paging.signs["next"] = name("header:Link", "header:Link", "next", "links.next", "next link", LINK_LIST)
        paging.relative = rng.random() < 0.3
    if by != "page" and rng.random() < 0.2:
        paging.size, paging.max = "", usual
    return paging
