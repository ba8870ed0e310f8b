"""A tool call, and its one-line form: `label = Tool(key="value")`."""

import json
from typing import Any

from pydantic import BaseModel

RESULT_CALL = "var_result"  # NESTFUL's closing pseudo-call
CHECKS = "success criteria"  # the one argument of such a call that fails if a step's result does not meet them


class Call(BaseModel):
    """A call of the tool `name`. Later calls refer to its result as `$label.path$`."""

    name: str
    arguments: dict[str, Any] = {}
    label: str | None = None

    def __str__(self) -> str:
        def text(value: Any) -> str:
            return json.dumps(value, ensure_ascii=False, default=str)

        arguments = (
            f"{key if key.isidentifier() else text(key)}={text(value)}" for key, value in self.arguments.items()
        )
        return f"{self.label} = " * bool(self.label) + f"{self.name}({', '.join(arguments)})"


def is_check(call: Call) -> bool:
    return list(call.arguments) == [CHECKS]
