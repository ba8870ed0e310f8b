"""The JSON Schema validator for arguments, some of which are not known until a run."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any

from toolpath_ingest.model import Json

if TYPE_CHECKING:
    from jsonschema import ValidationError

# APIs read `pattern` and `format` too differently for a sure verdict, and a stored schema holds no `$ref`.
_KEYWORDS = """type enum anyOf properties required additionalProperties items uniqueItems multipleOf minimum
    maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems minProperties maxProperties"""


class Pending:
    """Stands for a reference, a find or a Python object. It fits any schema, and equals nothing else."""

    def __init__(self, written: Any) -> None:
        self._written = written

    def __str__(self) -> str:
        return str(self._written)


def errors(value: Any, schema: Json) -> list["ValidationError"]:
    return list(_validator()(schema).iter_errors(value))


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator, validators

    library = {name: Draft202012Validator.VALIDATORS[name] for name in _KEYWORDS.split()}

    def check_type(validator: Any, types: Any, value: Any, schema: Json) -> Iterator["ValidationError"]:
        if not isinstance(value, Pending):
            yield from library["type"](validator, types, value, schema)

    def check_enum(validator: Any, choices: Any, value: Any, schema: Json) -> Iterator["ValidationError"]:
        # Specs put an item's choices on its list, and list numbers as the choices of a string.
        if not isinstance(value, Pending | list) and str(value) not in map(str, choices):
            yield from library["enum"](validator, choices, value, schema)

    def check_multiple(validator: Any, step: Any, value: Any, schema: Json) -> Iterator["ValidationError"]:
        if type(value) in (int, float):  # as decimals: in floats, 19.99 is no multiple of 0.01
            yield from library["multipleOf"](validator, Fraction(str(step)), Fraction(str(value)), schema)

    own: dict[str, Any] = {"type": check_type, "enum": check_enum, "multipleOf": check_multiple}
    return validators.create(meta_schema={}, validators=library | own, type_checker=Draft202012Validator.TYPE_CHECKER)
