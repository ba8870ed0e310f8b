"""The part of a result that a model asks for. Predicates and sorting mean what they mean in a find."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from toolpath.gateway.outline import in_brief, payloads_in, shape_of, with_named_columns
from toolpath.gateway.text import as_json, as_text, clipped
from toolpath.query.coercion import listed
from toolpath.query.columns import COUNT, Row, Rows
from toolpath.query.finds import Find, Where, read_conditions
from toolpath.query.items import Item
from toolpath.query.paths import resolve
from toolpath.query.predicates import Condition, Predicate, leaves, mapped
from toolpath.query.references import Reference
from toolpath.query.selecting import ordered, passing
from toolpath.weights.gateway import MATCH_MARGIN
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.documents.saving import first_problem
from toolpath_ingest.model import Json
from toolpath_ingest.model.paths import values_at
from toolpath_ingest.text.words import folded

_OFFER_TOKENS = 300
_ROOT = re.compile(r"^(\$(?=[.\[]|$))?\.?")  # as JSONPath and jq write it


class Select(BaseModel):
    """Applied in the order of these fields. The rows of a text are its lines."""

    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)

    path: Annotated[str, AfterValidator(lambda path: _ROOT.sub("", path))] = ""
    offset: int = Field(default=0, ge=0)
    search: str = ""
    where: Json = {}
    any_: list[Json] | None = Field(default=None, validation_alias="any", serialization_alias="any")
    not_: Json | None = Field(default=None, validation_alias="not", serialization_alias="not")
    sort: Annotated[str, AfterValidator(lambda sort: "-@" if sort == "-" else sort)] = ""  # `@` is the row itself
    count: bool | str = False  # a field's name counts the rows for each of its values
    skip: int = Field(default=0, ge=0)
    take: PositiveInt | Literal["all"] | None = None
    fields: Annotated[list[str], BeforeValidator(listed)] = Field(default=[], max_length=200)
    brief: bool = False
    keep: bool = False

    @classmethod
    def of(cls, written: Json | None) -> "Select":
        try:
            select = cls.model_validate({key: value for key, value in (written or {}).items() if value is not None})
        except ValidationError as error:
            keys = ", ".join(name.rstrip("_") for name in cls.model_fields)
            raise InputError(f"select.{first_problem(error)} It takes {keys}.") from None
        read_conditions(select.tests)
        return select

    @property
    def tests(self) -> Json:
        given = {"where": self.where or None, "any": self.any_, "not": self.not_}
        return {key: each for key, each in given.items() if each is not None}

    def with_values(self, values: Callable[[Find], list[Any]]) -> "Select":
        """Returns the selection with each find in its conditions replaced by the values that it gives."""

        def settled(where: Where) -> Where:
            if not isinstance(where.value, Find):
                return where
            if len(found := values(where.value)) == 1 and where.operator != "in":
                return replace(where, value=found[0])
            if where.operator not in ("eq", "in", "contains"):
                problem = f"`{where.operator}` takes one value, and {where.value} gives {len(found)}."
                raise InputError(f"{problem} Use `not`.")
            return replace(where, operator="in", value=tuple(found))

        conditions = read_conditions(self.tests)
        if (plain := mapped(conditions, settled)) == conditions:
            return self
        tests = {key: each for key, each in Find("", where=plain).written().items() if key != "find"}
        return Select.of(self.model_dump() | tests)

    @property
    def conditions(self) -> tuple[Predicate, ...]:
        def condition(where: Where) -> Condition:
            return Condition(where.field + COUNT * where.counts, where.operator, where.value)

        return mapped(read_conditions(self.tests), condition)

    @property
    def grouping(self) -> str:
        return self.count if isinstance(self.count, str) else ""

    @property
    def named_fields(self) -> list[str]:
        tested = [each.key.removesuffix(COUNT) for each in leaves(self.conditions)]
        return [name for name in (*self.fields, *tested, self.sort.removeprefix("-"), self.grouping) if name]

    @property
    def is_about_rows(self) -> bool:
        return any((self.offset, self.search, self.tests, self.sort, self.count, self.skip, self.take))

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
        return any((self.search, self.tests, self.sort, self.count, self.take == "all"))

    @property
    def limit(self) -> int | None:
        return None if self.take == "all" else self.take

    def after(self, rows: int) -> Json:
        """Returns the selection that goes on after this many rows."""
        following = self.model_dump(exclude_defaults=True, exclude={"keep"}) | {"skip": self.skip + rows}
        return following | {"take": self.limit - rows} if self.limit else following


@dataclass(frozen=True)
class Excerpt:
    """`count` is of all the rows or lines that match, and `offset` is where a text starts in the whole."""

    value: Any
    count: int | None = None
    offset: int = 0


def selected(result: Any, select: Select) -> Excerpt:
    """Raises InputError, with the fields on offer, rather than pass over a part that does not fit."""
    value = _at(result, select.path)
    if not select.is_narrowing:
        part = Excerpt(value)
    elif isinstance(value, dict) and not select.is_about_rows and _are_its_own(select.fields, value):
        _check_fields([value], select.fields)
        part = Excerpt(_picked(value, select.fields))
    else:
        content = _content(value, select)
        part = _from_text(content, select) if isinstance(content, str) else _from_rows(content, select)
    return replace(part, value=in_brief(part.value)) if select.is_abridging else part


def rows_in(result: Any, select: Select) -> Reference | None:
    """Returns the path of the list that a selection is about, if objects alone lead to it."""
    try:
        value = _at(result, select.path)
        content = _content(value, select)
    except InputError:
        return None
    keys = next((payload.keys for payload in payloads_in(value) if payload.content is content), None)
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
    lists = [payload.content for payload in payloads_in(value) if isinstance(payload.content, list)]
    own = sum(bool(values_at(value, field)) for field in fields)
    in_rows = max((sum(bool(values_at(rows[:1], field)) for field in fields) for rows in lists), default=0)
    return not lists or own >= max(in_rows, 1)


def _content(value: Any, select: Select) -> list[Any] | str:
    """Returns the rows or text that a selection is about, where its `path` stops short of them."""
    payloads = payloads_in(value)
    needs_rows = bool(select.named_fields)
    lists = [(".".join(payload.keys), payload.content) for payload in payloads if isinstance(payload.content, list)]
    if lists and not select.offset and (needs_rows or not _is_text(payloads[0].content)):
        return _the_list(lists, select)
    texts = [payload.content for payload in payloads if isinstance(payload.content, str)]
    if texts and not select.offset and (needs_rows or _may_be_json(value, texts[0])):
        with contextlib.suppress(ValueError, RecursionError):  # a file's content, or a tool's JSON in a text
            inner = json.loads(texts[0])
            if isinstance(inner, list) or (needs_rows and isinstance(inner, dict)):
                return _content(inner, select)
    if texts and not needs_rows and (len(texts) == 1 or _is_most_of(value, texts[0])):
        return texts[0]
    raise InputError(f"The result has no {'text' if select.offset else 'rows'}. Its shape is {_offer([value])}")


def _is_text(content: list[Any] | str) -> bool:
    return isinstance(content, str) and ("\n" in content or len(content) > 4 * MATCH_MARGIN)


def _may_be_json(value: Any, text: str) -> bool:
    """Whether the text's lines cannot be meant: it has one, or the MCP SDK wrapped a function's JSON as `result`."""
    return "\n" not in text.strip() or (isinstance(value, dict) and list(value) == ["result"])


def _is_most_of(value: Any, text: str) -> bool:
    """Whether a text stands for the whole value. A record's longest field does not, or it would count as one row."""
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


def _from_rows(rows: list[Any], select: Select) -> Excerpt:
    _check_fields(rows, select.named_fields)
    if wanted := folded(select.search):
        rows = [row for row in rows if _mentions(row, wanted)]
    item = Item(conditions=select.conditions, sort=None if select.count else select.sort)
    try:
        rows = ordered(item, passing(item, Rows.of(rows), "the result"), "the result").values
    except RunError as error:
        raise InputError(str(error)) from None
    if select.grouping:
        groups = (dict.fromkeys(map(as_text, Row(row).scalars(select.grouping) or [None])) for row in rows)
        counts = Counter(value for values in groups for value in values)
        return Excerpt({"count": len(rows), "by": dict(counts.most_common())})
    if select.count:
        return Excerpt({"count": len(rows)})
    page = rows[select.skip :][: select.limit]
    return Excerpt([_picked(row, select.fields) for row in page] if select.fields else page, len(rows))


def _from_text(text: str, select: Select) -> Excerpt:
    lines = text[select.offset :].splitlines(keepends=True)
    if select.search:
        first = len(text[: select.offset + 1].splitlines()) or 1
        matches = _matching_lines(lines, select.search, first, select.offset)
        return _from_rows(matches, Select(count=bool(select.count), skip=select.skip, take=select.take))
    if select.count:
        return Excerpt({"count": len(lines)})
    offset = select.offset + sum(map(len, lines[: select.skip]))
    return Excerpt("".join(lines[select.skip :][: select.limit]), len(lines), offset)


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
        if rows and not any(Row(row).values(field) for row in rows):
            raise InputError(f"There is no field {field[:100]!r}. The fields are {_offer(rows)}")


def _offer(rows: list[Any]) -> str:
    detailed = as_json(shape_of(rows, 2))
    return detailed if detailed == clipped(detailed, _OFFER_TOKENS) else clipped(shape_of(rows, 1), 3 * _OFFER_TOKENS)
