"""A map in the file's format: as plain data, or as YAML with evidence and doubts in comments."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from toolpath_ingest.graph.maps.facts import SECTIONS, Flat, flatten, key_of, nested, with_tool_names
from toolpath_ingest.graph.maps.merging import guessed_facts
from toolpath_ingest.graph.maps.parameters import ToolsByName, as_in_file, titles_of
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import DoubtedFact, FactPath

_PLAIN = re.compile(r"[A-Za-z_$/][\w./$-]*( [\w./-]+)*", re.ASCII)
_PLAIN_KEY = re.compile(r"[A-Za-z_$/][\w./$\[\]{}-]*( [\w./{}-]+)*", re.ASCII)  # outside of braces
_RESERVED = frozenset("y n yes no on off true false null".split())
_USUALLY_ONE = ("is", "key", "within", "belongs_to")


def document_of(facts: Flat) -> Json:
    def short(path: FactPath, value: Any) -> Any:
        is_one = key_of(path) in _USUALLY_ONE and isinstance(value, list) and len(value) == 1
        return value[0] if is_one and isinstance(value[0], str) else value

    return nested({path: short(path, value) for path, value in facts.items()})


class DoubtWriter:
    """Writes the YAML that would confirm a doubt of one source."""

    def __init__(self, source: str, tools: ToolsByName, titles: dict[str, str] | None = None) -> None:
        self._source = source
        self._tools = tools
        self._titles = titles or titles_of(tools)

    def yaml(self, doubt: DoubtedFact) -> str:
        facts = with_tool_names(as_in_file(guessed_facts(doubt), self._tools), self._titles)
        return "\n".join(yaml_lines(self._source, document_of(facts)))


def yaml_lines(source: str, document: Json, notes: Mapping[FactPath, str] | None = None) -> Iterator[str]:
    """`notes` are comments for the facts at their paths."""
    yield f"{_key(source)}:" + " {}" * (not document)
    yield from _block(document, (), notes or {}, "  ")


def comment(text: str, indent: str = "") -> Iterator[str]:
    return (f"{indent}# {_escaped(line)}".rstrip() for line in text.split("\n"))


def _block(node: Json, path: FactPath, notes: Mapping[FactPath, str], indent: str) -> Iterator[str]:
    for key, value in node.items():
        if key not in SECTIONS:
            facts = flatten({key: value}, path)
            yield f"{indent}{key}: {flow(value)}{_note(facts, notes)}"
            continue
        yield f"{indent}{key}:"
        for name, member in value.items():
            at = (*path, key, name)
            if key in ("fields", "parameters") or not member:
                yield f"{indent}  {_key(name)}: {flow(member)}{_note(flatten(member, at) or {at: {}}, notes)}"
            else:
                yield f"{indent}  {_key(name)}:{_note({at: {}}, notes)}"
                yield from _block(member, at, notes, indent + "    ")


def _note(facts: Flat, notes: Mapping[FactPath, str]) -> str:
    keys: dict[str, list[str]] = {}
    for path in facts.keys() & notes.keys():
        keys.setdefault(notes[path], []).append(path[-1])
    parts = [note if len(keys) == 1 else f"{', '.join(sorted(names))}: {note}" for note, names in sorted(keys.items())]
    return f"  # {_escaped('; '.join(parts))}" if parts else ""


def flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _RESERVED:
        return value
    return _escaped(json.dumps(value, ensure_ascii=False))


def _key(name: str) -> str:
    return name if _PLAIN_KEY.fullmatch(name) and name.lower() not in _RESERVED else flow(name)


def _escaped(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)
