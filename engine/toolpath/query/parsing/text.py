"""Finds the calls in a model's text: `label = Tool(key=value)`, JSON, or a chat template's markup.

The text is read once from left to right, and each call is read to its end, so no markup inside a value counts.
"""

import re
from collections.abc import Callable
from typing import Any

from toolpath.query.call import Call
from toolpath.query.parsing import templates
from toolpath.query.parsing.literals import CutOffError, bracketed, members_once, read_value
from toolpath.query.parsing.written import ModelOutput, Written
from toolpath_cypher.errors import InputError

MAX_CALLS = 200

_MAX_PIECES = 5000  # brackets and tags that are looked at, calls or not
_LABEL = r"(?:(?P<label>[^\W\d]\w{0,200}+)[ \t]*+=[ \t]*+)?"
_NAME = r"""(?:(?:GET|POST|PUT|PATCH|DELETE)[ ]/[^\s()]{0,500}+|[\w](?:[\w./\\@-]|:(?=\w)){0,300}+)"""
_QUOTED_NAME = rf"""(?:{_NAME}|"{_NAME}"|'{_NAME}'|`{_NAME}`|\*\*{_NAME}\*\*)"""
_CALL = re.compile(rf"(?<![\w./\\@-])(?:print\()?{_LABEL}(?P<name>{_QUOTED_NAME})\(")
# On a line of its own, a name may hold spaces.
_CALL_LINE = re.compile(
    rf"^[ \t]*+{_LABEL}(?P<name>[^\W\d][\w./@{{}}&'+-]{{0,300}}+ (?:[\w/@{{}}&'+ -]|[.:](?=\S)){{0,700}}+)\(",
    re.MULTILINE,
)
_CALL_LIST = re.compile(rf"\[(?=\s*+(?:{_LABEL}{_QUOTED_NAME}\(|\w[\w ]{{0,200}}+\((?:\)|\w++=)))")
_DATA = re.compile(r"""(?:\[\s*+)?\{(?=\s*+(?:["'“{]|\w+\s*:|//|\Z))|\[(?=\s*+\(?["'])|\A\s*+\[\s*+\Z""")
_QUOTED_WHOLE = re.compile(r'\s*+"(?:[^"\\]|\\.)*+"\s*+')
_REQUEST = re.compile(r"^[ \t]*+(?:ask|confirm)\(\w+\)", re.MULTILINE)  # a printed repair has these beside its calls

_KEYWORD = re.compile(
    r"""("(?:[^"\\]|\\.)*+"|'[^']*+'|[^\s=:,()"'{\[$][^\s=:,()"']*+)\s*+(?:=(?!=)|:)\s*+""", re.DOTALL
)
_PLAINLY_ARGUMENTS = re.compile(r"""\s*+(?:[^\s=,()"']++\s*+=|["'{])""")
_MAYBE_ARGUMENTS = re.compile(r"\s*+(?:[-\d\[)$*#]|\w+\s*:|true|false|none|null|\Z)", re.IGNORECASE)
_BARE_WORDS = re.compile(r"(?!(?:true|false|null|none|nan|inf|infinity)\Z)[^\W\d]\w*+(?: \w++)*+", re.IGNORECASE)
_FIRST_WORDS = re.compile(r"(?:\w++ )++")
_LINE_END = re.compile(r"[ \t;,]*+(?:[\r\n]|\Z)")
_LEAD_IN = re.compile(r"(?:\A|[\n:：>;]|```\w*)[\s`*-]*(?:\d+\. +)?\Z")
_FURTHER_MEMBER = re.compile(r"""[\s}]*+,\s*+(?:["'][\w-]+["']\s*:|\w+\s*=(?!\s*[\w.]+\())""")
_NAMES_A_TOOL = re.compile(r"""["'{\s](?:name|tool|tool_name|function|arguments)["']?\s*:""")

Reader = Callable[[re.Match[str]], int | None]  # gives the end of what it read, or None for prose


class TextReader:
    """Adds a text's calls to `output`. `read_data` does the same for a list or object in it."""

    def __init__(self, text: str, output: ModelOutput, read_data: Callable[[Any], None]) -> None:
        self._text = text
        self._output = output
        self._read_data = read_data
        self._first = len(output.calls)
        self._taken = 0  # where the last thing that was read ends
        self._list_end = 0
        self._prose: list[str] = []
        self._unreadable: dict[str, InputError] = {}  # such as `f(city=<name>)` in a sentence, by name

    def read(self) -> None:
        if _QUOTED_WHOLE.fullmatch(self._text):
            self._output.add_fix("Take the calls out of their quotes.")
            return self._read_data(self._value(self._text.strip()))
        readers: dict[re.Pattern[str], Reader] = {
            templates.ASIDE: self._aside,
            templates.END_OF_THOUGHT: self._end_of_thought,
            **dict.fromkeys(templates.HEADERS, self._header),
            templates.BARE_HEADER: self._bare_header,
            **dict.fromkeys(templates.ELEMENTS, self._element),
            _REQUEST: lambda match: self._take(match.start(), match.end()),
            _CALL_LIST: self._call_list,
            _CALL: self._call,
            _CALL_LINE: self._call_line,
            _DATA: self._data,
        }
        upcoming = {pattern: match for pattern in readers if (match := pattern.search(self._text))}
        for _ in range(_MAX_PIECES):
            if not upcoming:
                return self._finish()
            pattern, match = min(upcoming.items(), key=lambda pair: pair[1].start())
            end = readers[pattern](match)
            for other, stale in list(upcoming.items()):
                if other is pattern or stale.start() < (end or 0):
                    if fresh := other.search(self._text, end or match.end()):
                        upcoming[other] = fresh
                    else:
                        del upcoming[other]
            if len(self._output.calls) > MAX_CALLS:
                raise InputError(f"The sequence is longer than the limit of {MAX_CALLS} calls.")
        raise InputError(f"The text has more than the limit of {_MAX_PIECES:,} brackets and tags outside its calls.")

    def _take(self, start: int, end: int) -> int:
        self._prose.append(self._text[self._taken : start])
        self._taken = end
        return end

    def _aside(self, opening: re.Match[str]) -> int:
        self._output.add_fix("Leave out the model's reasoning.")
        return self._take(opening.start(), templates.end_of_aside(self._text, opening))

    def _end_of_thought(self, closing: re.Match[str]) -> int:
        self._output.add_fix("Leave out the model's reasoning.")
        del self._output.calls[self._first :]
        return self._take(closing.start(), closing.end())

    def _header(self, header: re.Match[str]) -> int | None:
        _, end = bracketed(self._text, header.end())
        arguments = self._value(self._text[header.end() : end])
        self._refuse_further_members(end)
        if not isinstance(arguments, dict) or _is_a_whole_call(arguments):
            return None
        self._add_marked_up(header, arguments)
        return self._take(header.start(), end)

    def _bare_header(self, header: re.Match[str]) -> int | None:
        try:
            end = self._header(header)
        except InputError:
            return None  # the object is read once more, as data
        if end:
            self._output.calls[-1].is_in_prose = self._output.calls[-1].is_record = True
        return end

    def _element(self, opening: re.Match[str]) -> int:
        arguments, end = templates.read_element(self._text, opening.end())
        self._add_marked_up(opening, arguments)
        return self._take(opening.start(), end)

    def _add_marked_up(self, opening: re.Match[str], arguments: dict[str, Any]) -> None:
        self._output.add_fix("Take the calls out of their tags.")
        self._output.calls.append(Written(Call(name=opening["name"], arguments=arguments)))

    def _call_list(self, opening: re.Match[str]) -> int:
        _, self._list_end = bracketed(self._text, opening.start())
        self._output.add_fix("Read the Python list as a sequence of calls.")
        return self._take(opening.start(), opening.end())

    def _call_line(self, head: re.Match[str]) -> int | None:
        """Reads a line such as `Get Weather(city="Bern")`. If the first words are prose, the repair finds that out."""
        is_prose = not _PLAINLY_ARGUMENTS.match(self._text, head.end()) and not self._text.startswith(")", head.end())
        if is_prose or head.start() < self._list_end:
            return None
        members, end = bracketed(self._text, head.end() - 1)
        if not _LINE_END.match(self._text, end):
            return None
        try:
            self._output.calls.append(self._written(head, members))
        except InputError:
            return None
        return self._take(head.start(), end)

    def _call(self, head: re.Match[str]) -> int | None:
        is_listed = head.start() < self._list_end
        is_apart = is_listed or bool(_LEAD_IN.search(self._text[max(0, head.start() - 30) : head.start()]))
        is_plain = is_listed or bool(_PLAINLY_ARGUMENTS.match(self._text, head.end()))
        if head["name"] == "print" and not is_plain:  # the code around a call
            return None
        if not (is_plain or is_apart or _MAYBE_ARGUMENTS.match(self._text, head.end())):
            return None
        members, end = bracketed(self._text, head.end() - 1)
        try:
            written = self._written(head, members)
        except InputError as error:
            fault = InputError(f"Cannot read the call of {head['name'][:100]}: {error}")
            if is_apart and (is_plain or _LINE_END.match(self._text, end)):
                raise fault from None
            if is_plain:
                self._unreadable[head["name"]] = fault
            return end  # such as "order(s)"
        before = self._text[self._taken : head.start()].lstrip(" ,\n")
        start = head.start()
        if not is_listed:
            self._refuse_further_members(end)
        elif not head["label"] and _FIRST_WORDS.fullmatch(before):  # in a list, a name may hold spaces
            written.call.name, start = before + written.call.name, start - len(before)
        follows_a_call = self._taken > 0 and not before
        written.is_in_prose = not is_apart and not follows_a_call
        self._output.calls.append(written)
        return self._take(start, end)

    def _written(self, head: re.Match[str], members: list[str]) -> Written:
        keywords, positional, unquoted = [], [], []
        for member in members:
            if keyword := _KEYWORD.match(member):
                key = read_value(keyword[1])[0] if keyword[1][0] in "\"'" else keyword[1]
                value = member[keyword.end() :]
                is_bare = bool(_BARE_WORDS.fullmatch(value)) and keyword[0].rstrip().endswith("=")
                if is_bare:
                    unquoted.append(value)
                keywords.append((key, value if is_bare else self._value(value)))
            elif keywords and not member.startswith("**"):  # as in `ids=1, 2`
                raise InputError(f"{member[:60]!r} follows a named argument, but has no name.")
            else:
                positional.append(self._value(member.removeprefix("**")))
        call = Call(name=head["name"].strip(), arguments=members_once(keywords), label=head["label"])
        if unquoted:
            self._output.add_fix("Read a word with no quotes as text.")
        return Written(call, positional, unquoted=unquoted)

    def _data(self, opening: re.Match[str]) -> int:
        start = opening.start() + len(opening[0]) - len(opening[0].lstrip())
        written, end = self._object_at(start)
        before = len(self._output.calls)
        try:
            self._read_data(self._value(written))
        except InputError as error:
            is_whole_text = written == self._text.strip()
            if is_whole_text or isinstance(error, CutOffError) or _NAMES_A_TOOL.search(written):
                raise
            del self._output.calls[before:]
        if len(self._output.calls) == before:
            return end
        self._refuse_further_members(end)
        return self._take(start, end)

    def _object_at(self, start: int) -> tuple[str, int]:
        """Returns an object's text and its end. Before a closing tag, a missing last brace is added."""
        try:
            _, end = bracketed(self._text, start)
        except CutOffError:
            closing = templates.CLOSED_AFTER_BRACE.search(self._text, start)
            if closing is None:
                raise
            written = self._text[start : closing.start()] + "}"
            if bracketed(written, 0)[1] != len(written):
                raise
            self._output.add_fix("Mend the punctuation of the JSON.")
            return written, closing.start()
        return self._text[start:end], end

    def _value(self, written: str) -> Any:
        value, is_mended = read_value(written)
        if is_mended:
            self._output.add_fix("Mend the punctuation of the JSON.")
        return value

    def _refuse_further_members(self, end: int) -> None:
        """Raises InputError if a bracket closed too early, which would drop the later arguments as prose."""
        if _FURTHER_MEMBER.match(self._text, end):
            raise InputError(f"The call is closed before its last argument, {self._text[end : end + 40]!r}.")

    def _finish(self) -> None:
        rest = self._text[self._taken :].rstrip()
        if templates.UNFINISHED.search(rest[-400:]):
            raise CutOffError(rest)
        for name, fault in self._unreadable.items():
            if not any(each.call.name == name and not each.is_in_prose for each in self._output.calls):
                raise fault
        around = " ".join([*self._prose, rest])
        for pattern, fix in (
            (templates.MARKUP, "Take the calls out of their tags."),
            (templates.FENCE, "Take the calls out of their code fence."),
            (re.compile(r"[^\s,;\]\ufeff]"), "Leave out the text around the calls."),
        ):
            around, count = pattern.subn("", around)
            if count:
                self._output.add_fix(fix)
        self._output.calls[self._first :] = _without_mentions(self._output.calls[self._first :])


def _is_a_whole_call(data: dict[str, Any]) -> bool:
    if "name" in data or "tool_name" in data:
        return "arguments" in data or "parameters" in data
    return "tool_calls" in data or isinstance(data.get("function"), dict)


def _without_mentions(found: list[Written]) -> list[Written]:
    """Returns the calls without those that a sentence only announces, as in "I will use get_weather()"."""

    def is_mention(each: Written) -> bool:
        others = [other for other in found if other is not each and other.call.name == each.call.name]
        if each.unquoted and any(not other.is_in_prose for other in others):
            return True
        if not each.call.arguments and not each.positional:
            return any(other.call.arguments or not other.is_in_prose for other in found)
        return any(
            (other.call, other.positional) == (each.call, each.positional) and not other.is_in_prose for other in others
        )

    return [each for each in found if not (each.is_in_prose and is_mention(each))]
