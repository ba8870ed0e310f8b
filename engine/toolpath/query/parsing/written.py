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
        """A repair edits lists and objects in place. Other values are the caller's own, and are not copied."""
        call = self.call.model_copy(update={"arguments": copied(self.call.arguments)})
        return replace(self, call=call, positional=copied(self.positional))


@dataclass
class ModelOutput:
    """`liberties` say what had to be overlooked or mended to read the calls, and `texts` what was written."""

    calls: list[Written] = field(default_factory=list)
    liberties: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def take_liberty(self, liberty: str) -> None:
        if liberty not in self.liberties:
            self.liberties.append(liberty)

    def lines(self) -> list[str]:
        """The side of a diff that the model wrote."""
        if self.liberties and self.texts:
            return [line for text in self.texts for line in text.splitlines() if line.strip()]
        return [str(each) for each in self.calls]


def copied(value: Any, depth: int = 0) -> Any:
    check_depth(depth)
    if type(value) is dict:
        return {str(key) if depth == 0 else key: copied(member, depth + 1) for key, member in value.items()}
    return [copied(member, depth + 1) for member in value] if type(value) is list else value
