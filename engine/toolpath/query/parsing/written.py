"""Calls as a model wrote them, before any tool's schema is known."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from toolpath.query.call import Call
from toolpath.query.parsing.literals import check_depth


@dataclass
class Written:
    call: Call
    positional: list[Any] = field(default_factory=list)
    is_in_prose: bool = False  # it stands inside a sentence, which may only be talking about it
    is_record: bool = False  # its arguments stand beside its name, as in any data about a named thing
    unquoted: list[str] = field(default_factory=list)  # bare words that were read as text, and may be variables

    def __str__(self) -> str:
        named = str(Call(name="", arguments=self.call.arguments))[1:-1]
        values = [json.dumps(value, ensure_ascii=False, default=str) for value in self.positional]
        arguments = ", ".join(filter(None, [*values, named]))
        label = f"{self.call.label} = " if self.call.label else ""
        return f"{label}{self.call.name}({arguments})"

    def copy(self) -> "Written":
        """Returns a copy whose lists and dicts a repair may edit. Other values are the caller's, and are shared."""
        call = self.call.model_copy(update={"arguments": copied(self.call.arguments)})
        return replace(self, call=call, positional=copied(self.positional))


@dataclass
class ModelOutput:
    """The parsed calls, the `fixes` that parsing them needed, and the `texts` that the model wrote."""

    calls: list[Written] = field(default_factory=list)
    fixes: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def add_fix(self, fix: str) -> None:
        if fix not in self.fixes:
            self.fixes.append(fix)

    def lines(self) -> list[str]:
        """Returns the model's side of a diff."""
        if self.fixes and self.texts:
            return [line for text in self.texts for line in text.splitlines() if line.strip()]
        return [str(each) for each in self.calls]


def copied(value: Any, depth: int = 0) -> Any:
    check_depth(depth)
    if type(value) is dict:
        return {str(key) if depth == 0 else key: copied(member, depth + 1) for key, member in value.items()}
    return [copied(member, depth + 1) for member in value] if type(value) is list else value
