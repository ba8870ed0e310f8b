"""Detects a list inside a row that is only its first page, as in `lines: {data: [...], has_more: true}`."""

from typing import Any

from toolpath.query.columns import Rows, fields_in
from toolpath.query.ordering import number
from toolpath_cypher.errors import RunError
from toolpath_ingest.inference.paging.envelopes import marks_in
from toolpath_ingest.model.paths import members_of, values_at


def truncated(rows: Rows, column: str) -> Rows:
    """Returns the rows in which the column passes through a list that has further pages."""
    paths = [path.split(".") for path in fields_in(column) if "." in path]
    return rows.where(any(_is_truncated(value, path) for path in paths) for value in rows.values if paths)


def refuse_truncated(rows: Rows, column: str, where: str) -> None:
    if truncated(rows, column):
        message = f"A row of {where} holds only the first page of the list in `{fields_in(column)[0]}`."
        raise RunError("api", "incomplete_list", f"{message} Find that list's own entity instead.")


def _is_truncated(value: Any, path: list[str], is_envelope: bool = False) -> bool:
    if isinstance(value, list):
        return any(_is_truncated(each, path) for each in value)
    member = members_of(value).get(path[0])
    if is_envelope and isinstance(member, list) and _shows_more(value, path[0], len(member)):
        return True
    return len(path) > 1 and _is_truncated(member, path[1:], is_envelope=True)


def _shows_more(envelope: Any, name: str, length: int) -> bool:
    """Returns whether a list goes on. A flag or a total outranks a cursor, which a last page may have too."""
    marks = [each for each in marks_in(envelope, f"{name}[]") if not (each.is_weak and each.role == "next")]
    signs = [(each.role, value) for each in marks for value in values_at(envelope, each.place)]
    verdicts = [value == (role == "more") for role, value in signs if role in ("more", "done")]
    verdicts += [(number(value) or 0) > length for role, value in signs if role == "total"]
    return any(verdicts or [value for role, value in signs if role == "next"])
