"""A service's house style: how it spells names, times and rows."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from random import Random
from typing import Any

from benchmarks.judge.model import PREVIEW, Field, Row, put


def plural(noun: str) -> str:
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("x", "s", "ch")) else f"{noun}s"


def iso(seconds: float, hours: int = 0) -> str:
    return datetime.fromtimestamp(seconds, timezone(timedelta(hours=hours))).isoformat().replace("+00:00", "Z")


def seconds_of(text: str) -> float:
    time = datetime.fromisoformat(text)
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def cased(words: str, casing: str) -> str:
    first, *rest = parts = words.split()
    if casing in ("snake", "kebab"):
        return ("_" if casing == "snake" else "-").join(parts)
    return "".join([first.title() if casing == "pascal" else first, *map(str.title, rest)])


@dataclass(frozen=True)
class Style:
    casing: str
    prefix: str
    plural_paths: bool
    operation_ids: str
    prose: bool
    components: bool
    schemas: bool
    envelope: str
    wrapper: str
    times: str
    key_name: str
    reference: str  # the last word of a foreign key

    @classmethod
    def draw(cls, rng: Random, vague: bool) -> "Style":
        prose, schemas = rng.random() < 0.6, rng.random() < 0.6
        return cls(
            casing=rng.choice(["snake", "snake", "camel", "camel", "pascal"]),
            prefix=rng.choice(["", "/v1", "/api/v2", "/rest"]),
            plural_paths=rng.random() < 0.85,
            operation_ids=rng.choice(["camel", "snake", "dotted", "none"]),
            prose=prose and not vague,
            components=rng.random() < 0.65,
            schemas=schemas or not vague,
            envelope=rng.choice(["", "", "data", "items", "results", "value", "{plural}", "result.records"]),
            wrapper=rng.choice(["", "", "", "data", "{noun}"]),
            times=rng.choice(["utc", "utc", "offsets", "s", "ms"]),
            key_name=rng.choice(["id", "id", "id", "{noun} id", "uid"]),
            reference=rng.choice(["id", "id", "id", "ref", "object"]),
        )

    def spell(self, words: str) -> str:
        """A name, or a dotted path of names, in this casing."""
        return ".".join(cased(part, self.casing) for part in words.split(".") if part)

    def segment(self, noun: str) -> str:
        return cased(plural(noun) if self.plural_paths else noun, "kebab")

    def wire(self, field: Field, value: Any) -> Any:
        """A value as the API writes it."""
        if field.type != "time" or value is None:
            return value
        if self.times in ("s", "ms"):
            return value * (1000 if self.times == "ms" else 1)
        return iso(value, (-8, 0, 9)[value // 60 % 3] if self.times == "offsets" else 0)

    def parse(self, field: Field, value: Any) -> Any:
        """The value that a request means. Raises ValueError where the API would not understand it."""
        if field.type == "time":
            return (
                float(value) / (1000 if self.times == "ms" else 1) if self.times in ("s", "ms") else seconds_of(value)
            )
        if field.type == "boolean":
            return bool(["false", "true"].index(str(value).lower()))
        if field.values and value not in field.values:
            raise ValueError(f"{value!r} is not one of {', '.join(field.values)}")
        return float(value) if field.type in ("integer", "number") else str(value)

    def render(self, row: Row, whole: bool = False) -> dict:
        """A row as a list shows it, or as its single read does."""
        shown: dict = {}
        for field in row.entity.fields.values():
            value = row.values[field.role]
            if field.embedded:
                shown[field.label] = None if value is None else self.brief(field.target.row_with(value))
            elif field.listed or whole:
                put(shown, field.path, self.wire(field, value))
        if "last action" in row.values:
            shown[self.spell("last action")] = row.values["last action"]
        if row.entity.preview:
            path, child = row.entity.preview
            shown[path] = [self.brief(each) for each in child.rows if each.parent is row][:PREVIEW]
        return shown

    def brief(self, row: Row) -> dict:
        return {row.entity.fields[role].path: row.values[role] for role in ("key", "name")}
