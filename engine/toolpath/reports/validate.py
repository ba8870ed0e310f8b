"""A program that prints openapi-spec-validator's findings for the JSON document on its standard input."""

import json
import sys
from itertools import islice
from typing import Any

_MAX_FINDINGS = 50


def _local_only(node: dict[str, Any]) -> dict[str, Any]:
    """Returns `{}` in place of an outside reference, which the validator would fetch."""
    return {} if isinstance(node.get("$ref"), str) and not node["$ref"].startswith("#") else node


def main() -> None:
    from openapi_spec_validator.shortcuts import get_validator_cls

    text = sys.stdin.read()
    document = json.loads(text, object_hook=_local_only)
    if document.get("paths") != json.loads(text).get("paths") and "$ref" not in json.dumps(document.get("paths")):
        raise SystemExit(1)  # all that matters is in other files
    for error in islice(get_validator_cls(document)(document).iter_errors(), _MAX_FINDINGS):
        where = "/".join(map(str, error.absolute_path)) or "document"
        # The message quotes the value, which can be long or secret.
        message = error.message if len(error.message) <= 160 else f"It breaks the `{error.validator}` rule."
        print(json.dumps({"where": where, "message": message}), flush=True)


if __name__ == "__main__":
    main()
