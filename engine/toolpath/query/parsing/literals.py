"""Values as models write them: JSON, Python, or something near both. Nothing is ever evaluated."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from typing import Any

from toolpath_cypher.errors import InputError

MAX_NESTING = 64

_LONGEST_REPAIRED = 20_000  # characters; the repair library backtracks
_STRING = r"""
    <escape>.*?<escape> | <\|"\|>.*?<\|"\|>  # Gemma's quotes
  | (?:(?<!\w)r)? (?: "{3}(?:[^\\]|\\.)*?"{3} | '{3}(?:[^\\]|\\.)*?'{3} | "(?:[^"\\]|\\.)*+" )
  | (?<!\w)r? '(?:[^'\\]|\\.|'(?=\w))*+'  # the apostrophe of "it's" closes nothing
  | “[^”]*+”
"""
_TOKEN = re.compile(
    rf"""(?P<string>{_STRING})
  | (?P<open_string> <escape> | <\|"\|> | " | (?<!\w)' | “)
  | (?P<reference>\$[^\W\d]\w*(?:[.\[][^$\n]*+)?\$)
  | (?P<comment> (?<=[\s,])(?://|\#\s)[^\n]*+ )
  | (?P<mark>[()\[\]{{}},])
    """,
    re.VERBOSE | re.DOTALL,
)
_OPENING_OF = {")": "(", "]": "[", "}": "{"}
_CONSTANTS = {"true": True, "false": False, "null": None}
_CONTENT = re.compile(r"""\w+|""|[^\w\s"{}\[\],:\\]""")


class CutOffError(InputError):
    """A model's output ends in the middle of a call."""

    def __init__(self, where: str = "") -> None:
        place = f" after {where[-40:]!r}" if where else ""
        super().__init__(f"The output is cut off{place}. Nothing was completed by a guess: ask for the whole call.")


def bracketed(text: str, start: int) -> tuple[list[str], int]:
    """Returns the members, as text, of the bracket that opens at `start`, and the position where it ends."""
    members: list[str] = []
    piece, taken, stack = "", start + 1, [text[start]]
    for token in _TOKEN.finditer(text, start + 1):
        mark = token["mark"]
        if token["open_string"]:
            break
        if mark in ("(", "[", "{"):
            stack.append(mark)
            check_depth(len(stack) - 1)
        elif _OPENING_OF.get(mark) in stack:
            while stack.pop() != _OPENING_OF[mark]:  # a closing bracket that was forgotten inside
                pass
        if token["comment"] or not stack or (mark == "," and len(stack) == 1):
            piece, taken = piece + text[taken : token.start()], token.end()
            if mark:
                members.append(piece.strip())
                piece = ""
        if not stack:
            return (members if members[-1] else members[:-1]), token.end()
    raise CutOffError(text.rstrip())


def read_value(text: str) -> tuple[Any, bool]:
    """Returns the value that a text spells, and whether its syntax had to be repaired."""
    try:
        return read_json(text), False
    except InputError:
        raise
    except (ValueError, RecursionError):
        pass
    tidy = _TOKEN.sub(_as_json, text).strip()
    try:
        return _literal(_parsed(tidy), 0), False
    except InputError:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _repaired(tidy), True


def read_whole(text: str) -> Any:
    """Returns the list or object that a text spells, with nothing before or after it."""
    text = text.strip()
    if text[:1] not in ("[", "{") or bracketed(text, 0)[1] != len(text):
        raise _unreadable(text)
    return read_value(text)[0]


def read_json(text: str) -> Any:
    return json.loads(text, strict=False, object_pairs_hook=members_once)


def members_once(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Returns the pairs as a dict. Raises InputError if a key has two different values."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members and members[key] != value:
            raise InputError(f"{key[:100]!r} is given twice, with different values.")
        members[key] = value
    return members


def check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"An argument is nested deeper than the limit of {MAX_NESTING} levels.")


def _as_json(token: re.Match[str]) -> str:
    """Returns a token with any kind of string in the one spelling that JSON and Python share."""
    if token["comment"]:
        return ""
    if token["open_string"]:
        raise _unreadable(token.string)
    if token["mark"]:
        return token[0]
    return json.dumps(token["reference"] or _string(token[0]), ensure_ascii=False)


def _string(written: str) -> str:
    for quote in ("<escape>", '<|"|>', "“"):
        if written.startswith(quote):
            return written[len(quote) : -len(quote)]
    try:
        return str(json.loads(written, strict=False))
    except ValueError:
        pass
    prefix = "r" if written.startswith("r") else ""
    quoted = written.removeprefix(prefix)
    quote = quoted[:3] if len(quoted) >= 6 and quoted[:3] in ('"""', "'''") else quoted[0]
    body = quoted[len(quote) : -len(quote)]
    if prefix:
        return body
    escapes = {"'": "\\'", "\n": "\\n", "\r": "\\r"}
    on_one_line = re.sub(r"\\.|['\n\r]", lambda mark: escapes.get(mark[0], mark[0]), body, flags=re.DOTALL)
    try:
        return str(ast.literal_eval(_parsed(f"'{on_one_line}'")))
    except (SyntaxError, ValueError):
        raise InputError(f"The string {written[:40]!r} has an escape that cannot be read.") from None


def _parsed(text: str) -> ast.expr:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # `\$` is no Python escape, and stays as it is
        return ast.parse(text, mode="eval").body


def _literal(node: ast.expr | None, depth: int) -> Any:
    check_depth(depth)
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=ast.Constant(value=int() | float())):
            return ast.literal_eval(node)
        case ast.Name(id=name) if name.lower() in _CONSTANTS:
            return _CONSTANTS[name.lower()]
        case ast.List(elts=members) | ast.Tuple(elts=members) | ast.Set(elts=members):
            return [_literal(member, depth + 1) for member in members]
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return members_once((_key(key), _literal(value, depth + 1)) for key, value in pairs)
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=keywords) if all(each.arg for each in keywords):
            return members_once((str(each.arg), _literal(each.value, depth + 1)) for each in keywords)
        case ast.Call() | ast.BinOp() | ast.Attribute() | ast.Subscript() | ast.Name() | ast.JoinedStr():
            raise InputError(f"{ast.unparse(node)[:60]!r} is code, which is never run. Write the value itself.")
    raise ValueError("no literal")


def _key(node: ast.expr | None) -> str:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Constant) and type(node.value) in (str, int):
        return str(node.value)
    raise ValueError("no key")


def _repaired(text: str) -> Any:
    """Returns json_repair's result if it changed only punctuation. The library turns any text into some value."""
    if text[:1] not in ("[", "{") or len(text) > _LONGEST_REPAIRED:
        raise _unreadable(text)
    import json_repair

    try:
        value = json_repair.loads(text, skip_json_loads=True)
    except (ValueError, RecursionError):
        raise _unreadable(text) from None
    if not isinstance(value, list | dict) or _content(json.dumps(value, ensure_ascii=False)) != _content(text):
        raise _unreadable(text)
    return value


def _content(text: str) -> list[str]:
    same = {"True": "true", "False": "false", "None": "null"}
    return [same.get(piece, piece) for piece in _CONTENT.findall(text)]


def _unreadable(text: str) -> InputError:
    return InputError(f"Cannot read {text[:60]!r} as a string, number, list or object.")
