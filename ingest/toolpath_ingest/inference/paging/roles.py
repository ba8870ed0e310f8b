"""Finds which of a list's parameters are its page size, page number, offset and cursor."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from toolpath_ingest.inference.names import split_key
from toolpath_ingest.inference.places import Argument
from toolpath_ingest.model import Json
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import words

_WRAPPERS = re.compile(r"^((body|data|attributes|input|request|options?|params?|query|filter|meta|search|x) )*")
_ROWS = "(results?|items?|records?|rows|entries|elements|hits|objects)"
_PAGE = "(page|paging|pagination)"
_BACKWARD = re.compile(r"\b(before|prev|previous|ending|until|max id)\b")
_SMALLEST_PAGE = 10
_TIME_FORMATS = ("date", "date-time", "unix-time")
_ENDS = ("to", "end", "until")
TAKES_KEY = r"\b(id|key|identifier)\b"


class Spelling(NamedTuple):
    sure: str  # names that mean nothing else
    vague: str  # names that need their description, or another sign of paging
    described: str


SIZE = Spelling(
    rf"({_PAGE} )?(limit|per ?page|page ?(size|len|length)|max(imum)? ?({_ROWS}|count|page size))"
    rf"|{_PAGE} (size|count|length)|\w+ per page|(num|number of) {_ROWS}|{_ROWS} limit|batch size",
    "size|count|max|top|take|first|last|rows|num|n|length|per",
    r"per page|page size|size of (a|the|each) page"
    r"|(number of|how many|at most)\b[^.]*\b(return|retriev|fetch|list|show|page)",
)
NUMBER = Spelling(
    rf"({_PAGE} )?(page|page ?(number|num|no|nr|index|idx)|current page)|{_PAGE} number",
    "p|pg|pn",
    r"page (number|index)|(which|the) page\b(?! size)|number of the page|^page (of|to)\b",
)
OFFSET = Spelling(
    rf"({_PAGE} )?(offset|skip( count)?|start ?(at|index|position|row|record)|first result)"
    rf"|{_PAGE} (start|from)|{_ROWS} offset",
    "start|from|first|index|position",
    r"\bskip(ped)?\b|\boffset\b|(index|position) of the first|\bfirst (result|row|item|record) to|"
    r"(start|starting) (index|position)|pass over",
)
CURSOR = Spelling(
    rf"({_PAGE} )?(cursor( mark)?|marker|bookmark|iterator|continue|continuation( token| key)?|(skip|page) ?token"
    r"|scroll id|next( page| record)?( token| cursor| marker| key| id)?|(start|after|starting) (cursor|token)"
    rf"|exclusive start \w+|start(ing)? after( id)?|(after|since) id)|{_PAGE} (token|key|after|info)",
    "after|since|from|start|page|offset|page offset|start at|position",
    r"cursor|pagina|(next|previous|following|last) (page|response|reply|call|request)|continuation|opaque",
)


@dataclass
class PagingParameters:
    size: Argument | None
    number: Argument | None
    offset: Argument | None
    cursor: Argument | None
    before: Argument | None  # a cursor that leads back
    hinted: Argument | None  # its description speaks of paging, and it fits no role


def roles_of(arguments: list[Argument], *, is_paged: bool) -> PagingParameters:
    """Returns the parameter in each role. `is_paged`: the reply has a total, a flag or a cursor."""
    free = [each for each in arguments if _may_page(each)]

    def take(role: Spelling, *, is_likely: bool) -> Argument | None:
        fitting = [(rank, at) for at, each in enumerate(free) if (rank := _rank(each, role, is_likely=is_likely))]
        return free.pop(min(fitting)[1]) if fitting else None

    number, offset = take(NUMBER, is_likely=True), take(OFFSET, is_likely=False)
    cursor = take(CURSOR, is_likely=is_paged)
    size = take(SIZE, is_likely=bool(is_paged or number or offset or cursor))
    if not (number or offset or cursor):
        if size and size.words == ["first"] and (other := take(SIZE, is_likely=True)):
            offset, size = size, other  # beside `max`, `first` is a position
        elif size or is_paged:
            offset = take(OFFSET, is_likely=True)
            cursor = None if offset else take(CURSOR, is_likely=True)
        elif _may_be_offset(free):
            offset, size = take(OFFSET, is_likely=True), take(SIZE, is_likely=True)
    if not (number or offset or cursor) and (pair := _prefixed_pair([*free, *filter(None, [size])]))[0]:
        offset, size = pair
    if offset and not number and offset.mentions(r"^\W*(the )?page (number|index)"):
        number, offset = offset, None
    backward = [each for each in free if _BACKWARD.search(phrase_of(each))]
    optional = (each for each in free if each not in backward and not each.is_required)
    hinted = (each for each in optional if each.mentions(r"^[^.]*(\bpagina|\bpaging|next page)") or is_bare_start(each))
    return PagingParameters(size, number, offset, cursor, next(iter(backward), None), next(hinted, None))


def unknown_integers(arguments: list[Argument], row: Json) -> list[Argument]:
    """Returns the optional integer parameters that are no key, time or choice, and name no field of a row."""
    fields = {word for name in row.get("properties", ()) for word in words(name)}
    optional = (each for each in arguments if each.type == "integer" and not (each.is_required or each.choices))
    plain = (each for each in optional if _may_page(each) and not split_key(each.names[-1])[1])
    return [each for each in plain if fields.isdisjoint(each.words) and len(each.names) == 1]


def assign_by_structure(roles: PagingParameters, unknown: list[Argument], row: Json) -> None:
    """Fills in the roles of a list with no known position parameter, from the types and defaults of `unknown`.

    A wrong guess loses no rows: the first request is the same, and a page that repeats fails the scan.
    """
    members, start = row.get("properties", {}), roles.hinted if roles.hinted and is_bare_start(roles.hinted) else None
    has_times = any(each.get("format") in _TIME_FORMATS for each in members.values())
    if start and phrase_of(start) == "start" and (start.names[-1].startswith("_") or not has_times):
        roles.offset = start
    elif start and roles.size and main_type(members.get("id", {})) == "integer":
        roles.cursor = start
    numbers = [each for each in unknown if each.default == 1]
    sizes = [each for each in unknown if isinstance(each.default, int) and each.default >= _SMALLEST_PAGE]
    if len(numbers) == 1 and len(sizes) == 1 and not start:
        roles.number, roles.size = numbers[0], roles.size or sizes[0]


def _may_page(argument: Argument) -> bool:
    if argument.is_list or argument.type == "boolean":
        return False
    is_described = argument.location != "path" and (argument.type == "integer" or argument.mentions("cursor|token|pag"))
    return (is_described or _is_named(phrase_of(argument))) and not _is_time(argument)


@lru_cache(maxsize=4096)
def _is_named(name: str) -> bool:
    patterns = (f"{each.sure}|({_PAGE} )?({each.vague})" for each in (SIZE, NUMBER, OFFSET, CURSOR))
    return any(re.fullmatch(each, name) for each in patterns) or bool(_BACKWARD.search(name) or name in _ENDS)


def _prefixed_pair(arguments: list[Argument]) -> tuple[Argument | None, Argument | None]:
    """Returns an offset and a size that share a prefix, as `sys_offset` and `sys_limit` do."""
    named = {phrase_of(each): each for each in arguments}
    stems = (name.removesuffix(" offset") for name in named if name.endswith(" offset"))
    stem = next((each for each in stems if f"{each} limit" in named), None)
    return named.get(f"{stem} offset"), named.get(f"{stem} limit")


def is_bare_start(argument: Argument) -> bool:
    """Returns whether it is an undescribed integer such as `start`, which may be an offset, an id or a time."""
    return argument.type == "integer" and not argument.about and phrase_of(argument) in ("start", "since", "after")


def _may_be_offset(arguments: list[Argument]) -> bool:
    """Returns whether a `start` or `from` is an offset: it has a size beside it, or no matching end of a range."""
    offsets = {each.place for each in arguments if _rank(each, OFFSET, is_likely=True)}
    sizes = {each.place for each in arguments if _rank(each, SIZE, is_likely=True)}
    has_end = any(phrase_of(each) in _ENDS for each in arguments)
    is_bare = any(phrase_of(each) in ("from", "start") and not each.about for each in arguments) and not has_end
    return bool(offsets) and (is_bare or bool(sizes and len(offsets | sizes) > 1))


def phrase_of(argument: Argument) -> str:
    """Returns a parameter's words without those of its wrapper objects. Any object may hold a `page_size`."""
    return _phrase(argument.names)


@lru_cache(maxsize=4096)
def _phrase(names: tuple[str, ...]) -> str:
    last = " ".join(words(names[-1]))
    is_paging = len(names) == 2 and last.startswith(("page", "per page"))
    return last if is_paging else _WRAPPERS.sub("", " ".join(words(" ".join(names))))


def _rank(argument: Argument, role: Spelling, *, is_likely: bool) -> int | None:
    """Returns how well a parameter fits a role, with 1 the best, or None if it does not."""
    name = phrase_of(argument)
    if role is CURSOR:
        if _BACKWARD.search(name) or argument.choices:
            return None
    elif argument.type not in ("integer", "number", "string", None) or (role is not SIZE and _is_token(argument)):
        return None
    if re.fullmatch(role.sure, name) or (role is not CURSOR and re.fullmatch(f"{_PAGE} ({role.vague})", name)):
        return 1
    if re.fullmatch(role.vague, name):
        if argument.mentions(role.described) or (role is CURSOR and argument.mentions(TAKES_KEY)):
            return 2
        is_fit = role is SIZE or (role is CURSOR) == (argument.type == "string")
        return 3 if is_likely and is_fit and (role is not CURSOR or name not in ("since", "from", "start")) else None
    return 4 if _is_described(argument, name, role) else None


def _is_described(argument: Argument, name: str, role: Spelling) -> bool:
    """Returns whether the start of its description alone gives a parameter this role."""
    if _is_named(name) or len(argument.names) > 1 or argument.location == "path":
        return False
    start = argument.about[:80]
    if role is CURSOR:
        return argument.type == "string" and bool(re.search(r"cursor|token", start) and re.search("pag|next", start))
    is_other = re.search(r"\b(id|time|days?|hours?|zone|depth|tz|utc|bytes?|lines?|characters?)\b", f"{name} {start}")
    return argument.type == "integer" and not is_other and bool(re.search(role.described, start))


def _is_token(argument: Argument) -> bool:
    """Returns whether it takes an opaque token. Documents often type numbers as strings, so only prose can tell."""
    return argument.type in ("string", None) and argument.mentions("cursor|token|opaque|next_page|previous")


def _is_time(argument: Argument) -> bool:
    if argument.item.get("format") in _TIME_FORMATS:
        return True
    is_vague = re.fullmatch(f"{OFFSET.vague}|after|since|before|until|start at", phrase_of(argument))
    is_described = argument.mentions(r"\b(timestamp|date|time|iso.?8601|epoch|unix|created|updated)\b")
    return bool(is_vague) and is_described and not argument.mentions(f"cursor|pag|skip|{TAKES_KEY}")
