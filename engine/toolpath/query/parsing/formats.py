"""Calls as NESTFUL, the providers' APIs, frameworks and open models write them."""

import re
from collections.abc import Mapping
from typing import Any

from toolpath.query.call import Call
from toolpath.query.parsing.literals import MAX_NESTING, CutOffError, bracketed, read_json, read_value
from toolpath.query.parsing.text import MAX_CALLS, TextReader
from toolpath.query.parsing.written import ModelOutput, Written, copied
from toolpath_cypher.errors import InputError

MAX_TEXT = 1_000_000

_SEQUENCES = ("steps", "output", "calls", "tool_calls", "function_calls", "tool_uses", "content", "parts")
_WRITTEN_SEQUENCES = ("functions", "tools")  # in an API's response, these are the definitions that it was given
_WRAPPERS = ("function", "functionCall", "function_call", "tool_call", "toolUse", "tool_use", "tool", "action")
_CALL_TYPES = (None, "function", "function_call", "tool_call", "invalid_tool_call", "tool_use")
_NAMES = ("name", "tool_name", "function_name", "func_name", "recipient_name", "tool", "function", "action")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "params", "kwargs", "tool_input", "action_input")
_IDS = ("id", "call_id", "tool_call_id", "label")
_REMARKS = ("type", "index", "thought", "thoughts", "reason", "reasoning", "description")
_STOP_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "status")
_NO_CALL_KEYS = """text parts candidates thoughtSignature thought_signature inlineData inline_data fileData file_data
    executableCode codeExecutionResult promptFeedback prompt_feedback""".split()  # Gemini's
_OUT_OF_TOKENS = ("length", "max_tokens", "incomplete")
_WHOLE_CALL = re.compile(r"""[\w.-]+\(\s*(?:\w+\s*=|["'{]).*\)""", re.DOTALL)


def read_output(output: Any) -> ModelOutput:
    """Returns the calls in a model's output, with the fixes that were needed to read them."""
    read = _OutputReader().read(output)
    if not read.calls:
        raise InputError("There is no tool call in the input. A call is written as Tool(key=value), or as JSON.")
    return read


def read_calls(sequence: Any) -> list[Call]:
    return _without_fixes(read_output(sequence))


def calls_in(response: Any) -> list[Call]:
    """Returns the calls in a sequence or a model's response, which may have none. Prose is not searched."""
    return _without_fixes(_OutputReader(reads_prose=False).read(response))


def prompt_of(sequence: Any) -> str | None:
    """Returns the user's prompt, if the sequence is a plan or NESTFUL data that includes it."""
    data = _as_mapping(sequence) or {}
    if not any(key in data for key in _SEQUENCES):
        return None
    prompts = [data.get(key) for key in ("input", "query", "goal")]
    return next((prompt for prompt in prompts if isinstance(prompt, str) and prompt), None)


def _without_fixes(output: ModelOutput) -> list[Call]:
    """Returns the calls. Raises InputError if reading them needed a fix, since only a repair reports those."""
    needed = list(output.fixes)
    if any(each.positional for each in output.calls):
        needed.append("Name each argument, as in Tool(key=value).")
    if needed:
        raise InputError(f"Cannot read the calls as they are. {' '.join(needed)} Refraction does that.")
    return [each.call for each in output.calls]


class _OutputReader:
    def __init__(self, *, reads_prose: bool = True) -> None:
        self._output = ModelOutput()
        self._reads_prose = reads_prose
        self._prose: list[str] = []  # a message's text, which holds the calls if its server did not parse them
        self._is_in_text = False
        self._ran_out = False

    def read(self, value: Any) -> ModelOutput:
        self._any(value, 0)
        if self._reads_prose and not self._output.calls and self._prose:
            self._output.add_fix("Read the calls from the message's text.")
            self._text("\n".join(self._prose), 0)
        if self._ran_out and (self._output.calls or self._reads_prose):
            raise CutOffError()
        if len(self._output.calls) > MAX_CALLS:
            raise InputError(f"The sequence is longer than the limit of {MAX_CALLS} calls.")
        return self._output

    def _any(self, value: Any, depth: int) -> None:
        if depth > MAX_NESTING:
            raise InputError("The calls are nested too deeply.")
        if isinstance(value, str):
            self._text(value, depth)
        elif _is_a_pair(value):
            self._keyed_by_name({value[0]: value[1]})
        elif isinstance(value, list | tuple):
            for member in value:
                if len(self._output.calls) <= MAX_CALLS:
                    self._any(member, depth + 1)
        elif (data := _as_mapping(value)) is not None:
            self._object(data, depth)
        else:
            raise InputError(f"A {type(value).__name__} is not a tool call.")

    def _text(self, text: str, depth: int) -> None:
        if len(text) > MAX_TEXT:
            raise InputError(f"The text is longer than the limit of {MAX_TEXT:,} characters.")
        was_in_text, self._is_in_text = self._is_in_text, True
        if not was_in_text:
            self._output.texts.append(text)
        try:
            TextReader(text, self._output, lambda data: self._any(data, depth + 1)).read()
        finally:
            self._is_in_text = was_in_text

    def _object(self, data: Mapping[str, Any], depth: int) -> None:
        if _is_prose(data) or _first(data, _NAMES) is None or _first(data, _ARGUMENTS) is not None:
            self._ran_out |= _ran_out_of_tokens(data)
        if (inside := _contents(data)) is not None:
            self._any(inside, depth + 1)
        elif (inside := self._written_contents(data)) is not None:
            self._output.add_fix("Take the calls out of the object around them.")
            self._any(inside, depth + 1)
        elif wrapper := next((key for key in _WRAPPERS if _as_mapping(data.get(key))), None):
            beside = {key: data[key] for key in (*_ARGUMENTS, "label") if data.get(key) is not None}
            self._call(beside | dict(_as_mapping(data[wrapper]) or {}))
        elif _is_prose(data) and not (self._is_in_text and "name" in data and "arguments" in data):
            text = data.get("text") or data.get("content")
            if isinstance(text, str) and not data.get("thought"):
                self._prose.append(text)
        else:
            self._call(data)

    def _written_contents(self, data: Mapping[str, Any]) -> Any:
        """Returns the calls in an envelope that the model invented, such as `{"function_call": "f(a=1)"}`."""
        if data.get("name") == "multi_tool_use.parallel":  # OpenAI's models let this inner tool slip
            return self._decoded(data["name"], data.get(_first(data, _ARGUMENTS) or ""))
        if len(data) != 1 or not self._is_in_text:
            return None
        ((key, value),) = data.items()
        if isinstance(value, str):
            return value if key in (*_NAMES, *_WRAPPERS) and _WHOLE_CALL.fullmatch(value) else None
        return value if key in _WRITTEN_SEQUENCES and isinstance(value, list) else None

    def _call(self, data: Mapping[str, Any]) -> None:
        name_key = next((key for key in _NAMES if isinstance(data.get(key), str)), None)
        if name_key is None:
            return self._keyed_by_name(data)
        name, label = data[name_key], data.get("label")
        if not isinstance(label, str | None):
            raise InputError(f"The label of {name[:100]} is not a string.")
        arguments_key = _first(data, _ARGUMENTS)
        written = self._written(name, data[arguments_key] if arguments_key else {}, label or None)
        if self._is_in_text or not any(key in data for key in _ARGUMENTS):
            self._add_sibling_keys(written, data, (name_key, arguments_key))
        return self._output.calls.append(written)

    def _written(self, name: str, given: Any, label: str | None = None) -> Written:
        arguments = self._decoded(name, given)
        if isinstance(arguments, list | tuple):
            return Written(Call(name=name, label=label), copied(list(arguments)))
        if isinstance(arguments, Mapping):
            return Written(Call(name=name, arguments=copied(dict(arguments)), label=label))
        raise InputError(f"The arguments of {name[:100]} are not an object.")

    def _add_sibling_keys(self, written: Written, data: Mapping[str, Any], read: tuple[str, str | None]) -> None:
        """Adds the arguments that stand beside the name, as in `{"name": "get_weather", "city": "Bern"}`."""
        has_arguments = read[1] is not None
        if has_arguments and any(key in data for key in _IDS):  # an API or a plan made this object
            return
        own = (*read, *_IDS, *_REMARKS) if has_arguments else (*read, "label", "type")
        siblings = {key: value for key, value in data.items() if key not in own and value is not None}
        if not siblings or (not self._is_in_text and any(key in data for key in _IDS)):
            return
        if clash := siblings.keys() & written.call.arguments.keys():
            raise InputError(f"{min(clash)[:100]!r} is given both among the arguments and beside them.")
        self._output.add_fix("Read the keys beside the name as arguments.")
        written.call.arguments |= copied(siblings)
        written.is_in_prose = written.is_record = not has_arguments

    def _keyed_by_name(self, data: Mapping[str, Any]) -> None:
        """Reads calls of the form `{"get_weather": {"city": "Bern"}}`."""
        if not data or not all(_is_a_pair(member) for member in data.items()):
            raise InputError("A tool call needs a `name`.")
        self._output.add_fix("Read the key before an object as the tool's name.")
        for name, arguments in data.items():
            written = self._written(name, arguments)
            written.is_in_prose = written.is_record = True
            self._output.calls.append(written)

    def _decoded(self, name: str, arguments: Any) -> Any:
        """Returns arguments that came as JSON in a string, which some models encode twice."""
        if not isinstance(arguments, str):
            return arguments
        text = arguments.strip() or "{}"
        if len(text) > MAX_TEXT:
            raise InputError(f"The arguments of {name[:100]} are longer than the limit of {MAX_TEXT:,} characters.")
        try:
            decoded = read_json(text)
        except (ValueError, RecursionError):
            if text[0] not in "{[" or bracketed(text, 0)[1] != len(text):
                raise InputError(f"The arguments of {name[:100]} cannot be read as JSON: {text[:60]!r}") from None
            self._output.add_fix("Mend the JSON of the arguments.")
            return read_value(text)[0]
        if isinstance(decoded, str):
            self._output.add_fix("Decode the arguments twice.")
            return self._decoded(name, decoded)
        return decoded


def _contents(data: Mapping[str, Any]) -> Any:
    """Returns the contents of a response, message or sequence, or None for any other object."""
    if data.get("method") == "tools/call":  # an MCP request
        return data.get("params")
    if "arguments" in data or "args" in data:
        return None
    unparsed = data.get("invalid_tool_calls")  # LangChain's
    if isinstance(unparsed, list) and unparsed:
        return [data.get("tool_calls") or [], unparsed]
    for key in ("choices", "candidates"):
        if isinstance(data.get(key), list) and data[key]:
            return data[key][0]
    for key in ("message", "content", "output"):
        if _as_mapping(data.get(key)):
            return data[key]
    return next((data[key] for key in _SEQUENCES if isinstance(data.get(key), list) and data[key]), None)


def _is_a_pair(value: Any) -> bool:
    """Returns whether a value is a tool's name and its arguments, which may be JSON in a string."""
    match value:
        case [str(name), arguments] if name not in _ARGUMENTS and not {"(", "{"} & set(name):
            return isinstance(arguments, dict) or (isinstance(arguments, str) and arguments.startswith("{"))
    return False


def _is_prose(data: Mapping[str, Any]) -> bool:
    """Returns whether an object is text, reasoning, an image or an empty response, and so no call."""
    if data.get("type") not in _CALL_TYPES or data.get("role") in ("assistant", "model"):
        return True
    return _first(data, _NAMES) is None and any(key in data for key in (*_NO_CALL_KEYS, *_STOP_KEYS))


def _ran_out_of_tokens(data: Mapping[str, Any]) -> bool:
    stated = dict(data) | dict(_as_mapping(data.get("response_metadata")) or {})  # LangChain's place for it
    reasons = [getattr(reason, "value", reason) for key in _STOP_KEYS if (reason := stated.get(key)) is not None]
    return any(isinstance(reason, str) and reason.lower() in _OUT_OF_TOKENS for reason in reasons)


def _first(data: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if data.get(key) is not None), None)


def _as_mapping(value: Any) -> Mapping[str, Any] | None:
    if isinstance(value, Mapping):
        return value
    return vars(value) if hasattr(value, "__dict__") else None
