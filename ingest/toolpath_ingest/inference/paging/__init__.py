"""Infers how each list is paginated, from its parameters, its result's schema and any pagination extension."""

import re
from collections import ChainMap
from typing import Any

from toolpath_ingest.documents.values import list_of, mapping_of, text_of
from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.paging.envelopes import HEADER, Mark, header_marks, marks_in
from toolpath_ingest.inference.paging.roles import (
    TAKES_KEY,
    assign_by_structure,
    is_bare_start,
    phrase_of,
    roles_of,
    unknown_integers,
)
from toolpath_ingest.inference.places import Argument, arguments_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import NO_KEY, DoubtedFact, Knowledge, Paging, ToolFacts
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import at_path, main_type
from toolpath_ingest.text.words import nouns

_LARGEST_PAGE = 1000  # where pages can be turned, larger ones only risk a timeout
_NO_LIMIT = 1_000_000  # such a maximum is the integer's
_BESIDE_ROWS = re.compile("link|error|includ")
_STATED_FIRST = re.compile(
    r"\b(0|zero|1|one)[- ](?:based|indexed|relative)|(?:from|at|with|first page is) `?(0|zero|1|one)\b"
)
_STATED_MAX = re.compile(
    r"(?:\bmax(?:imum)?(?: (?!default)\w+){0,3}?\W{1,4}|up to |between `?\d+`? and `?|at most "
    r"|\b1\s?(?:-|to|\.\.)\s?)(\d[\d,]*)"
)
# The keys of `x-pagination` and `x-fern-pagination`, and Speakeasy's types of input and its outputs.
_PARAMETERS = {
    "cursor": ("cursorParam", "cursor"),
    "page": ("pageParam", "page"),
    "offset": ("pageOffsetParam", "offset"),
}
_SIZES = ("limitParam", "limit", "step")
_LINKS = ("nextUrl", "next_uri", "next_path", "nextLinkName")
_CURSORS = ("cursorPath", "nextCursor", "next_cursor")


def add_paging(tools: list[ToolSchema], knowledge: Knowledge) -> None:
    """Sets the paging of each list that has none. An uncertain guess becomes a doubt."""
    for tool in tools:
        facts = knowledge.map.tools.get(tool.name) or ToolFacts()
        is_one_row = bool(facts.returns) and all(each.covers == "one" for each in facts.returns or ())
        is_bare = all(each.location == "path" for each in tool.metadata.api_contract.consumes)
        if tool.effect == "write" or facts.paging or (is_one_row and is_bare):
            continue
        at, arguments = _rows_path(tool, facts), arguments_of(tool)
        paging, guess = _infer_paging(tool, at, arguments)
        path = ("tools", tool.name, "paging")
        if declared := declared_paging(tool, arguments):
            paging, guess = _merge_declared(declared, paging, arguments), None
            keys = [key for key, value in declared if value is not None and value == getattr(paging, key)]
            knowledge.evidence += [((*path, key), "declared") for key in keys]
        elif not paging.parameter and not _is_list(tool, facts, at, paging):
            continue
        if guess:
            reason = f"{tool.name} may page by `{guess.parameter}`. Until that is settled, a full reply fails a scan."
            knowledge.doubts.append(DoubtedFact(path=path, guess=guess.model_dump(exclude_none=True), reason=reason))
        facts.paging = paging
        knowledge.map.tools[tool.name] = facts


def _is_list(tool: ToolSchema, facts: ToolFacts, at: str | None, paging: Paging) -> bool:
    """Returns whether a tool lists rows. A record that embeds lists does not, and an undescribed result may."""
    if facts.returns:
        return all(each.covers != "one" for each in facts.returns)
    return at is not None or (bool(paging.size) and "properties" not in (tool.output_schema or {}))


def _infer_paging(tool: ToolSchema, at: str | None, arguments: list[Argument]) -> tuple[Paging, Paging | None]:
    """Returns the paging that the schemas show, and a guess to store as a doubt if they show too little."""
    marks = _marks(tool, at)
    roles = roles_of(arguments, is_paged=any(not mark.is_weak or mark.role == "next" for mark in marks))
    row = (at_path(tool.output_schema, at) if at else None) or {}
    if not marks and not (roles.cursor or roles.number or roles.offset):
        unknown = unknown_integers(arguments, row)
        assign_by_structure(roles, unknown, row)
        marks = _unnamed_total(tool, at) if len(unknown) > 1 else []
    cursor, number, offset = roles.cursor, roles.number, roles.offset
    if cursor and roles.before and [phrase_of(cursor), phrase_of(roles.before)] == ["since id", "max id"]:
        cursor, roles.before = roles.before, None  # a timeline: the newest rows come first
    if offset and not cursor and _is_handed_back(tool, offset, roles.size, marks):
        cursor, offset = offset, None
    paging, guess = _shown_by_reply(tool, marks, has_cursor=bool(cursor) and not (number or offset)), None
    if cursor and (not (number or offset) or (paging.next and not _is_position(paging.next))):
        paging.by, paging.parameter = "cursor", cursor.place
        if header := re.search(r"\bheader\W+(\w+(?:-\w+)+)|(\w+(?:-\w+)+)\W+(?:response )?header", cursor.about):
            paging.next = paging.next or HEADER + (header[1] or header[2])
        if paging.next is None and (last := _row_cursor(tool, at, cursor)):
            if roles.before and not (paging.more or paging.done):  # nothing says which way its rows run
                guess = Paging(by="cursor", parameter=cursor.place, next=last)
            else:
                paging.next = last
    elif number and not (offset and "offset" in (paging.next or "").lower()):
        paging.by, paging.parameter, paging.first = "page", number.place, _first(number)
        if number.is_required and paging.first is None:
            paging.first = 0  # 1 might pass over a page
    elif offset:
        is_scim = offset.words == ["start", "index"] and paging.total == "totalResults"
        paging.by, paging.parameter, paging.first = "offset", offset.place, _first(offset) or int(is_scim)
    elif roles.before and at_path(tool.output_schema, "pageInfo"):  # a connection with no `after`
        paging.by, paging.parameter, paging.backward = "cursor", roles.before.place, True
        paging.next = _row_cursor(tool, at, roles.before) or "pageInfo.startCursor"
        paging.more = "pageInfo.hasPreviousPage"
    elif roles.hinted and not (paging.next and _is_address(paging.next)):
        paging.by, paging.parameter = "cursor", roles.hinted.place
        guess = None if paging.next else Paging(by="cursor", parameter=roles.hinted.place)
    else:
        addresses = (mark.place for mark in marks if mark.role == "next" and _is_address(mark.place))
        paging.by, paging.next = ("link", next(addresses, paging.next)) if paging.next else ("none", None)
    return _with_size(paging, roles.size), guess


def _marks(tool: ToolSchema, at: str | None) -> list[Mark]:
    """Returns the marks in a tool's result. With several lists each has its own, which a scan finds in the reply."""
    responses = mapping_of(tool.metadata.openapi.original.get("responses")) if tool.metadata.openapi else {}
    successes = [mapping_of(each) for code, each in responses.items() if code.startswith("2")]
    marks = header_marks(name for each in successes for name in mapping_of(each.get("headers")))
    if at is not None and not (tool.metadata.graphql or {}).get("connections"):
        marks = marks_in(_sample(tool.output_schema or {}), at) + marks
    return [mark for mark in marks if mark.role != "number"]


def _unnamed_total(tool: ToolSchema, at: str | None) -> list[Mark]:
    """Returns the only integer beside the rows as their total, unless its name has another known meaning."""
    members = (tool.output_schema or {}).get("properties", {}) if at else {}
    names = [name for name, each in members.items() if main_type(each) == "integer"]
    is_unknown = len(names) == 1 and (lexicon.BOOKKEEPING | lexicon.GENERIC).isdisjoint(nouns(names[0]))
    return [Mark("total", names[0])] if is_unknown else []


def _shown_by_reply(tool: ToolSchema, marks: list[Mark], *, has_cursor: bool) -> Paging:
    paging = Paging()
    for mark in sorted(marks, key=lambda mark: (_is_vague(tool, mark), _is_address(mark.place))):
        if getattr(paging, mark.role) is None and (not _is_vague(tool, mark) or (mark.role == "next" and has_cursor)):
            setattr(paging, mark.role, mark.place)
    if paging.total and not paging.pages and _describes(tool, paging.total, r"\b(total|number of) pages"):
        paging.total, paging.pages = NO_KEY, paging.total
    return paging


def _is_handed_back(tool: ToolSchema, offset: Argument, size: Argument | None, marks: list[Mark]) -> bool:
    """Returns whether a string `offset` is really a cursor. A reply that echoes a position has a size or total too."""
    repeats_size = size is not None and size.place in (tool.output_schema or {}).get("properties", ())
    return offset.type == "string" and [mark.place for mark in marks] == [offset.place] and not repeats_size


def _describes(tool: ToolSchema, place: str, pattern: str) -> bool:
    return bool(re.search(pattern, (at_path(tool.output_schema, place) or {}).get("description", "").lower()))


def _is_vague(tool: ToolSchema, mark: Mark) -> bool:
    is_described = mark.role == "next" and _describes(tool, mark.place, r"\b(next|following|subsequent)\b")
    return mark.is_weak and not is_described


def _is_address(place: str) -> bool:
    return bool(re.search(r"link|url|uri|href|path", place.lower()))


def _is_position(place: str) -> bool:
    return place.lower() == f"{HEADER}link" or bool(re.search(r"(offset|page|number)$", place.lower()))


def _first(argument: Argument) -> int | None:
    """Returns 0 or 1 if the document says where a position starts, else None."""
    match = _STATED_FIRST.search(argument.about)
    stated = [argument.default, match and (match[1] or match[2]), argument.item.get("minimum")]
    return next((int(str(each) in ("1", "one")) for each in stated if str(each) in ("0", "zero", "1", "one")), None)


def _with_size(paging: Paging, size: Argument | None) -> Paging:
    if size is None:
        return paging
    match = _STATED_MAX.search(size.about)
    largest = size.item.get("maximum") or (match and int(match[1].replace(",", "")))
    paging.size = size.place
    if largest and 1 < largest < _NO_LIMIT and largest >= (size.default if isinstance(size.default, int) else 0):
        paging.max = int(largest if paging.by == "none" else min(largest, _LARGEST_PAGE))
    return paging


def _merge_declared(declared: Paging, inferred: Paging, arguments: list[Argument]) -> Paging:
    """Returns the paging that an extension declares, with its gaps filled from the inferred one."""
    if declared.by == "none":
        return inferred.model_copy(update={"next": None}) if inferred.by != "link" else declared
    if declared.by == "link" and inferred.parameter:
        return inferred.model_copy(update={"next": declared.next})
    by_place = {each.place: each for each in arguments}
    if declared.parameter != inferred.parameter:
        position = by_place.get(declared.parameter or "") if declared.by != "cursor" else None
        inferred = inferred.model_copy(update={"parameter": None, "next": None, "first": position and _first(position)})
    paging = inferred.model_copy(update=declared.model_dump(exclude_none=True))
    return _with_size(paging.model_copy(update={"max": None}), by_place.get(paging.size or ""))


def _row_cursor(tool: ToolSchema, at: str | None, cursor: Argument) -> str | None:
    """Returns the path of the last row's key or cursor, if that is what the parameter takes."""
    if at is None:
        return None
    row = at[: at.index("[]") + 2]
    takes_key = cursor.mentions(TAKES_KEY) or cursor.item.get("format") == "snowflake" or is_bare_start(cursor)
    takes_key = takes_key or bool(re.search("start(ing)? after|(after|since|max) id", phrase_of(cursor)))
    places = [join(row, "cursor"), *([join(at, "id")] if takes_key else [])]
    return next((place for place in places if at_path(tool.output_schema, place)), None)


def _rows_path(tool: ToolSchema, facts: ToolFacts) -> str | None:
    """Returns the path of the paginated list: an entity's, or else the outermost one in the result."""
    lists = sorted((each for each in facts.returns or () if "[]" in each.at), key=lambda each: each.covers == "some")
    if lists:
        return lists[0].at
    level = [("", tool.output_schema or {})]
    for _ in range(3):
        if arrays := [path for path, each in level if main_type(each) == "array" and not _BESIDE_ROWS.search(path)]:
            return f"{arrays[0]}[]"
        level = [
            (join(path, name), child) for path, each in level for name, child in each.get("properties", {}).items()
        ]
    return None


def _sample(schema: Json, depth: int = 0) -> Any:
    """Returns a value with a schema's shape. Its rows have names but no values."""
    kind = main_type(schema)
    if kind == "array":
        return [dict.fromkeys(schema.get("items", {}).get("properties", ()))]
    if schema.get("properties") and depth < 4:
        return {name: _sample(each, depth + 1) for name, each in schema["properties"].items()}
    return {"integer": 0, "number": 0, "boolean": False, "object": {}}.get(kind or "", "")


def declared_paging(tool: ToolSchema, arguments: list[Argument]) -> Paging | None:
    """Returns what `x-pagination`, `x-speakeasy-pagination`, `x-fern-pagination` or `x-ms-pageable` declares."""
    if not (keys := _extension_keys(tool.metadata.openapi.original if tool.metadata.openapi else {})):
        return None

    def parameter(names: tuple[str, ...]) -> str | None:
        written = next((text_of(keys[name]) for name in names if name in keys), "").removeprefix("$request.")
        wanted = (written, written.removeprefix("body."))
        paths = [(".".join(each.names), each.place) for each in arguments]
        exact = [place for path, place in paths if path in wanted]
        return next(iter(exact or [place for path, place in paths if path.endswith(f".{written}")]), None)

    def place(names: tuple[str, ...]) -> str | None:
        written = next((text_of(keys[name]) for name in names if name in keys), "")
        written = re.sub(r"\[(-1:?|\(@\.length ?- ?1\))\]", "[]", re.sub(r"^\$(response)?\.?", "", written))
        return re.sub(r"\[['\"]([^'\"]+)['\"]\]", r".\1", written).lstrip(".") or None

    paging = Paging(size=parameter(_SIZES), pages=place(("numPages",)), more=place(("has-next-page",)))
    for by, names in _PARAMETERS.items():
        if moving := parameter(names):
            # Fern calls a page number an offset too.
            is_page = by == "offset" and bool(re.search(r"page(.?(number|num|no|index))?$", moving.lower()))
            first = keys.get("pageStart") if type(keys.get("pageStart")) is int else None
            stated = {"by": "page" if is_page else by, "parameter": moving, "next": place(_CURSORS), "first": first}
            return paging.model_copy(update=stated)
    if link := place(_LINKS):
        return paging.model_copy(update={"by": "link", "next": link})
    return Paging(by="none") if "nextLinkName" in keys else None  # Azure's null: one page holds everything


def _extension_keys(operation: Json) -> dict[str, Any]:
    speakeasy = mapping_of(operation.get("x-speakeasy-pagination"))
    inputs = {text_of(each.get("type")): each.get("name") for each in map(mapping_of, list_of(speakeasy.get("inputs")))}
    others = [mapping_of(operation.get(name)) for name in ("x-pagination", "x-fern-pagination", "x-ms-pageable")]
    return dict(ChainMap(*reversed(others), mapping_of(speakeasy.get("outputs")), inputs))
