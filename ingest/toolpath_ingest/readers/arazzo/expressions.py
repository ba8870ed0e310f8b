"""Runtime expressions such as `$steps.find.outputs.id`, as the references of a plan."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, unquote

from toolpath_ingest.documents.refs import pointer_to, pointer_tokens
from toolpath_ingest.documents.values import text_of
from toolpath_ingest.model import Json
from toolpath_ingest.model.references import Ref
from toolpath_ingest.text.names import misspelling_of

_KINDS = "inputs|steps|workflows|outputs|response|request|message|components|sourceDescriptions|url|method|statusCode"
_EXPRESSION = re.compile(rf"\$({_KINDS})(?:\.(.*))?", re.DOTALL)
EMBEDDED = re.compile(rf"\{{(\$(?:{_KINDS})\b[^{{}}]*)\}}")
_PATH_SEGMENT = re.compile(r"""\.([^\W\d][\w-]*+)|\[(\d+)\]|\['([^'\\]+)'\]|\["([^"\\]+)"\]""")

ABSENT = object()  # an input that a calling workflow does not pass


class WorkflowError(Exception):
    """A workflow has a feature or a mistake that a plan cannot run."""


class Problems:
    """The faults and warnings of one workflow, each with the place that was being read."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.warnings: list[tuple[str, str]] = []  # each with its code
        self._place = ""

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Records a fault in the block, and goes on after it to find the others."""
        outer, self._place = self._place, place
        try:
            yield
        except (WorkflowError, RecursionError) as error:
            cause = error if isinstance(error, WorkflowError) else "a value is nested too deep"
            if (fault := f"{place}: {cause}.") not in self.faults:
                self.faults.append(fault)
        finally:
            self._place = outer

    def doubtful(self, message: str) -> None:
        self.warnings.append(("doubtful_workflow", f"{self._place}: {message}."))

    def unsupported(self, message: str) -> None:
        self.warnings.append(("unsupported", f"{self._place}: {message}."))


class Template(tuple[Any, ...]):
    """The parts of a string with embedded expressions."""


@dataclass
class ExpressionScope:
    """What expressions can refer to. An unavailable output is stored as an error, and raised where it is used."""

    input_at: Callable[[str], Any]
    steps: dict[str, Json] = field(default_factory=dict)
    workflows: dict[str, Json] = field(default_factory=dict)
    result: Ref | None = None  # of the step whose outputs are being read
    outputs: Json | None = None  # of the workflow that this step called

    def value_of(self, written: Any) -> Any:
        if isinstance(written, dict) and _is_selector(written):
            return at(self.value_of(written["context"]), f"#{_pointer_of(written)}")
        if isinstance(written, dict):
            return {key: self.value_of(member) for key, member in written.items()}
        if isinstance(written, list):
            return [self.value_of(member) for member in written]
        if not isinstance(written, str):
            return written
        if _EXPRESSION.fullmatch(written.strip()):
            return self._expression(written.strip())
        head = re.match(r"\{?\$(\w+)\.\w", written)
        if head and (meant := misspelling_of(head[1].lower(), _KINDS.split("|"))) not in (None, head[1]):
            raise WorkflowError(f"${head[1]} is no expression, but ${meant} is")
        if whole := EMBEDDED.fullmatch(written):
            return self._expression(whole[1])
        pieces = EMBEDDED.split(written)
        parts = Template(self._expression(piece) if index % 2 else piece for index, piece in enumerate(pieces))
        return parts if len(parts) > 1 else written

    def _expression(self, written: str) -> Any:
        match = _EXPRESSION.fullmatch(written)
        kind, rest = (match[1], match[2] or "") if match else ("", "")
        if kind == "inputs" and rest:
            return self.input_at(rest)
        if kind == "outputs" and self.outputs is not None:
            return _member(self.outputs, rest, written)
        if kind == "response" and self.result and re.match(r"body($|[#.\[])", rest):
            return at(self.result, rest.removeprefix("body"))
        if kind in ("steps", "workflows"):
            owners = self.steps if kind == "steps" else self.workflows
            owner, is_output, name = rest.partition(".outputs.")
            if not is_output or owner not in owners:
                raise WorkflowError(f"{written} is not the output of an earlier {kind.removesuffix('s')}")
            return _member(owners[owner], name, written)
        raise WorkflowError(f"{written[:200]} is not available: a plan sees its inputs and the bodies of responses")


def _is_selector(written: Json) -> bool:
    members = {key for key in written if not str(key).startswith("x-")}
    return members == {"context", "selector", "type"} and reads_as_expression(text_of(written["context"]))


def _pointer_of(selector: Json) -> str:
    """Returns a Selector Object as a JSON Pointer. A JSONPath may have only names and indexes."""
    language, path = text_of(selector, "type") or text_of(selector, "type", "type"), text_of(selector["selector"])
    if language == "jsonpath" and re.fullmatch(rf"\$(?:{_PATH_SEGMENT.pattern})*", path):
        path = pointer_to("".join(groups) for groups in _PATH_SEGMENT.findall(path))
    elif language != "jsonpointer":
        raise WorkflowError(f"the {language} selector `{path[:200]}` is more than a path to one value")
    return quote(path)


def reads_as_expression(text: str) -> bool:
    return bool(_EXPRESSION.fullmatch(text.strip()) or EMBEDDED.search(text))


def split_name(written: str, names: Any) -> tuple[str, str] | None:
    """Returns the longest of the names that the text starts with, and the path after it. A name may hold a dot."""
    ends = [found.start() for found in re.finditer(r"[.#\[]", written[:500])] + [len(written)]
    return next(((written[:end], written[end:]) for end in reversed(ends) if written[:end] in names), None)


def _member(outputs: Json, written: str, whole: str) -> Any:
    found = split_name(written, outputs)
    if found is None:
        raise WorkflowError(f"{whole} names an output that is not defined")
    if isinstance(value := outputs[found[0]], WorkflowError):
        raise value
    return at(value, found[1])


def at(value: Any, path: str) -> Any:
    """Returns the part of a value at a JSON Pointer, or at a dotted path, which many documents use instead."""
    for token in _tokens(path):
        if isinstance(value, Ref):
            value = replace(value, path=value.path + (f"[{token}]" if isinstance(token, int) else f".{token}"))
        elif isinstance(value, dict):
            value = value.get(str(token), ABSENT)
        elif isinstance(value, list) and isinstance(token, int) and token < len(value):
            value = value[token]
        else:
            return ABSENT
    return value


def _tokens(path: str) -> Iterator[str | int]:
    dotted, _, pointer = path.partition("#")
    if pointer and not pointer.startswith("/"):
        raise WorkflowError(f"{path} is not a JSON Pointer")
    for piece in [*dotted.split("."), *pointer_tokens(unquote(pointer))]:
        for token in filter(None, re.split(r"\[(\d+)\]\.?", piece)):
            if re.search(r"[\[\]$\n]|^[\s*]", token):
                raise WorkflowError(f"{path} is not a path to one value")
            yield int(token) if re.fullmatch(r"0|[1-9]\d{0,3}", token) else token
