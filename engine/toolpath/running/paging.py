"""The arguments that fetch a list's next page, from the tool's own parameters and its last result."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from toolpath.running import pages
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import words

_MARK_DEPTH = 4


def arguments_in(url: str, tool: ToolSchema) -> Json:
    """A next-page URL is never fetched: only the query values that the tool declares are taken from it."""
    names = {
        each.wire_name: each.name
        for each in tool.metadata.api_contract.consumes
        if each.location in ("query", "argument") and each.role != "auth"
    }
    return {names[key]: value for key, value in parse_qsl(urlsplit(url).query) if key in names}


@dataclass(frozen=True)
class LastPage:
    tool: ToolSchema
    arguments: Json
    result: Any
    members: list[Any]

    def next_arguments(self) -> Json | None:
        """What to change for the next page. None at the end of the list, or if nothing says how to go on."""
        if self._says_end():
            return None
        if change := self._by_token():
            return change
        if not self.members:
            return None
        return self._by_number() or self._by_offset() or self._by_last_item()

    @property
    def promises_more(self) -> bool:
        return not self._says_end() and (self._mark(pages.HAS_MORE) is True or bool(self._mark(pages.NEXT_MARKS)))

    @property
    def may_repeat(self) -> bool:
        """Where pages may count from 0 or from 1, page 1 is tried second, and may be the first again."""
        name = self._parameter(pages.PAGE_NUMBERS)
        return name is not None and name not in self.arguments and self._first_number(name) is None

    def _says_end(self) -> bool:
        if self._mark(pages.HAS_MORE) is False or self._mark(pages.IS_LAST) is True:
            return True
        has_next_mark = any(phrase in self._marks for phrase in pages.NEXT_MARKS)
        return has_next_mark and not self._mark(pages.NEXT_MARKS) and self._mark(pages.HAS_MORE) is not True

    def _by_token(self) -> Json | None:
        token = self._mark(pages.NEXT_MARKS)
        if not token and isinstance(echoed := self._mark(pages.ECHOED_MARKS), str):
            token = echoed
        if not token or type(token) not in (str, int):
            return None
        if "?" in str(token) and (declared := arguments_in(str(token), self.tool)):
            return declared
        if token == self._marks.get("next page") and (number := self._parameter(pages.PAGE_NUMBERS)):
            return {number: token} if "/" not in str(token) else None
        name = self._parameter(pages.CURSORS) or self._parameter(pages.PAGE_NUMBERS + pages.OFFSETS)
        is_link = str(token).startswith(("http://", "https://", "/"))
        return {name: token} if name and not is_link else None

    def _by_number(self) -> Json | None:
        name = self._parameter(pages.PAGE_NUMBERS)
        if name is None:
            return None
        first = self._first_number(name)
        current = _whole(self.arguments.get(name), first or 0)
        count = _whole(self._mark(pages.PAGE_COUNTS), None)
        is_last = count is not None and current + 1 - (first or 0) >= count
        return None if is_last else {name: current + 1}

    def _first_number(self, name: str) -> int | None:
        first = pages.first_page_number(self._schema(name))
        if first is None and name not in self.arguments:
            first = _whole(self._mark(pages.PAGE_NUMBERS), None)
        return first

    def _by_offset(self) -> Json | None:
        name = self._parameter(pages.OFFSETS)
        if name is None and self._parameter(("max",)):  # beside `max`, `first` is a position and not a size
            name = self._parameter(("first",))
        if name is None or (main_type(self._schema(name)) == "string" and words(name) != ["offset"]):
            return None
        start = _whole(self.arguments.get(name), _whole(self._schema(name).get("default"), 0))
        return {name: start + len(self.members)}

    def _by_last_item(self) -> Json | None:
        name, last = self._parameter(pages.AFTER_ITEM), self.members[-1]
        if name is None or not isinstance(last, dict) or last.get("id") is None:
            return None
        is_sure = self.promises_more or len(words(name)) > 1 or pages.takes_an_items_id(self._schema(name))
        return {name: last["id"]} if is_sure else None

    def _parameter(self, phrases: tuple[str, ...]) -> str | None:
        names = {" ".join(words(name)): name for name in self.tool.parameters["properties"]}
        return next((names[phrase] for phrase in phrases if phrase in names), None)

    def _schema(self, name: str) -> Json:
        return dict(self.tool.parameters["properties"][name])

    def _mark(self, phrases: tuple[str, ...]) -> Any:
        return next((self._marks[phrase] for phrase in phrases if self._marks.get(phrase) not in (None, "")), None)

    @cached_property
    def _marks(self) -> Json:
        return _bookkeeping(self.result, _MARK_DEPTH)


def _bookkeeping(value: Any, depth: int) -> Json:
    """A result's plain members outside its lists, the outermost winning. `next: {href}` counts as `next`."""
    if not isinstance(value, dict) or not depth:
        return {}
    inner: Json = {}
    own: Json = {}
    for key, member in value.items():
        phrase = " ".join(words(str(key)))
        if isinstance(member, dict):
            inner = _bookkeeping(member, depth - 1) | inner
            if links := [member[name] for name in ("href", "uri", "url") if name in member]:
                own[phrase] = links[0]
        elif not isinstance(member, list):
            own[phrase] = member
    return inner | own


def _whole(value: Any, default: Any) -> Any:
    return int(value) if str(value).isdecimal() else default
