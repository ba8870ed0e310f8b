"""What APIs call the parts of paging, as lower-case words."""

import re

from toolpath_ingest.model import Json


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


# Parameters.
CURSORS = _phrases(
    """cursor, page token, next token, next page token, next cursor, continuation token, pagination token, continue,
    start cursor, page cursor, marker, page after, after, bookmark, offset"""
)
AFTER_ITEM = _phrases("starting after, start after, after id, since id, after, since")
PAGE_NUMBERS = _phrases("page, page number, page num, page no, page index, current page")
OFFSETS = _phrases("offset, start at, skip, start, start index, page offset, first result")

# Members of a result.
NEXT_MARKS = _phrases(
    """next cursor, next page token, next token, next marker, continuation token, continuation, end cursor, next,
    next page uri, next page url, next url, next link, odata next link, next page, next offset"""
)
ECHOED_MARKS = _phrases("continue, offset, after, cursor, bookmark")  # these may also repeat what was sent
HAS_MORE = _phrases("has more, has next page, has next, more, more results, is truncated")
IS_LAST = _phrases("is last, is last page, last")
PAGE_COUNTS = _phrases("total pages, page count, last page, pages")


def first_page_number(schema: Json) -> int | None:
    """Whether a page parameter counts from 0 or from 1, if its schema says."""
    for stated in (schema.get("default"), schema.get("minimum")):
        if str(stated) in ("0", "1"):
            return int(str(stated))
    said = re.search(r"\b(?:(0|zero|1|one)[- ](?:based|indexed)|(?:from|at) (0|zero|1|one))\b", _about(schema))
    return None if said is None else int((said[1] or said[2]) in ("1", "one"))


def takes_an_items_id(schema: Json) -> bool:
    """As `after` does in "only members after this user id", and not where it is a date or an opaque cursor."""
    return bool(re.search(r"\bid\b", _about(schema))) or schema.get("format") == "snowflake"


def _about(schema: Json) -> str:
    return str(schema.get("description", "")).lower()
