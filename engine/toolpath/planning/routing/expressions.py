"""Conditions in the filter languages of OData and SCIM."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal

from toolpath_ingest.model.map import FieldFacts, Operator

_OPERATORS = {"eq": "eq", "lt": "lt", "lte": "le", "gt": "gt", "gte": "ge"}


def filter_expression(
    language: Literal["odata", "scim"], conditions: Sequence[tuple[str, FieldFacts, Operator, Any]]
) -> str:
    """Returns the conditions that every such server can test, joined by `and`. The rest are left to the rows."""
    terms = []
    for path, facts, operator, value in conditions:
        is_text = isinstance(value, str) and facts.type == "string" and operator == "eq" and not facts.values
        is_number = isinstance(value, int | float) and facts.type in ("integer", "number", "boolean")
        if operator in _OPERATORS and (is_text or is_number) and re.fullmatch(r"[A-Za-z_][\w.]*", path):
            name = path.replace(".", "/") if language == "odata" else path
            terms.append(f"{name} {_OPERATORS[operator]} {_literal(language, value)}")
    return " and ".join(terms)


def _literal(language: str, value: Any) -> str:
    if language == "odata" and isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value, ensure_ascii=False)
