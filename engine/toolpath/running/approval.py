"""Decides whether a write is approved, and words the question that asks a person for approval."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from toolpath.query.call import Call
from toolpath.query.columns import flattened, split_key
from toolpath.running.naming import captioned
from toolpath_cypher.errors import ReturnableError
from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.secrets import MASK, is_sensitive
from toolpath_ingest.text.words import words

Approval = bool | Callable[[Call], bool]

_ANSWERS = dict.fromkeys(("yes", "y", "true", "approve"), True) | dict.fromkeys(("no", "n", "false", "reject"), False)
_ENVELOPES = ("input", "body", "data")


@dataclass(frozen=True)
class AffectedRow:
    """A row that a lookup read. Its `key` went into `argument` of the call with the index `call`."""

    entity: str
    key: Any
    name: str | None = None
    row: Json = field(default_factory=dict)
    scope: str = ""  # the keys of the parents within which its own is unique
    is_parent: bool = False  # it only leads to what is written
    has_own_key: bool = False  # `key` is this row's key, and not another of its fields
    call: int = 0
    argument: str = ""

    def __str__(self) -> str:
        own = f"{self.entity} {captioned(self.name, self.key)}".strip()
        return f"{own} of {self.scope}" if self.scope else own


@dataclass(frozen=True)
class Write:
    """One step that may write: its tool, the arguments of each of its calls, and the rows that they affect."""

    tool: ToolSchema
    calls: Sequence[Json]
    touched: Sequence[AffectedRow] = ()


def may_write(tool: ToolSchema) -> bool:
    """Returns whether a tool needs approval. One of unknown effect does."""
    return tool.effect != "read"


def decision(tool: ToolSchema, calls: Sequence[Call], approve: Approval) -> bool | None:
    """Returns whether these calls of one tool may be made, or None if a person has to decide."""
    if not may_write(tool) or approve is True:
        return True
    return all(map(approve, calls)) if callable(approve) else None


def refuse_writes(tools: Iterable[ToolSchema]) -> None:
    """Raises an error if any tool may write. It serves an interface where writes are off."""
    for tool in tools:
        if may_write(tool):
            raise ReturnableError("WritesOff", f"{tool.name} may change data, and writes are not allowed here.")


def yes_or_no(answer: Any) -> bool | None:
    """Returns an answer as a boolean, or None if it is unclear and must be asked again."""
    if isinstance(answer, str):
        return _ANSWERS.get(answer.strip().lower())
    return answer if isinstance(answer, bool) else None


def approval_request(write: Write) -> str:
    """Returns the question for a person. Nothing is cut, secrets are masked, and outside text is quoted."""
    tool = write.tool
    calls = [list(_lines(write, number)) for number in range(len(write.calls))]
    verb = "writes" if tool.effect == "write" else "may write"
    head = f"{_plain(tool.name)} {verb} to {_plain(tool.source)}"
    if tool.operation != tool.name:
        is_route = re.fullmatch(r"[A-Z]+ /[!-~]*", tool.operation)
        head += f" ({tool.operation if is_route else _plain(tool.operation)})"
    shared = [line for line in calls[0] if all(line in lines for lines in calls)] if calls else []
    own = ["; ".join(line for line in lines if line not in shared) for lines in calls]
    head += f", in {len(calls)} calls" * (len(calls) > 1)
    lines = [*shared, *(f"{number}. {text}" for number, text in enumerate(own, 1) if text)]
    return "\n".join([head + (":" if lines else ", with no arguments."), *(f"  {line}" for line in lines), "Run it?"])


def with_subject(write: Write) -> list[AffectedRow]:
    """Returns the rows that a write affects. A target given by its key comes first, or a transfer would omit it."""
    tool, found = write.tool, [each for each in write.touched if not each.is_parent]
    path = tool.metadata.openapi.path if tool.metadata.openapi else ""
    inputs = [each for each in tool.metadata.api_contract.consumes if each.location == "path"]
    last = max(inputs, key=lambda each: path.find(f"{{{each.wire_name}}}"), default=None)
    facts = tool.metadata.facts.parameters.get(last.name) if last else None
    if not (found and last and facts and facts.is_) or any(each.argument == last.name for each in found):
        return found
    entity, _ = split_key(facts.is_[0])
    keys = [keys_in(tool, each).get(last.name) for each in write.calls]
    return [*(AffectedRow(entity, key, call=at, argument=last.name) for at, key in enumerate(keys)), *found]


def keys_in(tool: ToolSchema, arguments: Json) -> Json:
    """Returns the arguments that identify the rows of a call, with secrets masked."""
    inputs = tool.metadata.api_contract.consumes
    keys = {each.name for each in inputs if each.location == "path" or each.is_key}
    leaves = flattened(_masked(arguments, tool.parameters))
    return {".".join(path): value for path, value in leaves if path[0] in keys or _is_id(path[-1])}


def _lines(write: Write, call: int) -> Iterator[str]:
    tool, things = write.tool, [each for each in write.touched if each.call == call]
    subject, keys = _updated(tool, things), keys_in(tool, write.calls[call])
    for path, value in flattened(_masked(write.calls[call], tool.parameters)):
        named = [each for each in things if each.argument == path[0] and _holds(value, each.key)]
        notes = [*dict.fromkeys(_caption(each, value) for each in named if each.name)]
        if subject and subject not in named and value != MASK:
            is_key = ".".join(path) in keys  # one that stays the same only says which row is meant
            notes += [f"was {quoted(old)}" for old in _old_value(subject, path) if not (is_key and old == value)]
        yield f"{'.'.join(map(_plain, path))}: {quoted(value)}" + (f" ({', '.join(notes)})" if notes else "")


def _updated(tool: ToolSchema, things: list[AffectedRow]) -> AffectedRow | None:
    """Returns the row that an update changes, as opposed to its parent or its new owner, or None."""
    http, about = tool.metadata.openapi, tool.metadata.ai_metadata
    if about.action != "update" and not (http and http.method.upper() == "PATCH"):
        return None
    if http and (last := re.search(r"\{([^{}]+)\}/?$", http.path)):
        own = {each.name for each in tool.metadata.api_contract.consumes if each.wire_name == last[1]}
        things = [each for each in things if each.argument in own]
    else:
        things = [each for each in things if each.entity and each.entity == about.resource]
    return things[0] if len(things) == 1 else None


def _old_value(thing: AffectedRow, path: tuple[str, ...]) -> list[Any]:
    """Returns the field's value before the write in a list, which is empty if the lookup did not read it."""
    row = dict(flattened(_masked(thing.row, {})))
    paths = [path, path[1:]] if path[0] in (*_ENVELOPES, thing.entity) else [path]
    return [row[each] for each in paths if each in row][:1]


def _caption(thing: AffectedRow, value: Any) -> str:
    parts = [_plain(thing.entity) if thing.entity else "", "" if thing.key == value else quoted(thing.key)]
    return " ".join(filter(None, [*parts, quoted(thing.name)]))


def _holds(value: Any, key: Any) -> bool:
    if isinstance(value, dict | list):
        return value == key or any(_holds(each, key) for each in (value.values() if isinstance(value, dict) else value))
    return str(key) in value if isinstance(value, str) else bool(value == key)


def _masked(value: Any, schema: Json, is_secret: bool = False) -> Any:
    """Returns a value with secrets masked, by name or schema. In `{name: API_KEY, value: ...}`, `name` decides."""
    is_secret = is_secret or schema.get("format") == "password"
    if isinstance(value, list):
        return [_masked(each, mapping_of(schema.get("items")), is_secret) for each in value]
    if not isinstance(value, dict):
        return MASK if is_secret and not isinstance(value, bool | None) and value != "" else value
    names = {"value": str(value.get("name") or value.get("key") or "")}
    properties = mapping_of(schema.get("properties"))
    return {
        key: _masked(each, mapping_of(properties.get(key)), is_secret or is_sensitive(names.get(key, str(key))))
        for key, each in value.items()
    }


def _is_id(name: str) -> bool:
    return any(word in ("id", "ids", "uuid") for word in words(name)[-1:])


def quoted(value: Any) -> str:
    """Returns JSON on one line, with invisible and direction-changing characters escaped."""
    text = json.dumps(value, default=str, ensure_ascii=False)
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


def _plain(name: str) -> str:
    return name if re.fullmatch(r"[\w.\[\]-]+", name, re.ASCII) else quoted(name)
