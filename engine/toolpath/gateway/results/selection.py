"""`select`: the part of a result that a model asks for. It shares a find's parser, predicates and sorting."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from toolpath.gateway.results.abridging import in_brief, shape_text
from toolpath.gateway.results.binding import RowType, bound, check_fields, objects_in
from toolpath.gateway.results.payloads import are_envelope_fields, payloads_in, rows_or_text
from toolpath.gateway.text import as_text
from toolpath.query.coercion import listed
from toolpath.query.columns import Row, Rows, present
from toolpath.query.finds import Find, Where, read_conditions
from toolpath.query.paths import resolve
from toolpath.query.predicates import leaves, mapped
from toolpath.query.references import Reference
from toolpath.query.selecting import ordered, passing
from toolpath.running.naming import caption_of, name_of
from toolpath.weights.gateway import LONG_LINE, MATCH_MARGIN
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.documents.saving import first_problem
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import folded

_ROOT = re.compile(r"^(\$(?=[.\[]|$))?\.?")  # as JSONPath and jq write it


class Select(BaseModel):
    """The fields are applied in this order. The rows of a text are its lines."""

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
        read_conditions(select.predicates)
        return select

    @property
    def predicates(self) -> Json:
        given = {"where": self.where or None, "any": self.any_, "not": self.not_}
        return {key: each for key, each in given.items() if each is not None}

    def with_finds_resolved(self, values_of: Callable[[Find], list[Any]]) -> "Select":
        """Returns the selection with each find in its predicates replaced by that find's values."""

        def resolved(where: Where) -> Where:
            if not isinstance(where.value, Find):
                return where
            if len(found := values_of(where.value)) == 1 and where.operator != "in":
                return replace(where, value=found[0])
            if where.operator not in ("eq", "in", "contains"):
                problem = f"`{where.operator}` takes one value, but {where.value} gives {len(found)}."
                raise InputError(f"{problem} Use `not`.")
            return replace(where, operator="in", value=tuple(found))

        conditions = read_conditions(self.predicates)
        if (plain := mapped(conditions, resolved)) == conditions:
            return self
        written = {key: each for key, each in Find("", where=plain).written().items() if key != "find"}
        if read_conditions(written) != plain:  # an object can hold only one `in` for a field
            raise InputError("A find with several results must be the only `in` condition on its field.")
        return Select.of(self.model_dump() | written)

    @property
    def group_by(self) -> str:
        return self.count if isinstance(self.count, str) else ""

    @property
    def named_fields(self) -> list[str]:
        tested = [each.field for each in leaves(read_conditions(self.predicates))]
        return [name for name in (*self.fields, *tested, self.sort.removeprefix("-"), self.group_by) if name]

    @property
    def selects_rows(self) -> bool:
        return self.needs_every_row or any((self.offset, self.skip, self.take))

    @property
    def is_narrowing(self) -> bool:
        return self.selects_rows or bool(self.fields)

    @property
    def is_abridging(self) -> bool:
        """Whether `brief` applies. Named fields and counts are never shortened."""
        return self.brief and not self.fields and not self.count

    @property
    def needs_every_row(self) -> bool:
        """Whether one page of a longer list would give a wrong answer that looks right."""
        return any((self.search, self.predicates, self.sort, self.count, self.take == "all"))

    @property
    def limit(self) -> int | None:
        return None if self.take == "all" else self.take

    def after(self, rows: int) -> Json:
        """Returns the selection that continues after this many rows."""
        following = self.model_dump(exclude_defaults=True, exclude={"keep"}) | {"skip": self.skip + rows}
        return following | {"take": self.limit - rows} if self.limit else following


@dataclass(frozen=True)
class Excerpt:
    value: Any
    count: int | None = None  # of all the rows or lines that match
    offset: int = 0  # where a text starts in the whole text
    is_typed: bool = False  # it holds rows of the result's row type


def selected(result: Any, select: Select, row_type: RowType | None = None) -> Excerpt:
    """Returns the selected part. No key is ignored: one that does not fit raises InputError, with the real fields."""
    value = value_at(result, select.path)
    if not select.is_narrowing:
        part = Excerpt(value)
    elif isinstance(value, dict) and not select.selects_rows and are_envelope_fields(select.fields, value):
        check_fields([value], select.fields)
        part = Excerpt(_picked(value, select.fields))
    elif isinstance(content := rows_or_text(value, select.named_fields, wants_text=bool(select.offset)), str):
        part = _from_text(content, select)
    else:
        is_of_type = row_type and (content is result or rows_path(result, select) == row_type.returns.at[:-2])
        part = _from_rows(content, select, row_type if is_of_type else None)
    return replace(part, value=in_brief(part.value)) if select.is_abridging else part


def rows_path(result: Any, select: Select) -> str | None:
    """Returns the dotted path of the list that a selection applies to, or None unless it is nested only in objects."""
    try:
        value = value_at(result, select.path)
        content = rows_or_text(value, select.named_fields, wants_text=bool(select.offset))
    except InputError:
        return None
    keys = next((payload.keys for payload in payloads_in(value) if payload.content is content), None)
    if keys is None or isinstance(content, str):
        return None
    path = ".".join(filter(None, (select.path, *keys)))
    return None if "[" in path else path


def value_at(result: Any, path: str) -> Any:
    try:
        return resolve(Reference("result", path if path[:1] in ("", "[") else f".{path}"), result)
    except RunError as error:
        raise InputError(f"{error} Its shape is {shape_text([result])}") from None


def _from_rows(rows: list[Any], select: Select, row_type: RowType | None) -> Excerpt:
    check_fields(rows, [*select.fields, *filter(None, [select.group_by])])
    item = bound(Find("", where=read_conditions(select.predicates), sort=select.sort), rows, row_type)
    if wanted := folded(select.search):
        rows = [row for row in rows if _contains_text(row, wanted)]
    try:
        matches = passing(item, Rows.of(rows), "the result")
        rows = (matches if select.count else ordered(item, matches, "the result")).values
    except RunError as error:
        raise InputError(str(error)) from None
    if select.group_by:
        counts = Counter(group for row in rows for group in _groups(Row(row).values(select.group_by)))
        return Excerpt({"count": len(rows), "by": dict(counts.most_common())})
    if select.count:
        return Excerpt({"count": len(rows)})
    page = rows[select.skip :][: select.limit]
    page = [_picked(row, select.fields) for row in page] if select.fields else page
    return Excerpt(page, len(rows), is_typed=row_type is not None)


def _groups(values: list[Any]) -> Iterable[str]:
    """Returns each group that a row counts in, once. A nested record counts by its name and id."""
    records = [each for each in objects_in(values) if name_of(each) or "id" in each]
    return dict.fromkeys(map(as_text, [*map(caption_of, records)] or present(values) or [None]))


def _from_text(text: str, select: Select) -> Excerpt:
    lines = text[select.offset :].splitlines(keepends=True)
    if select.search:
        first = len(text[: select.offset + 1].splitlines()) or 1
        matches = _matching_lines(lines, select.search, first, select.offset)
        return _from_rows(matches, Select(count=bool(select.count), skip=select.skip, take=select.take), None)
    if select.count:
        return Excerpt({"count": len(lines)})
    offset = select.offset + sum(map(len, lines[: select.skip]))
    return Excerpt("".join(lines[select.skip :][: select.limit]), len(lines), offset)


def _matching_lines(lines: list[str], wanted: str, first: int, offset: int) -> list[Json]:
    """Returns the lines that match. A long line gives only the text around each match, with its `offset`."""
    pattern = re.compile(re.escape(wanted), re.IGNORECASE)
    found: list[Json] = []
    for number, line in enumerate(lines, first):
        if len(line) <= LONG_LINE:
            found += [{"line": number, "text": line.rstrip("\r\n")}] if pattern.search(line) else []
        else:
            shown_to = 0
            for match in pattern.finditer(line):
                if match.end() > shown_to:
                    start, shown_to = max(0, match.start() - MATCH_MARGIN), match.end() + MATCH_MARGIN
                    found.append({"line": number, "offset": offset + start, "text": line[start:shown_to]})
        offset += len(line)
    return found


def _contains_text(value: Any, wanted: str) -> bool:
    if isinstance(value, dict | list):
        return any(_contains_text(member, wanted) for member in (value.values() if isinstance(value, dict) else value))
    return value is not None and wanted in folded(value)


def _picked(row: Any, fields: list[str]) -> Json:
    return {field: _member(row, field) for field in fields}


def _member(value: Any, path: str) -> Any:
    """Returns the value at a path. A path through a list gives a list."""
    if isinstance(value, list):
        return [_member(item, path) for item in value]
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    head = next((key for key in value if path.startswith(f"{key}.")), None)
    return None if head is None else _member(value[head], path[len(head) + 1 :])
