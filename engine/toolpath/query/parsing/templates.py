"""The markup in which open models' chat templates put a call."""

import re
from collections.abc import Iterator
from typing import Any

from toolpath.query.parsing.literals import CutOffError, members_once, read_value
from toolpath_cypher.errors import InputError

_NAME = r"(?P<name>[\w.:/\\-]{1,200}?)"
_THEN_OBJECT = r"\s*+(?:```(?:json)?\s*+)?(?=\{)"
_TAG = r"(?:｜DSML｜|\w{1,20}:)?"

# A name, after which its arguments follow as one object.
HEADERS = [
    re.compile(header + _THEN_OBJECT, re.MULTILINE)
    for header in (
        rf"<function=[\"']?{_NAME}[\"']?>?",  # Llama 3.1
        rf"\[TOOL_CALLS\]\s*{_NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?",  # Mistral
        rf"(?<![\w.:/\\-]){_NAME}\[ARGS\]",  # the same, where the server strips the first token
        rf"<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?{_NAME}(?:<｜tool▁sep｜>)?",  # DeepSeek V3, R1 and V3.1
        rf"<\|tool_call_begin\|>\s*{_NAME}(?::\d+)?\s*<\|tool_call_argument_begin\|>",  # Kimi K2
        rf"\bto={_NAME}(?:\s|<\|channel\|>|commentary|<\|constrain\|>|json)*+<\|message\|>",  # gpt-oss
        rf"(?:<start_function_call>|<\|tool_call>|^)call:{_NAME}",  # Gemma
        rf"^Action: *{_NAME}\s*\nAction Input:",  # ReAct
        rf"^(?:Function|Tool)(?: name)?: *{_NAME}\s*\n(?:Arguments|Parameters):",
        rf"<(?:name|function|tool_name)>{_NAME}</\w+>(?:\s*<(?:arguments|parameters)>)?",
        # A prompt's `[func_name(params)]`, taken at its word.
        rf"\b(?:func(?:tion)?_)?name\d?=[\"']?{_NAME}[\"']?,\s*(?:params|parameters|arguments)=",
        rf"✿FUNCTION✿: *{_NAME}\s*✿ARGS✿:",  # Qwen-Agent
        rf"(?:<tool_call>\s*|>>>){_NAME}",  # Functionary, and a name beside its object in a tag
    )
]
# With no markup, as GLM-4 writes it, only its spelling tells a name from the heading of some data.
BARE_HEADER = re.compile(
    rf"^[ \t]*+\[?(?=[a-z]|\w{{1,100}}_)(?!(?:json|python)\b){_NAME}\]?[:,]?{_THEN_OBJECT}", re.MULTILINE
)

# A name, after which each argument has a tag of its own.
ELEMENTS = [
    re.compile(rf"<function=[\"']?{_NAME}[\"']?>(?!\s*[{{`])"),  # Qwen3-Coder, Seed-OSS
    re.compile(rf"<{_TAG}(?:invoke|function) name=[\"']{_NAME}[\"']>"),  # MiniMax M2, DeepSeek V3.2
    re.compile(rf"<tool_call>\s*{_NAME}\s*(?=<arg_key>|</tool_call>)"),  # GLM-4.5
]
_ARGUMENT_TAGS = [
    re.compile(r"\s*<parameter=(?P<key>[^<>]+)>\n?(?P<value>.*?)\n?</parameter>", re.DOTALL),
    re.compile(
        rf"\s*<{_TAG}param(?:eter)? name=[\"'](?P<key>[^<>\"']+)[\"'](?P<rest>[^<>]*)>"
        rf"(?P<value>.*?)</{_TAG}param(?:eter)?>",
        re.DOTALL,
    ),
    re.compile(r"\s*<arg_key>(?P<key>[^<>]+)</arg_key>\s*<arg_value>(?P<value>.*?)</arg_value>", re.DOTALL),
]
_ELEMENT_END = re.compile(rf"\s*</{_TAG}(?:function|invoke|tool_call)>")

# What a model thinks, or imagines a tool to answer, holds no call.
_REASONING_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel|>analysis<|message|>": "<|end|>",
    "<|channel>thought": "<channel|>",
    "<tool_response>": "</tool_response>",
    "<tools>": "</tools>",
}
ASIDE = re.compile("|".join(map(re.escape, _REASONING_TAGS)))
END_OF_THOUGHT = re.compile("</think>")  # some templates put the opening tag into the prompt

MARKUP = re.compile(r"<[^<>\n]{1,60}>|\[/?TOOL_[A-Z_]+\]|\bfunctools\b")
FENCE = re.compile(r"```[\w-]{0,20}|`")
_CALL_OPENING = (
    rf"<{_TAG}(?:tool_call>|function_call>|function=|invoke name=)|\[TOOL_CALLS\]|<｜tool▁call▁begin｜>"
    r"|<\|tool_call_begin\|>|<\|tool_call>|<start_function_call>|<\|python_tag\|>|\bto=functions\."
)
CLOSED_AFTER_BRACE = re.compile(rf"(?<=\}})\s*+</{_TAG}(?:tool_call|function_call)>")
# Markup that announces a call, and nothing that closes it.
UNFINISHED = re.compile(rf"(?:{_CALL_OPENING})(?:(?!</)[^{{(]){{0,300}}\Z")


def end_of_aside(text: str, opening: re.Match[str]) -> int:
    closing = _REASONING_TAGS[opening[0]]
    at = text.find(closing, opening.end())
    if at < 0:
        raise CutOffError(text.rstrip())
    return at + len(closing)


def read_element(text: str, start: int) -> tuple[dict[str, Any], int]:
    """Returns the arguments in the tags from `start` on, as text, and the position where their call ends."""
    tags = list(_argument_tags(text, start))
    at = tags[-1].end() if tags else start
    if end := _ELEMENT_END.match(text, at):
        return members_once((tag["key"].strip(), _value_of(tag)) for tag in tags), end.end()
    if _ELEMENT_END.search(text, at):
        raise InputError(f"Cannot read {text[at : at + 60]!r} as an argument of the call.")
    raise CutOffError(text.rstrip())


def _argument_tags(text: str, at: int) -> Iterator[re.Match[str]]:
    for pattern in _ARGUMENT_TAGS:
        while tag := pattern.match(text, at):
            if re.search(r"<parameter[= ]|<arg_key>", tag["value"]):  # its closing tag is missing
                return
            yield tag
            at = tag.end()


def _value_of(tag: re.Match[str]) -> Any:
    is_json = 'string="false"' in tag.groupdict().get("rest", "")
    return read_value(tag["value"])[0] if is_json else tag["value"]
