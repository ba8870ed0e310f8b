r"""How a plan writes a reference, as in `$var1.items[0].id$`. A literal `$` is written `\$`.

Saved plans hold references, so ingest writes them too. `toolpath.query.references` reads what is in their brackets.
"""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import count

REFERENCE = re.compile(r"\\\$|\$([^\W\d]\w*)((?:\.(?!\s)|\[)[^$\n]*)?\$")
_STRING = r'"(?:[^"\\]|\\.)*+"'
_BRACKETS = re.compile(rf'\[(?:{_STRING}|\[(?:{_STRING}|[^\[\]"])*+\]|[^\[\]"])*+\]')


@dataclass(frozen=True)
class Ref:
    """A step's result or a parameter, at a path."""

    label: str
    path: str = ""  # as written, with its leading dot or bracket

    def __str__(self) -> str:
        return f"${self.label}{self.path}$"

    @property
    def contract_path(self) -> str:
        """The path as a tool's contract writes it, such as `items[].id`."""
        return _BRACKETS.sub(lambda item: "" if item[0].endswith("itself]") else "[]", self.path).removeprefix(".")


def escaped(text: str) -> str:
    """Returns the text with its `$` escaped, if it would otherwise read as a reference."""
    return text.replace("$", "\\$") if REFERENCE.search(text) else text


def bracketed_json(value: object) -> str:
    """Returns a value as JSON for a reference's brackets, where a `$` would end the reference."""
    return json.dumps(value, ensure_ascii=False).replace("$", "\\u0024")


def fresh_name(wanted: str, taken: Collection[str]) -> str:
    """Returns a valid label like `wanted` that is not among `taken`."""
    safe = re.sub(r"^(?=\d)", "_", re.sub(r"\W+", "_", wanted).strip("_")) or "value"
    return next(name for number in count(1) if (name := safe + f"_{number}" * (number > 1)) not in taken)
