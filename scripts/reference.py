"""Writes what is generated from the code: the CLI and Python references, and the index behind `toolpath --help`."""

import ast
import functools
import inspect
import json
import re
import sys
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel

from toolpath.cli import JOBS, commands_in
from toolpath_ingest.graph.maps.file import map_schema

ROOT = Path(__file__).parent.parent
NOTICE = "Generated from the code by `make reference`."
WIDTH = 120
COMMON_OPTIONS = {"--catalog", "--json"}
OTHER_MODULES = ("toolpath.servers", "toolpath.integration.providers")
TOPICS = {  # by the start of the module that defines a name; the first match counts
    "The catalog": ("toolpath.catalog", "toolpath.curator"),
    "Sources and tools": ("toolpath_ingest",),
    "Search and selection": ("toolpath.search", "toolpath.reading"),
    "Calls and plans": ("toolpath.query", "toolpath.planning"),
    "Refraction": ("toolpath.repair", "toolpath.defining", "toolpath.integration"),
    "Runs": ("toolpath.running",),
    "Quality Lab and learning": ("toolpath.lab", "toolpath.learning"),
    "Reports": ("toolpath.reports",),
    "Errors": ("toolpath_cypher",),
    "Others": ("",),
}


def generated():
    """Each file's path and text."""
    return {
        ROOT / "engine/toolpath/cli/index.py": command_index(),
        ROOT / "docs/cli.md": cli_page(),
        ROOT / "docs/python.md": python_page(),
        ROOT / "docs/map.schema.json": json.dumps(map_schema(), indent=1) + "\n",
    }


def command_index():
    lines = [f'"""Each command\'s module and summary. {NOTICE}"""', "", "# fmt: off", "COMMANDS = {"]
    for module in JOBS:
        for name, command in commands_in(module).items():
            lines.append(f'    "{name}": ("{module}", {json.dumps(command.get_short_help_str(88))}),')
    return "\n".join([*lines, "}", ""])


def cli_page():
    lines = ["# CLI reference", "", NOTICE, ""]
    lines += [
        "Every command takes `--verbose` (`-v`), `--help` (`-h`) and `--catalog` (`-c`, or `TOOLPATH_CATALOG`).",
        "`toolpath approvals` takes `--url` (or `TOOLPATH_URL`) in place of `--catalog`.",
        "`toolpath --version` prints the version.",
        "All but the servers take `--json`. A failure is one line on stderr and exit code 1. Wrong usage exits with 2.",
    ]
    for module in JOBS:
        for name, command in commands_in(module).items():
            lines += command_section(name, command)
    return "\n".join([*lines, ""])


def command_section(name, command):
    if children := getattr(command, "commands", None):
        return [line for child, inner in children.items() for line in command_section(f"{name} {child}", inner)]
    lines = ["", f"## toolpath {name}", "", inspect.cleandoc(command.help or "")]
    own = [each for each in command.params if not COMMON_OPTIONS & set(each.opts)]
    if rows := [parameter_row(each, command.callback) for each in own]:
        lines += ["", "| | Default | |", "| --- | --- | --- |", *rows]
    return lines


def parameter_row(parameter, function):
    if parameter.param_type_name == "argument":
        usage = parameter.name.upper() + ("..." if parameter.nargs == -1 else "")
    else:
        usage = ", ".join([*parameter.opts, *parameter.secondary_opts])
        usage += f" {parameter.metavar}" if parameter.metavar else ""
    default = parameter.default
    shown = "" if default is None or default is False else f"`{default}`"
    text = parameter.help or ""
    if choices := choices_of(function, parameter.name):
        text += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    cells = [f"`{usage}`", "required" if parameter.required else shown, text.strip()]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def choices_of(function, name):
    annotation = get_type_hints(function).get(name)
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def python_page():
    package = import_module("toolpath")
    topics = {topic: [] for topic in TOPICS}
    for name, module in sorted(listed_names().items()):
        topic = next(topic for topic, starts in TOPICS.items() if module.startswith(starts))
        topics[topic].append((name, getattr(package, name)))
    for module in OTHER_MODULES:
        topics[module] = list(public_members(import_module(module)))
    lines = ["# Python reference", "", f"{NOTICE} Names are in `toolpath` unless their heading is another module."]
    for topic, members in topics.items():
        if topic == "Errors":
            lines += ["", "## Errors", "", "| Error | Is a | |", "| --- | --- | --- |"]
            lines += [f"| `{name}` | `{error.__base__.__name__}` | {summary(error)} |" for name, error in members]
        elif members:
            lines += ["", f"## {topic}"]
            lines += [line for name, value in members for line in entry(name, value)]
    return "\n".join([*lines, ""])


def listed_names():
    """Each public name, with the module that defines it."""
    stub = (ROOT / "engine/toolpath/__init__.pyi").read_text(encoding="utf-8")
    imports = [each for each in ast.parse(stub).body if isinstance(each, ast.ImportFrom)]
    return {imported.name: each.module for each in imports for imported in each.names}


def public_members(module):
    if hasattr(module, "__all__"):
        return [(name, getattr(module, name)) for name in module.__all__]
    functions = inspect.getmembers(module, inspect.isfunction)
    return [(name, each) for name, each in functions if each.__module__ == module.__name__ and name[0] != "_"]


def entry(name, value):
    lines = ["", f"### {name}"]
    if inspect.isfunction(value):
        return lines + described(signature(name, value), value)
    if not inspect.isclass(value):
        return lines + code(f"{name} = {short(value)}")
    lines += described(constructor(name, value), value)
    for member, method in methods_of(value).items():
        if isinstance(method, property):
            returns = inspect.signature(method.fget).return_annotation
            lines += described(f"{name}.{member}: {short(returns)}", method)
        else:
            lines += described(signature(f"{name}.{member}", getattr(value, member)), getattr(value, member))
    return lines


def constructor(name, owner):
    if issubclass(owner, BaseModel):
        return "\n".join([name, *(f"    {key}: {short(each.annotation)}" for key, each in owner.model_fields.items())])
    if issubclass(owner, Enum):
        return f"{name}: {', '.join(owner.__members__)}"
    if inspect.isfunction(owner.__init__) and not getattr(owner, "_is_protocol", False):
        return signature(name, owner.__init__).removesuffix(" -> None")
    return name


def methods_of(owner):
    ours = [base for base in reversed(owner.__mro__) if base.__module__.startswith("toolpath")]
    return {
        name: member
        for base in ours
        for name, member in vars(base).items()
        if not name.startswith(("_", "model_"))
        and (inspect.isfunction(member) or isinstance(member, property | classmethod | staticmethod))
    }


@functools.cache
def type_imports(module):
    """The names that a module imports only for type checkers."""
    names = {}
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec("\n".join(map(ast.unparse, node.body)), names)
    return names


def signature(name, function):
    found = inspect.signature(function, locals=type_imports(inspect.getmodule(function)), eval_str=True)
    parts = []
    for each in found.parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        if each.name != "self":
            parts.append(parameter_text(each))
    start = "async " if inspect.iscoroutinefunction(function) else ""
    returns = "" if found.return_annotation is found.empty else f" -> {short(found.return_annotation)}"
    line = f"{start}{name}({', '.join(parts)}){returns}"
    return line if len(line) <= WIDTH else f"{start}{name}(\n" + "".join(f"    {p},\n" for p in parts) + f"){returns}"


def parameter_text(parameter):
    stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
    text = stars + parameter.name
    if parameter.annotation is not parameter.empty:
        text += f": {short(parameter.annotation)}"
    if parameter.default is not parameter.empty:
        is_plain = isinstance(parameter.default, str | int | float | tuple | None)
        text += f" = {parameter.default!r}" if is_plain else " = ..."
    return text


def short(annotation):
    """A type without its modules, written alike under every Python."""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    text = re.sub(r"\b(?:[a-z_]\w*\.)+(?=[A-Za-z])|~", "", text).replace("NoneType", "None")
    text = re.sub(r"ForwardRef\('([^']*)'\)", r"\1", text)
    while union := re.search(r"\b(Union|Optional)\[", text):
        members, end = bracketed(text, union.end())
        text = text[: union.start()] + " | ".join(members + (["None"] if union[1] == "Optional" else [])) + text[end:]
    return text


def bracketed(text, start):
    """The comma-separated members from `start` to the closing bracket, and the place after that."""
    members, depth = [], 0
    for at in range(start, len(text)):
        if depth == 0 and text[at] in ",]":
            members.append(text[start:at].strip())
            start = at + 1
            if text[at] == "]":
                break
        depth += (text[at] in "[(") - (text[at] in "])")
    return members, start


def described(declaration, value):
    own = vars(value).get("__doc__") if inspect.isclass(value) else value.__doc__
    is_written = own and not own.startswith(f"{getattr(value, '__name__', '')}(")  # a dataclass makes one up
    return code(declaration) + (["", inspect.cleandoc(own)] if is_written else [])


def code(text):
    return ["", "```py", text, "```"]


def summary(value):
    return " ".join(inspect.getdoc(value).split())


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
        print(f"Wrote {path.relative_to(ROOT)}", file=sys.stderr)
