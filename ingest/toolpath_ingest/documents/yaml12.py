"""YAML by the rules of version 1.2, where `no`, `on` and `10:30` are strings.

PyYAML's C parser gives the events. Its own loader follows 1.1, and neither bounds depth nor counts aliases.
"""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.limits import MAX_DEPTH, MAX_VALUES, too_deep

_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_OTHER_BASE = re.compile(r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]{1,100}(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?")
_UNPRINTABLE = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_CHARACTERS_PER_VALUE = 64
_CAUSES = {
    r"^ *\t": "Indent with spaces, and not with tabs.",
    r"^ *\xa0|:\xa0": "Replace the no-break space there with a plain one.",
    r"^```": "Remove the Markdown code fence.",
}


@dataclass
class _Open:
    """A mapping or sequence that is being filled."""

    value: Any
    anchor: str | None
    size_before: int
    key: str | None = None

    def add(self, value: Any) -> None:
        if isinstance(self.value, list):
            self.value.append(value)
        elif self.key is None:
            self.key = str(value)
        else:
            if self.key == "<<" and isinstance(value, dict | list):
                for merged in value if isinstance(value, list) else [value]:
                    if isinstance(merged, dict):
                        self.value.update({k: v for k, v in merged.items() if k not in self.value})
            else:
                self.value[self.key] = value
            self.key = None


def parse_yaml(text: str, where: str) -> Any:
    try:
        documents = [document for document in _build(_UNPRINTABLE.sub(" ", text), where) if document is not None]
    except yaml.MarkedYAMLError as error:
        if "depth" in str(error.problem):  # the parser's own limit, which it can reach first
            raise too_deep(where) from None
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SourceError(f"{where} is not valid YAML: {error.problem} at line {line}.{_cause(text, line)}") from None
    except yaml.YAMLError as error:
        raise SourceError(f"{where} is not valid YAML: {error}") from None
    if len(documents) != 1:
        raise SourceError(f"{where} holds several YAML documents." if documents else f"{where} is empty.")
    return documents[0]


def _cause(text: str, line: int) -> str:
    """A sentence on what probably broke the YAML at this line, or nothing. The parser's own message seldom says."""
    lines = text.rstrip().split("\n")
    near = "\n".join(lines[max(0, line - 2) : line])
    found = (f" {cause}" for pattern, cause in _CAUSES.items() if re.search(pattern, near, re.MULTILINE))
    return next(found, " It may be truncated." if line >= len(lines) else "")


def _build(text: str, where: str) -> list[Any]:
    stack = [_Open([], None, 0)]
    anchors: dict[str | None, tuple[Any, int]] = {}
    size = 0
    for event in yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        top = stack[-1]
        if isinstance(event, yaml.ScalarEvent):
            is_key = top.key is None and isinstance(top.value, dict)
            is_text = is_key or event.style or (event.tag or "").endswith("str")
            value = event.value if is_text else _scalar(event.value)
            weight = 1 + len(event.value) // _CHARACTERS_PER_VALUE
            anchors[event.anchor] = value, weight
            size += weight
            top.add(value)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > MAX_DEPTH:
                raise too_deep(where)
            stack.append(_Open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchors[top.anchor] = top.value, size - top.size_before
            stack.pop()
            stack[-1].add(top.value)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise SourceError(f"{where} uses the YAML alias *{event.anchor} before or inside its anchor.")
            value, weight = anchors[event.anchor]
            size += weight
            top.add(value)
        if size > MAX_VALUES:
            raise LimitError(f"{where} is past the limit of {MAX_VALUES:,} values, with aliases expanded.")
    return list(stack[0].value)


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
