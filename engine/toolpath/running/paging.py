"""The arguments that fetch a list's next page."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit

from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import words

_CURSORS = (
    "cursor",
    "page token",
    "next token",
    "next page token",
    "continuation token",
    "continue",
    "after",
    "offset",
    "start cursor",
    "page cursor",
)
_NEXT = (
    "next cursor",
    "next page token",
    "next token",
    "continuation token",
    "continue",
    "end cursor",
    "next",
    "next page uri",
    "next page url",
    "next page",
    "offset",
    "after",
)
_PAGE_NUMBERS = ("page", "page number", "page num", "page no")
_OFFSETS = ("offset", "start at", "skip", "start")


def arguments_in(url: str, tool: ToolSchema) -> Json:
    """A next-page URL is never fetched: only the query values that the tool declares are taken from it."""
    names = {
        each.wire_name: each.name
        for each in tool.metadata.api_contract.consumes
        if each.location == "query" and each.role != "auth"
    }
    return {names[key]: value for key, value in parse_qsl(urlsplit(url).query) if key in names}


def next_arguments(tool: ToolSchema, arguments: Json, result: Any, members: list[Any]) -> Json | None:
    parameters = {" ".join(words(name)): name for name in tool.parameters["properties"]}
    marks = _bookkeeping(result, 3)

    def first(phrases: tuple[str, ...]) -> str | None:
        return next((parameters[phrase] for phrase in phrases if phrase in parameters), None)

    if not members or marks.get("has more") is False or marks.get("has next page") is False or marks.get("is last"):
        return None
    token = next((marks[phrase] for phrase in _NEXT if isinstance(marks.get(phrase), str) and marks[phrase]), None)
    if token and "?" in token:
        return arguments_in(token, tool) or None
    if token and (cursor := first(_CURSORS)):
        return {cursor: token}
    if (after := first(("starting after", "after"))) and marks.get("has more") and isinstance(members[-1], dict):
        return {after: members[-1].get("id")}
    if page := first(_PAGE_NUMBERS):
        current = _number(arguments.get(page, tool.parameters["properties"][page].get("default")), 1)
        return None if current >= _number(marks.get("total pages"), current + 1) else {page: current + 1}
    if (offset := first(_OFFSETS)) and tool.parameters["properties"][offset].get("type") != "string":
        return {offset: _number(arguments.get(offset), 0) + len(members)}
    return None


def _bookkeeping(value: Any, depth: int) -> Json:
    found: Json = {}
    for key, member in value.items() if isinstance(value, dict) and depth else ():
        found = (
            _bookkeeping(member, depth - 1)
            | found
            | ({} if isinstance(member, dict) else {" ".join(words(str(key))): member})
        )
    return found


def _number(value: Any, default: int) -> int:
    return int(value) if str(value).isdecimal() else default
