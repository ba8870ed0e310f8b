"""The part of a result that a model asks for. Conditions and sorting mean what they mean in a find."""

import contextlib
import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator

from toolpath.calls.comparing import Incomparable, folded, holds, scalars, sort_key, values_at
from toolpath.calls.finds import Find, Where, read_find
from toolpath.calls.paths import resolve
from toolpath.calls.references import Reference
from toolpath.integration.gateway.outline import bulks_in, in_brief, shape_of, with_named_columns
from toolpath.integration.gateway.text import as_json, as_text, clipped
from toolpath.weights.gateway import MATCH_MARGIN
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.documents.saving import first_problem
from toolpath_ingest.model import Json

_OFFER_TOKENS = 300


class Select(BaseModel):
    """Applied in the order of these fields. The rows of a text are its lines."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    path: str = ""
    offset: int = Field(default=0, ge=0)
    search: str = ""
    where: Json = {}
    sort: str = ""
    count: bool | str = False  # a field's name counts the rows for each of its values
    skip: int = Field(default=0, ge=0)
    take: PositiveInt | Literal["all"] | None = None
    fields: list[str] = Field(default=[], max_length=200)
    brief: bool = False
    keep: bool = False

    @field_validator("fields", mode="before")
    @classmethod
    def _one_field_is_a_list(cls, fields: Any) -> Any:
        return [fields] if isinstance(fields, str) else fields

    @field_validator("sort")
    @classmethod
    def _bare_minus_is_by_the_row(cls, sort: str) -> str:
        return "-@" if sort == "-" else sort

    @field_validator("path")
    @classmethod
    def _without_root(cls, path: str) -> str:
        """As JSONPath and jq write it."""
        return re.sub(r"^(\$(?=[.\[]|$))?\.?", "", path)

    @classmethod
    def of(cls, written: Json | None) -> "Select":
        try:
            select = cls.model_validate({key: value for key, value in (written or {}).items() if value is not None})
        except ValidationError as error:
            raise InputError(f"select.{first_problem(error)} It takes {', '.join(cls.model_fields)}.") from None
        if any(isinstance(condition.value, Find) for condition in select.conditions):
            raise InputError("A selection compares with plain values, not with finds.")
        return select

    @property
    def conditions(self) -> tuple[Where, ...]:
        return read_find({"find": "row", "where": self.where}).where

    @property
    def named_fields(self) -> list[str]:
        grouping = self.count if isinstance(self.count, str) else ""
        tested = [each.field for each in self.conditions]
        return [name for name in (*self.fields, *tested, self.sort.removeprefix("-"), grouping) if name]

    @property
    def is_about_rows(self) -> bool:
        return any((self.offset, self.search, self.where, self.sort, self.count, self.skip, self.take))

    @property
    def picks_rows(self) -> bool:
        return self.is_about_rows and not self.count

    @property
    def is_narrowing(self) -> bool:
        return self.is_about_rows or bool(self.fields)

    @property
    def is_abridging(self) -> bool:
        """Fields that are asked for by name, and counts, are given as they are."""
        return self.brief and not self.fields and not self.count

    @property
    def needs_every_row(self) -> bool:
        """Whether one page of a longer list would give an answer that looks right and is not."""
        return any((self.search, self.where, self.sort, self.count, self.take == "all"))

    @property
    def limit(self) -> int | None:
        return None if self.take == "all" else self.take

    def after(self, rows: int) -> Json:
        """The selection that goes on after this many rows."""
        following = self.model_dump(exclude_defaults=True, exclude={"keep"}) | {"skip": self.skip + rows}
        return following | {"take": self.limit - rows} if self.limit else following


@dataclass(frozen=True)
class Selected:
    """`count` is of all the rows or lines that match, and `offset` is where a text starts in the whole."""

    value: Any
    count: int | None = None
    offset: int = 0


def selected(result: Any, select: Select) -> Selected:
    """Raises InputError, with the fields on offer, rather than pass over a part that does not fit."""
    part = _part(_at(result, select.path), select)
    return replace(part, value=in_brief(part.value)) if select.is_abridging else part


def _part(value: Any, select: Select) -> Selected:
    if not select.is_narrowing:
        return Selected(value)
    if isinstance(value, dict) and not select.is_about_rows and _are_its_own(select.fields, value):
        _check_fields([value], select.fields)
        return Selected(_picked(value, select.fields))
    content = _content(value, select)
    return _from_text(content, select) if isinstance(content, str) else _from_rows(content, select)


def rows_in(result: Any, select: Select) -> Reference | None:
    """The list that a selection is about, if objects alone lead to it."""
    try:
        value = _at(result, select.path)
        content = _content(value, select)
    except InputError:
        return None
    keys = next((bulk.keys for bulk in bulks_in(value) if bulk.content is content), None)
    if keys is None or isinstance(content, str):
        return None
    path = Reference("result", "".join(f".{key}" for key in (select.path, *keys) if key))
    return None if "[" in path.path else path


def _at(result: Any, path: str) -> Any:
    if not path:
        return result
    try:
        return resolve(Reference("result", path if path.startswith("[") else f".{path}"), result)
    except RunError as error:
        raise InputError(f"{error} Its shape is {_offer([result])}") from None


def _are_its_own(fields: list[str], value: Json) -> bool:
    """Whether the fields are meant for an object itself, and not for the rows that it wraps."""
    lists = [bulk.content for bulk in bulks_in(value) if isinstance(bulk.content, list)]
    own = sum(bool(values_at(value, field)) for field in fields)
    in_rows = max((sum(bool(values_at(rows[:1], field)) for field in fields) for rows in lists), default=0)
    return not lists or own >= max(in_rows, 1)


def _content(value: Any, select: Select) -> list[Any] | str:
    """The rows or text that a selection is about, where its `path` stops short of them."""
    bulks = bulks_in(value)
    needs_rows = bool(select.named_fields)
    lists = [(".".join(bulk.keys), bulk.content) for bulk in bulks if isinstance(bulk.content, list)]
    if lists and not select.offset and (needs_rows or not _is_text(bulks[0].content)):
        return _the_list(lists, select)
    texts = [bulk.content for bulk in bulks if isinstance(bulk.content, str)]
    if texts and not needs_rows and (len(texts) == 1 or _is_most_of(value, texts[0])):
        return texts[0]
    with contextlib.suppress(ValueError, RecursionError):  # a file's content, or a tool's JSON in a text
        if texts and isinstance(inner := json.loads(texts[0]), list | dict):
            return _content(inner, select)
    raise InputError(f"The result has no {'text' if select.offset else 'rows'}. Its shape is {_offer([value])}")


def _is_text(content: list[Any] | str) -> bool:
    return isinstance(content, str) and ("\n" in content or len(content) > 4 * MATCH_MARGIN)


def _is_most_of(value: Any, text: str) -> bool:
    """A record's longest field is not the record: its one line would pass for a count of one."""
    return _is_text(text) or 2 * len(text) >= len(as_json(value))


def _the_list(lists: list[tuple[str, list[Any]]], select: Select) -> list[Any]:
    """A count of the wrong list would look right, so where two hold records, the model must say which."""
    for _, rows in lists if select.named_fields else ():
        if table := with_named_columns(rows, [beside for _, beside in lists]):
            return table
    records = [(path, rows) for path, rows in lists if rows and isinstance(rows[0], dict)]
    fitting = [rows for _, rows in records if all(values_at(rows, field) for field in select.named_fields)]
    if len(fitting) == 1:
        return fitting[0]
    if len(records) > 1:
        raise InputError(f"The result has several lists. Give `path`: {', '.join(path for path, _ in records[:20])}.")
    return (records or lists)[0][1]


def _from_rows(rows: list[Any], select: Select) -> Selected:
    conditions, order = select.conditions, select.sort.removeprefix("-")
    grouping = select.count if isinstance(select.count, str) else ""
    _check_fields(rows, select.named_fields)
    if wanted := folded(select.search):
        rows = [row for row in rows if _mentions(row, wanted)]
    try:
        rows = [row for row in rows if all(holds(values_at(row, c.field), c.operator, c.value) for c in conditions)]
    except Incomparable as error:
        raise InputError(f"{error}.") from None
    if grouping:
        groups = (dict.fromkeys(map(as_text, _scalars_at(row, grouping) or [None])) for row in rows)
        counts = Counter(value for values in groups for value in values)
        return Selected({"count": len(rows), "by": dict(counts.most_common())})
    if select.count:
        return Selected({"count": len(rows)})
    if order:
        rows = _sorted(rows, order, descending=select.sort.startswith("-"))
    page = rows[select.skip :][: select.limit]
    return Selected([_picked(row, select.fields) for row in page] if select.fields else page, len(rows))


def _from_text(text: str, select: Select) -> Selected:
    lines = text[select.offset :].splitlines(keepends=True)
    if select.search:
        first = len(text[: select.offset + 1].splitlines()) or 1
        matches = _matching_lines(lines, select.search, first, select.offset)
        return _from_rows(matches, Select(count=bool(select.count), skip=select.skip, take=select.take))
    if select.count:
        return Selected({"count": len(lines)})
    offset = select.offset + sum(map(len, lines[: select.skip]))
    return Selected("".join(lines[select.skip :][: select.limit]), len(lines), offset)


def _matching_lines(lines: list[str], wanted: str, first: int, offset: int) -> list[Json]:
    """A long line gives the surroundings of each match, and the `offset` from which to read on."""
    pattern = re.compile(re.escape(wanted), re.IGNORECASE)
    found: list[Json] = []
    for number, line in enumerate(lines, first):
        if len(line) <= 4 * MATCH_MARGIN:
            found += [{"line": number, "text": line.rstrip("\r\n")}] if pattern.search(line) else []
        else:
            shown_to = 0
            for match in pattern.finditer(line):
                if match.end() > shown_to:
                    start, shown_to = max(0, match.start() - MATCH_MARGIN), match.end() + MATCH_MARGIN
                    found.append({"line": number, "offset": offset + start, "text": line[start:shown_to]})
        offset += len(line)
    return found


def _mentions(value: Any, wanted: str) -> bool:
    if isinstance(value, dict | list):
        return any(_mentions(member, wanted) for member in (value.values() if isinstance(value, dict) else value))
    return value is not None and wanted in folded(value)


def _scalars_at(row: Any, field: str) -> list[Any]:
    return [value for value in scalars(values_at(row, field)) if value not in (None, "")]


def _sorted(rows: list[Any], field: str, *, descending: bool) -> list[Any]:
    """Rows with no value to sort by come last either way."""
    valued = [(_scalars_at(row, field), row) for row in rows]
    ranked = sorted((pair for pair in valued if pair[0]), key=lambda pair: sort_key(pair[0][0]), reverse=descending)
    return [row for _, row in ranked] + [row for values, row in valued if not values]


def _picked(row: Any, fields: list[str]) -> Json:
    return {field: _member(row, field) for field in fields}


def _member(value: Any, path: str) -> Any:
    """Through a list, a path gives a list."""
    if isinstance(value, list):
        return [_member(item, path) for item in value]
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    head = next((key for key in value if path.startswith(f"{key}.")), None)
    return None if head is None else _member(value[head], path[len(head) + 1 :])


def _check_fields(rows: list[Any], fields: list[str]) -> None:
    for field in fields:
        if rows and not any(values_at(row, field) for row in rows):
            raise InputError(f"There is no field {field[:100]!r}. The fields are {_offer(rows)}")


def _offer(rows: list[Any]) -> str:
    detailed = as_json(shape_of(rows, 2))
    return detailed if detailed == clipped(detailed, _OFFER_TOKENS) else clipped(shape_of(rows, 1), 3 * _OFFER_TOKENS)
