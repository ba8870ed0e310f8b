"""YAML by the rules of version 1.2, where `no`, `on` and `10:30` are strings.

PyYAML's C parser gives the events. Its own loader follows 1.1, and neither bounds depth nor counts aliases.
"""

import re
from typing import Any

import yaml

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.limits import MAX_DEPTH, MAX_VALUES, check_extent, too_deep
from toolpath_ingest.documents.values import mapping_of

_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_OTHER_BASE = re.compile(r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]{1,100}(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?")
_UNPRINTABLE = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CHARACTERS_PER_VALUE = 64
_HINTS = {
    r"^ *\t": "Indent with spaces, and not with tabs.",
    r"^ *\xa0|:\xa0": "Replace the no-break space there with a plain one.",
}


def parse_yaml(text: str, where: str) -> Any:
    """Returns the value of the text's one document."""
    try:
        documents = [each for each in _documents(_UNPRINTABLE.sub(" ", text), where) if each is not None]
    except yaml.MarkedYAMLError as error:
        if "depth" in str(error.problem):  # the parser's own limit, which it can reach first
            raise too_deep(where) from None
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SourceError(f"{where} is not valid YAML: {error.problem} at line {line}.{_hint(text, line)}") from None
    except yaml.YAMLError as error:
        raise SourceError(f"{where} is not valid YAML: {error}") from None
    if len(documents) != 1:
        raise SourceError(f"{where} holds several YAML documents." if documents else f"{where} is empty.")
    return documents[0]


def _hint(text: str, line: int) -> str:
    """Returns a hint on what broke the YAML at this line, if there is one. The parser's message seldom helps."""
    lines = text.rstrip().split("\n")
    near = "\n".join(lines[max(0, line - 2) : line])
    found = (f" {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, near, re.MULTILINE))
    return next(found, " It may be truncated." if line >= len(lines) else "")


def _documents(text: str, where: str) -> list[Any]:
    items: list[Any] = []  # of the innermost open collection; a mapping's keys and values alternate
    is_mapping, has_aliases, size = False, False, 0
    outer: list[tuple[list[Any], bool, str | None, int]] = []
    anchors: dict[str | None, tuple[Any, int]] = {}  # each with its size
    event: Any
    for event in iter(LOADER(text).get_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            is_text = (is_mapping and not len(items) % 2) or event.style or (event.tag or "").endswith("str")
            items.append(event.value if is_text else _scalar(event.value))
            size += (weight := 1 + len(event.value) // _CHARACTERS_PER_VALUE)
            anchors[event.anchor] = items[-1], weight
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(outer) >= MAX_DEPTH:
                raise too_deep(where)
            outer.append((items, is_mapping, event.anchor, size))
            items, is_mapping, size = [], kind is yaml.MappingStartEvent, size + 1
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = _mapping(items) if is_mapping else items
            items, is_mapping, anchor, size_before = outer.pop()
            items.append(value)
            anchors[anchor] = value, size - size_before
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise SourceError(f"{where} uses the YAML alias *{event.anchor} before or inside its anchor.")
            value, weight = anchors[event.anchor]
            items.append(value)
            has_aliases, size = True, size + weight
        if size > MAX_VALUES:
            raise LimitError(f"{where} is past the limit of {MAX_VALUES:,} values, with aliases expanded.")
    for document in items if has_aliases else ():  # an alias can nest a value deeper than its text
        check_extent(document, where)
    return items


def _mapping(items: list[Any]) -> dict[str, Any]:
    """Returns the mapping of alternating keys and values. Its own keys win over those that `<<` merges in."""
    mapping: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if key == "<<" and isinstance(value, dict | list):
            for merged in value if isinstance(value, list) else [value]:
                mapping |= {name: each for name, each in mapping_of(merged).items() if name not in mapping}
        else:
            mapping[str(key)] = value
    return mapping


def _scalar(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text[0] not in "0123456789+-.":
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    if _OTHER_BASE.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else text
