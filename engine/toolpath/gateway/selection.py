"""What a model may ask of a result."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator

from toolpath.query.coercion import listed
from toolpath.query.columns import COUNT
from toolpath.query.finds import Find, Where, read_conditions
from toolpath.query.predicates import Condition, Predicate, leaves, mapped
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.saving import first_problem
from toolpath_ingest.model import Json


class Select(BaseModel):
    """Applied in the order of these fields. The rows of a text are its lines."""

    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)

    path: str = ""
    offset: int = Field(default=0, ge=0)
    search: str = ""
    where: Json = {}
    any_: list[Json] | None = Field(default=None, validation_alias="any", serialization_alias="any")
    not_: Json | None = Field(default=None, validation_alias="not", serialization_alias="not")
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
        return listed(fields)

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
            keys = ", ".join(name.rstrip("_") for name in cls.model_fields)
            raise InputError(f"select.{first_problem(error)} It takes {keys}.") from None
        read_conditions(select.tests)
        return select

    @property
    def tests(self) -> Json:
        return self.model_dump(include={"where", "any_", "not_"}, exclude_defaults=True)

    def with_values(self, values: Callable[[Find], list[Any]]) -> "Select":
        """The selection with each find in its conditions replaced by the values that it gives."""

        def settled(where: Where) -> Where:
            if not isinstance(where.value, Find):
                return where
            if len(found := values(where.value)) == 1 and where.operator != "in":
                return replace(where, value=found[0])
            if where.operator not in ("eq", "in", "contains"):
                raise InputError(
                    f"`{where.operator}` takes one value, and {where.value} gives {len(found)}. Use `not`."
                )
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
    def named_fields(self) -> list[str]:
        grouping = self.count if isinstance(self.count, str) else ""
        tested = [each.key.removesuffix(COUNT) for each in leaves(self.conditions)]
        return [name for name in (*self.fields, *tested, self.sort.removeprefix("-"), grouping) if name]

    @property
    def is_about_rows(self) -> bool:
        return any((self.offset, self.search, self.tests, self.sort, self.count, self.skip, self.take))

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
        return any((self.search, self.tests, self.sort, self.count, self.take == "all"))

    @property
    def limit(self) -> int | None:
        return None if self.take == "all" else self.take

    def after(self, rows: int) -> Json:
        """The selection that goes on after this many rows."""
        following = self.model_dump(exclude_defaults=True, exclude={"keep"}) | {"skip": self.skip + rows}
        return following | {"take": self.limit - rows} if self.limit else following
