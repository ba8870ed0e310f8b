"""Reads `label = Tool(key=value)`, with JSON or Python literals. Nothing is ever evaluated."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from typing import Any

from toolpath.calls.call import Call
from toolpath_cypher.errors import InputError

MAX_NESTING = 64

_HEAD = re.compile(r"\s*(?:(\w+)\s*=)?([^()=\n]{1,1000})\(")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""", re.DOTALL)
_NUMBER = re.compile(r"-?\d{1,4000}(\.\d+)?([eE][-+]?\d+)?")
_KEY = re.compile(r"[^\s=,()\"']+")
_REFERENCE = re.compile(r"\$[^$\n]+\$")
_SPACE = re.compile(r"\s*")
_CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}


def parse_calls(text: str) -> list[Call]:
    reader, calls = _Reader(text), list[Call]()
    while not reader.at_end():
        calls += filter(None, [reader.call()])
        reader.accept(";")
    return calls


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def at_end(self) -> bool:
        self._match(_SPACE)
        return self._at == len(self._text)

    def accept(self, mark: str) -> bool:
        found = not self.at_end() and self._text.startswith(mark, self._at)
        self._at += len(mark) * found
        return found

    def call(self) -> Call | None:
        """None for `ask(x)` and `confirm(x)`, which a printed repair has beside its calls."""
        if self._match(re.compile(r"(ask|confirm)\(\w+\)")):
            return None
        head = self._match(_HEAD)
        if head is None or not head[2].strip():
            raise self._error("a call such as Tool(key=value)")
        return Call(name=head[2].strip(), arguments=dict(self._members(")", self._argument)), label=head[1])

    def _argument(self) -> tuple[str, Any]:
        key = self._string()
        if key is None and (word := self._match(_KEY)):
            key = word[0]
        if key is None or not self.accept("="):
            raise self._error("key=value")
        return key, self._value(0)

    def _value(self, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise InputError(f"An argument is nested deeper than the limit of {MAX_NESTING} levels.")
        for opening, closing in ("[]", "()"):
            if self.accept(opening):
                return self._members(closing, lambda: self._value(depth + 1))
        if self.accept("{"):
            return dict(self._members("}", lambda: self._entry(depth + 1)))
        if (text := self._string()) is not None:
            return text
        if number := self._match(_NUMBER):
            return float(number[0]) if number[1] or number[2] else int(number[0])
        if reference := self._match(_REFERENCE):
            return reference[0]
        for word, constant in _CONSTANTS.items():
            if self.accept(word):
                return constant
        raise self._error("a string, number, list or object")

    def _entry(self, depth: int) -> tuple[str, Any]:
        key = self._string()
        if key is None or not self.accept(":"):
            raise self._error('"key": value')
        return key, self._value(depth)

    def _members(self, closing: str, read: Callable[[], Any]) -> list[Any]:
        members = []
        while not self.accept(closing):
            members.append(read())
            if not self.accept(",") and not self._text.startswith(closing, self._at):
                raise self._error(f"a comma or {closing}")
        return members

    def _string(self) -> str | None:
        token = self._match(_STRING)
        if token is None:
            return None
        try:
            return str(json.loads(token[0], strict=False))
        except ValueError:
            pass
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # `\$` is no Python escape, and stays as it is
                return str(ast.literal_eval(token[0].replace("\n", "\\n")))
        except (SyntaxError, ValueError):
            raise self._error("a string with valid escapes") from None

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._text, self._at)
        self._at = match.end() if match else self._at
        return match

    def _error(self, expected: str) -> InputError:
        found = self._text[self._at : self._at + 20]
        return InputError(f"Cannot read the call: expected {expected} at character {self._at + 1}, found {found!r}.")
