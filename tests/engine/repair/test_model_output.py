"""The forms in which models write a right call wrongly. None of this needs a database."""

import json

import pytest

from helpers import lines
from toolpath import InputError, PromptType, Refractor, generate_prompt
from toolpath.query.parsing.formats import calls_in, read_calls


def tool(name, description, required, **properties):
    schemas = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    schema = {"type": "object", "properties": schemas, "required": required.split()}
    return {"name": name, "description": description, "inputSchema": schema}


def reading(definition):
    return definition | {"annotations": {"readOnlyHint": True}}


NUMBERS = {"type": "array", "items": {"type": "integer"}}
TEXTS = {"type": "array", "items": {"type": "string"}}
SPECS = [
    reading(tool("get_weather", "Get the weather.", "city", city="string", days="integer", is_metric="boolean")),
    reading(tool("math.sum", "Add numbers.", "numbers", numbers=NUMBERS, tags=TEXTS)),
    reading(tool("Get Time", "Get the time.", "")),
    tool("send_mail", "Send a mail.", "to text", to="string", text="string", cc={"type": ["string", "null"]}),
    tool("create_user", "Create a user.", "user", user={"type": "object", "properties": {"name": {"type": "string"}}}),
    tool("lock_door", "Lock the door.", ""),
    tool("unlock_door", "Unlock the door.", ""),
]
WEATHER = 'get_weather(city="Bern", days=3)'
ARGUMENTS = '{"city": "Bern", "days": 3}'
OBJECT = f'{{"name": "get_weather", "arguments": {ARGUMENTS}}}'
MAIL = 'send_mail(to="ada", text="Hi")'

TEMPLATES = {
    "Hermes, Qwen": f"<tool_call>\n{OBJECT}\n</tool_call>",
    "Llama 3.1": f"<function=get_weather>{ARGUMENTS}</function><|eom_id|>",
    "Llama 3.1 JSON": f'<|python_tag|>{{"type": "function", "name": "get_weather", "parameters": {ARGUMENTS}}}',
    "Llama 3.1 built-in": '<|python_tag|>get_weather.call(city="Bern", days=3)<|eom_id|>',
    "Llama 4": '<|python_start|>[get_weather(city="Bern", days="3")]<|python_end|><|eot|>',
    "Mistral 7B": f'[TOOL_CALLS] [{{"name": "get_weather", "arguments": {ARGUMENTS}, "id": "a1b2c3d4e"}}]</s>',
    "Mistral Small": f"[TOOL_CALLS]get_weather[CALL_ID]a1b2c3d4e[ARGS]{ARGUMENTS}",
    "Magistral": f"[THINK]Not {MAIL}.[/THINK][TOOL_CALLS]get_weather{ARGUMENTS}",
    "DeepSeek V3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>get_weather\n"
    f"```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "DeepSeek V3.1": f"<｜tool▁call▁begin｜>get_weather<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜>",
    "DeepSeek V3.2": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="get_weather">\n'
    '<｜DSML｜parameter name="city" string="true">Bern</｜DSML｜parameter>\n'
    '<｜DSML｜parameter name="days" string="false">3</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
    "Kimi K2": "<|tool_calls_section_begin|><|tool_call_begin|>functions.get_weather:0"
    f"<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|>",
    "Qwen3-Coder": "<tool_call>\n<function=get_weather>\n<parameter=city>\nBern\n</parameter>\n"
    "<parameter=days>\n3\n</parameter>\n</function>\n</tool_call>",
    "GLM-4": f"get_weather\n{ARGUMENTS}",
    "GLM-4.5": "<tool_call>get_weather\n<arg_key>city</arg_key>\n<arg_value>Bern</arg_value>\n"
    "<arg_key>days</arg_key>\n<arg_value>3</arg_value>\n</tool_call>",
    "MiniMax M2": '<minimax:tool_call>\n<invoke name="get_weather">\n<parameter name="city">Bern</parameter>\n'
    '<parameter name="days">3</parameter>\n</invoke>\n</minimax:tool_call>',
    "gpt-oss": f"<|channel|>analysis<|message|>Not {MAIL}.<|end|><|start|>assistant<|channel|>commentary "
    f"to=functions.get_weather <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    "FunctionGemma": "<start_function_call>call:get_weather{city:<escape>Bern<escape>,days:3}<end_function_call>",
    "Gemma 4": '<|tool_call>call:get_weather{city:<|"|>Bern<|"|>,days:3}<tool_call|>',
    "Gemma 3": f"```tool_code\nprint(default_api.{WEATHER})\n```",
    "Command R": f'Action: ```json\n[{{"tool_name": "get_weather", "parameters": {ARGUMENTS}}}]\n```',
    "Command A": "<|START_ACTION|>"
    f'[{{"tool_call_id": "0", "tool_name": "get_weather", "parameters": {ARGUMENTS}}}]<|END_ACTION|>',
    "Phi-4": f"functools[{OBJECT}]",
    "Granite": f"<|tool_call|>[{OBJECT}]",
    "Apertus": f'<|tools_prefix|>[{{"get_weather": {ARGUMENTS}}}]<|tools_suffix|>',
    "ReAct": f"Thought: I need the weather.\nAction: get_weather\nAction Input: {ARGUMENTS}",
}
FORMS = [
    f"[{WEATHER}]",
    f"Sure! Here's the call: {WEATHER}",
    f"I will call {WEATHER} and tell you what it's like (soon).",
    f"I will call {WEATHER}",
    f"I'll use get_weather() for the day(s), since sqrt(9) is 3.\n\n```python\n{WEATHER}\n```\nDone!",
    f"Calling `{WEATHER}`:\n[{WEATHER}]",
    f'For {{"name": "Ada", "age": 3}} I ask:\n```json\n{OBJECT}\n```',
    f"```python\n{WEATHER}\nprint(result)\n```",
    f"The form is get_weather(city=<name>) or get_weather(city=city), so:\n[{WEATHER}]",
    f'[{WEATHER}]\nIt answers:\n{{"weather": {{"degrees": 3}}}}',
    f"[get_weather, {ARGUMENTS}]",
    f'["get_weather", {ARGUMENTS}]',
    f'[("get_weather", {ARGUMENTS})]',
    f'[func_name="get_weather", params={ARGUMENTS}]',
    json.dumps([{"get_weather": ARGUMENTS}]),
    json.dumps({"function_call": WEATHER}),
    json.dumps(f"[{WEATHER}]"),
    f'{{"functions": [{OBJECT}]}}',
    f'{{"name": "multi_tool_use.parallel", "arguments": {{"tool_uses": [{OBJECT}]}}}}',
    f"<tool_call>\n{OBJECT[:-1]}\n</tool_call>",
    f"<tool_call><name>get_weather</name><arguments>{ARGUMENTS}</arguments></tool_call>",
    f"Function: get_weather\nArguments: {ARGUMENTS}",
    f'get_weather(type="dict", properties={ARGUMENTS}, required=["city"])',
    '{"name": "get_weather", "parameters": [{"name": "city", "value": "Bern"}, {"name": "days", "value": 3}]}',
    'get_weather(dict(city="Bern", days=3))',
    'await tools.getWeather({city: "Bern", days: 3});',
    'get_weather(city=["Bern"], days=3, is_metric="null")',
    f"<think>Maybe {MAIL}?</think>\n{WEATHER}",
    f"Maybe {MAIL}?</think>\n{WEATHER}",
    f"<tool_call>{OBJECT}",
    f"<TOOLCALL>[{WEATHER}]</TOOLCALL>",
    f'<functioncall> {{"name": "get_weather", "arguments": \'{ARGUMENTS}\'}}',
    f"```\n{json.dumps({'function': {'name': 'get_weather', 'arguments': ARGUMENTS}})}\n```",
    f'`{{"function": "get_weather", "parameters": {ARGUMENTS}}}`',
    '{"name": "get_weather", "city": "Bern", "days": 3}',
    '{"name": "get_weather", "arguments": {"city": "Bern"}, "days": 3}',
    '{"name": "get_weather", "arguments": {"city": "Bern" "days": 3}}',
    '[{"name": "get_weather", "arguments": {"city": "Bern", "days": 3}]',
    "```{name: 'get_weather', arguments: {city: 'Bern', // the capital\n days: 3,},}```",
    f"{WEATHER}\n{WEATHER}",
    f"[{WEATHER}, get_weather(days=3, city='Bern')]",
    f"get_weather({ARGUMENTS})",
    f"get_weather(**{ARGUMENTS})",
    f"get_weather(parameters={ARGUMENTS})",
    'get_weather(city={"type": "string", "value": "Bern"}, days=3)',
    f"functions.{WEATHER}",
    f"mcp__weather__{WEATHER}",
    '["get_weather"(city="Bern", days=3)]',
    'get.weather(city="Bern", days=3)',
    r'get\_weather(city="Bern", days=3)',
    r'{"name": "get\_weather", "arguments": {"city": "Bern", "days": 3}}',
    'get_weather(city="Bern", days="3")',
    'get_weather(city="Bern", days=3, is_metric=None)',
    'get_weather("Bern", 3)',
    "get_weather('Bern', days=3,)",
    {"name": "get_weather", "arguments": "{'city': 'Bern', 'days': 3,}"},
    {"name": "get_weather", "arguments": json.dumps(ARGUMENTS)},
    {"name": "get_weather", "arguments": ["Bern", 3]},
    {"name": "get_weather", "arguments": {"type": "object", "properties": {"city": "Bern", "days": 3}}},
    {"choices": [{"message": {"role": "assistant", "content": f"<tool_call>{OBJECT}</tool_call>"}}]},
]


@pytest.fixture(scope="module")
def refractor():
    return Refractor(SPECS)


@pytest.fixture(autouse=True)
def no_database(monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "not a uri")


@pytest.mark.parametrize("written", [*TEMPLATES.values(), *FORMS], ids=[*TEMPLATES, *range(len(FORMS))])
def test_a_form_is_mended_and_the_diff_shows_it(refractor, written):
    result = refractor.refract(written)
    assert lines(result.calls) == [WEATHER]
    assert result.corrected_function_call().is_executable
    assert result.changes
    assert any(not line.startswith("  ") for line in result.diff)
    assert refractor.refract(result).changes == []


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('math_sum(numbers="[1, 2]")', "math.sum(numbers=[1, 2])"),
        ('functions.math_sum(numbers="1, 2")', "math.sum(numbers=[1, 2])"),
        ("math.sum(numbers=(1, '2'), tags=\"['a', 'b']\")", 'math.sum(numbers=[1, 2], tags=["a", "b"])'),
        ('math.sum(numbers=1, tags="a")', 'math.sum(numbers=[1], tags=["a"])'),
        ("get_weather(city='St. John's', is_metric='False')", 'get_weather(city="St. John\'s", is_metric=false)'),
        (r'get\_weather(city="new\_york", is\_metric=True)', 'get_weather(city="new_york", is_metric=true)'),
        (r'get_weather(city="a\_b")', r'get_weather(city="a\\_b")'),
        ('send_mail("ada", "Hi", cc=None)', 'send_mail(to="ada", text="Hi", cc=null)'),
        ('create_user({"name": "Ada"})', 'create_user(user={"name": "Ada"})'),
        ('create_user({"user": {"name": "Ada"}})', 'create_user(user={"name": "Ada"})'),
        ("Get Time()", "Get Time()"),
        ("[Get Time()]", "Get Time()"),
        ('get_weather(city="<think>f(x=1) ```")', 'get_weather(city="<think>f(x=1) ```")'),
    ],
)
def test_values_and_names(refractor, written, meant):
    result = refractor.refract(written)
    assert (lines(result.calls), result.is_sure) == ([meant], True)


def test_several_calls_keep_their_order(refractor):
    for text in (f"[{MAIL}, {WEATHER}]", f"1. {MAIL}\n2. {WEATHER}", f"{MAIL}<tool_call>{OBJECT}</tool_call>"):
        result = refractor.refract(text)
        assert (lines(result.calls), result.is_sure) == ([MAIL, WEATHER], True)


def test_each_liberty_has_its_line_in_the_diff(refractor):
    result = refractor.refract('Here it is:\n```python\nfunctions.get_weather("Bern", days="3")\n```')
    assert [line for line in result.diff if line[0] in "-+"] == [
        "- Here it is:",
        "- ```python",
        '- functions.get_weather("Bern", days="3")',
        f"+ {WEATHER}",
        "- ```",
    ]
    assert result.diff[-2:] == ["? Take the calls out of their code fence.", "? Leave out the text around the calls."]
    assert (result.report.determination, len(result.changes)) == (False, 5)


@pytest.mark.parametrize("written", [WEATHER, OBJECT, f"[{WEATHER}, {MAIL}]", *TEMPLATES.values()])
def test_no_prefix_of_a_call_is_completed(refractor, written):
    whole, reported = lines(refractor.refract(written).calls), 0
    for end in range(1, len(written)):
        try:
            result = refractor.refract(written[:end])
        except InputError:  # too little to tell a call by
            continue
        reported += [issue.code for issue in result.issues] == ["cut_off"]
        assert lines(result.calls) in ([], whole), written[:end]
    assert reported >= len(ARGUMENTS) - 10


@pytest.mark.parametrize(
    "written",
    [
        f"{WEATHER}\nsend_mail(to=",
        f"<tool_call>{OBJECT}</tool_call>\n<tool_call>",
        {"name": "get_weather", "arguments": '{"city": "Bern", "days": 3'},
        {"choices": [{"finish_reason": "length", "message": {"tool_calls": [{"function": json.loads(OBJECT)}]}}]},
        {"stop_reason": "max_tokens", "content": [{"type": "tool_use", "name": "get_weather", "input": {"city": "B"}}]},
        {"type": "ai", "tool_calls": [], "invalid_tool_calls": [{"name": "get_weather", "args": '{"city": "Be'}]},
    ],
)
def test_cut_off_output_is_reported(refractor, written):
    result = refractor.refract(written)
    assert (result.report.determination, result.calls, "cut off" in result.advice()) == (False, [], True)
    assert "cut off" in generate_prompt(result, written, SPECS, prompt_type=PromptType.WITH_FIX)
    with pytest.raises(InputError, match="cut off"):
        read_calls(written)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("get_weather(city=input())", "never run"),
        ('get_weather(city="Bern", days=1+2)', "never run"),
        ('get_weather(city="Bern", city="Rome")', "twice"),
        ('{"name": "get_weather", "arguments": {"city": "Bern", "city": "Rome"}}', "twice"),
        ('{"name": "get_weather", "arguments": {"city": "Bern"}}, "days": 3}', "closed before"),
        ('{"name": "get_weather", "arguments": {"city": }}', "Cannot read"),
        ("math.sum(numbers=[1, 2, ...])", "Cannot read"),
        ("math.sum(numbers=1, 2)", "no name"),
        ("It is sunny (mostly).", "no tool call"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(refractor, written, cause):
    with pytest.raises(InputError, match=cause):
        refractor.refract(written)


def test_values_with_no_parameter_left_are_not_dropped(refractor):
    result = refractor.refract('get_weather("Bern", 3, True, "C")')
    assert (result.calls, "{city: string, days?: integer" in result.advice()) == ([], True)
    assert refractor.refract("math.sum(1, 2)").calls == []


def test_a_word_with_no_quotes_is_asked_about(refractor):
    result = refractor.refract("[get_weather(city=Bern, days=3)]")
    assert (lines(result.calls), len(result.doubts)) == ([WEATHER], 1)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ([MAIL, MAIL, MAIL], [MAIL]),
        ([WEATHER, MAIL, WEATHER, MAIL], [WEATHER, MAIL, WEATHER]),
        ([f"a = {MAIL}", f"b = {MAIL}"], [f"a = {MAIL}", f"b = {MAIL}"]),
        (["lock_door()", "unlock_door()", "lock_door()"], ["lock_door()", "unlock_door()", "lock_door()"]),
    ],
)
def test_a_repeated_write_is_asked_about(refractor, written, kept):
    result = refractor.refract(written)
    [doubt] = result.doubts
    assert (result.report.determination, lines(result.calls)) == (False, kept)
    assert f"+ confirm({doubt.label})" in result.diff
    assert not result.corrected_function_call().is_executable


def test_a_read_after_a_write_is_no_repeat(refractor):
    result = refractor.refract([WEATHER, MAIL, WEATHER])
    assert (lines(result.calls), result.issues) == ([WEATHER, MAIL, WEATHER], [])


@pytest.mark.parametrize("written", [f"Never call {MAIL} here.", f"Do not call {MAIL}", f"staging.{MAIL}"])
def test_a_write_that_may_not_be_meant_is_asked_about(refractor, written):
    result = refractor.refract(written)
    assert (lines(result.calls), len(result.doubts), "Try instead" in result.advice()) == ([MAIL], 1, False)


def test_a_run_takes_no_liberty():
    for text in (f"Never call {MAIL} here.", 'send_mail("ada", "Hi")'):
        with pytest.raises(InputError, match="Refraction does that"):
            read_calls(text)
    assert calls_in({"role": "assistant", "content": f"I could call {MAIL}"}) == []
