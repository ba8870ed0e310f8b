"""Reads a map file, and names the line of each fault in it."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from toolpath_cypher.errors import InputError, SourceError
from toolpath_ingest.documents.lines import line_of, nodes_of, repeated_keys
from toolpath_ingest.documents.parsing import as_json, decode, parse, read_file
from toolpath_ingest.graph.maps.facts import GROUPS, SECTIONS, Flat, flat_of
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import FactPath, SourceMap
from toolpath_ingest.text.names import did_you_mean

_MAX_FAULTS = 20


class MapFile:
    """`sources` has each source's facts, with tools named as the file names them."""

    def __init__(self, given: "str | os.PathLike[str] | Mapping[str, Any]") -> None:
        self.sources: dict[str, Flat] = {}
        self.faults: list[tuple[int | None, str]] = []
        self.messages: dict[FactPath, str] = {}  # the faults by path, shared with its copies
        self._root: yaml.Node | None = None
        if isinstance(given, Mapping):
            self._name, document = "The map", as_json(dict(given), "The map")
        elif isinstance(given, str | os.PathLike):
            self._name, data = os.fspath(given), read_file(Path(given))
            document = parse(data, self._name)
            self._root = nodes_of(decode(data, self._name))
            self.faults += repeated_keys(self._root)
        else:
            raise InputError(f"A map is a file's path or a mapping, not {type(given).__name__}.")
        if not isinstance(document, dict):
            raise SourceError(f"{self._name} is not a map, which has the facts of each source under its name.")
        for source, facts in document.items():
            if source != "$schema":
                self._read(source, facts)

    def fresh(self) -> "MapFile":
        """Returns a copy for one attempt to apply it, since a transaction may be retried."""
        other = copy.copy(self)
        other.faults = list(self.faults)
        return other

    def fault(self, path: FactPath, message: str) -> None:
        """Records a fault at a path, which starts with the source's name."""
        self.messages[path] = message
        line = line_of(self._root, path)
        entry = line, message if line else f"{' > '.join(path)}: {message}"
        beside = [known for at, known in self.faults if at == line]
        if not any(message == known or (not line and known.endswith(message)) for known in beside):
            self.faults.append(entry)

    def check(self) -> None:
        if self.faults:
            faults = sorted(self.faults, key=lambda each: each[0] or 0)
            lines = [f"line {line}: {message}" if line else message for line, message in faults[:_MAX_FAULTS]]
            lines += [f"and {len(faults) - _MAX_FAULTS} more."] * (len(faults) > _MAX_FAULTS)
            raise SourceError("\n  ".join([f"{self._name} was not applied:", *lines]))

    def _read(self, source: str, facts: Any) -> None:
        try:
            self.sources[source] = flat_of(SourceMap.model_validate(_with_empty_sections(facts)))
        except ValidationError as error:
            for problem in error.errors():
                path = tuple(map(str, problem["loc"]))
                if problem["type"] == "extra_forbidden":
                    message = f"{path[-1][:200]!r} is not a key here.{did_you_mean(path[-1], _keys_beside(path))}"
                elif problem["type"] in ("model_type", "dict_type"):
                    message = f"{(source, *path)[-1]!r} should be a mapping."
                else:
                    key = next(each for each in reversed((source, *path)) if not each.isdigit())
                    message = f"{key[:200]}: {problem['msg'].removeprefix('Value error, ')}."
                self.fault((source, *path), message)


def map_schema() -> Json:
    """Returns the JSON Schema of a map file."""
    source = SourceMap.model_json_schema(by_alias=True)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Toolpath map",
        "description": "The facts of each source, under its name.",
        "type": "object",
        "properties": {"$schema": {"type": "string"}},
        "additionalProperties": {"$ref": "#/$defs/SourceMap"},
        "$defs": {**source.pop("$defs"), "SourceMap": source},
    }


def _keys_beside(path: FactPath) -> list[str]:
    """Returns the keys that are valid in place of the last one of this path."""
    schema = map_schema()
    node = schema["additionalProperties"]
    for key in path:
        while "$ref" in node or "anyOf" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node["anyOf"][0]
        keys = node.get("properties", {})
        node = keys.get(key) or node.get("items") or node.get("additionalProperties") or {}
    return list(keys)


def _with_empty_sections(facts: Any) -> Any:
    """Returns the facts without the headings that have nothing under them, as when lines are commented out."""
    if not isinstance(facts, dict):
        return {} if facts is None else facts
    return {
        key: {name: _with_empty_sections(each) for name, each in value.items()}
        if key in SECTIONS and isinstance(value, dict)
        else value
        for key, value in facts.items()
        if value is not None or key not in (*SECTIONS, *GROUPS)
    }
