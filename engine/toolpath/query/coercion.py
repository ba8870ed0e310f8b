"""The same value in another type, as when a model writes "5" for 5."""

import json
import re
from decimal import Decimal
from typing import Any

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,100})?([eE][-+]?[0-9]{1,2})?")  # as JSON has it
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def coerced(value: Any, wanted: str | None) -> Any:
    """Returns the value in the wanted type, or None if that cannot hold it exactly. No number holds "01234"."""
    if not isinstance(value, str | int | float):
        return None
    if wanted == "string":
        return value if isinstance(value, str) else json.dumps(value)
    text = str(value).strip()
    if wanted == "boolean":
        return _BOOLEANS.get(text.lower())
    if wanted not in ("integer", "number") or not _NUMBER.fullmatch(text):
        return None
    number = Decimal(text)
    if wanted == "integer":
        return int(number) if number == int(number) else None
    if text.lstrip("-").isdigit():
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else None


def listed(names: Any) -> Any:
    """Returns a single name as a list of one, and anything else unchanged."""
    return [names] if isinstance(names, str) else names
