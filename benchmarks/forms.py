"""Right calls in the wrong forms that models write, several at once. This needs no database.

The calls are Seal-Tools' gold ones. The forms are generated, so this shows how they combine with real names and
values, and not how often a model writes something that is not among them.
"""

import json
import random
from collections import Counter, defaultdict

from benchmarks.common import row
from benchmarks.corrupt import read_jsonl
from toolpath import Call, InputError, Refractor
from toolpath.repair.checks import check


def python(name, arguments):
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"


def tags(name, arguments):
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in arguments.items()}
    members = "".join(f"<parameter={key}>\n{text}\n</parameter>\n" for key, text in texts.items())
    return f"<function={name}>\n{members}</function>"


SYNTAXES = {
    "Python": python,
    "Python list": lambda name, arguments: f"[{python(name, arguments)}]",
    "one object": lambda name, arguments: f"{name}({json.dumps(arguments)})",
    "JSON": lambda name, arguments: json.dumps({"name": name, "parameters": arguments}, indent=2),
    "JSON in a string": lambda name, arguments: json.dumps(
        {"function": {"name": name, "arguments": json.dumps(arguments)}}
    ),
    "Python literals": lambda name, arguments: repr({"name": name, "arguments": arguments})[:-1] + ",}",
    "a tag for each argument": tags,
}
FRAMES = {
    "bare": "{0}",
    "prose": "Sure! Here's the call (with your values):\n{0}\nLet me know if that's all.",
    "fence": "```json\n{0}\n```",
    "tag": "<tool_call>\n{0}\n</tool_call>",
    "reasoning": "<think>The user's request needs one call.</think>\n{0}",
    "repeated": "{0}\n{0}",
}
NAMES = {
    "own name": lambda name: name,
    "prefix": lambda name: f"functions.{name}",
}
VALUES = {
    "own types": lambda value: value,
    "all strings": lambda value: value if isinstance(value, str) else json.dumps(value),
}


def main(data):
    folder, rng = data / "suites" / "seal-tools", random.Random(0)
    refractor = Refractor(json.loads((folder / "catalog.json").read_text()))
    tallies = defaultdict(Counter)
    for call in gold_calls(folder, refractor):
        syntax, frame, name, value = (rng.choice(list(each)) for each in (SYNTAXES, FRAMES, NAMES, VALUES))
        arguments = {key: VALUES[value](each) for key, each in call.arguments.items()}
        written = SYNTAXES[syntax](NAMES[name](call.name), arguments)
        outcome = judged(refractor, FRAMES[frame].format(written), [call])
        for group in (syntax, frame, name, value, "all"):
            tallies[group][outcome] += 1
        tallies["cut off"][judged(refractor, written[: rng.randrange(1, len(written))], [])] += 1
    row("form", "cases", "right", "refused", "wrong")
    for group in (*SYNTAXES, *FRAMES, *NAMES, *VALUES, "all", "cut off"):
        tally = tallies[group]
        row(group, tally.total(), *(tally[outcome] / tally.total() for outcome in ("right", "refused", "wrong")))


def gold_calls(folder, refractor):
    """Those that are right as they stand, and take nothing from another call."""
    for case in read_jsonl(folder / "cases.jsonl"):
        for call in case["calls"]:
            alone = Call(name=call["name"], arguments=call["arguments"])
            tool = refractor.tool(alone.name)
            if tool and "$" not in str(alone) and not check([alone], {alone.name: tool}, {}):
                yield alone


def judged(refractor, text, expected):
    try:
        calls = refractor.refract(text).calls
    except InputError:
        return "refused"
    if [(call.name, call.arguments) for call in calls] == [(call.name, call.arguments) for call in expected]:
        return "right"
    print("missed:", repr(text[:300]))
    return "wrong" if calls else "refused"
