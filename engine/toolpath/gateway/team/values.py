"""The kinds of value in a team's file: paths, secrets, URLs, times and rules."""

import re
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    PositiveFloat,
    SecretStr,
    StringConstraints,
    ValidationInfo,
)

from toolpath.gateway.policy import ArgumentRule
from toolpath.query.coercion import listed
from toolpath_ingest.documents.fetch import is_loopback, is_url, public_url
from toolpath_ingest.documents.parsing import decode, read_file
from toolpath_ingest.documents.variables import expanded
from toolpath_ingest.readers.plans import is_credential

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _filled(value: Any) -> Any:
    return expanded(value, strict=True) if isinstance(value, str) else value


def _beside_file(path: str, info: ValidationInfo) -> Path:
    assert info.context is not None
    return Path(info.context["folder"], Path(path).expanduser())


def _located(value: str, info: ValidationInfo) -> str:
    return value if is_url(value) else str(_beside_file(value, info))


def _by_reference(value: Any, info: ValidationInfo) -> str:
    if isinstance(value, dict) and list(value) == ["file"]:
        path = _beside_file(_filled(str(value["file"])), info)
        secret = decode(read_file(path), str(path))
    elif isinstance(value, str) and "${" in value:
        secret = expanded(value)
    else:
        raise ValueError("A secret is given by reference, as ${VARIABLE} or as {file: PATH}")
    if not secret.strip():
        raise ValueError("The secret is empty")
    return secret.strip()


def _without_plain_secrets(values: Any) -> Any:
    for name, value in values.items() if isinstance(values, dict) else ():
        if is_credential(str(name)) and "${" not in str(value):
            raise ValueError(f"{name} is a secret, and is given by reference, as ${{VARIABLE}}")
    return values


def _existing(path: str) -> str:
    if not Path(path).is_file():
        raise ValueError("There is no such file")
    return path


def _in_a_folder(path: str) -> str:
    if not Path(path).parent.is_dir():
        raise ValueError("Its folder does not exist")
    return path


def _plain_url(url: str) -> str:
    if not is_url(url) or url != public_url(url):
        raise ValueError("It must be an http or https URL with no login or query")
    return url


def _protected_url(url: str) -> str:
    if urlsplit(url).scheme != "https" and not is_loopback(urlsplit(url).hostname or ""):
        raise ValueError("It must be an https URL")
    return url


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", expanded(value).strip())
    if match is None:
        raise ValueError("A time is written as 30s, 15m, 2h or 1d")
    return float(match[1]) * _SECONDS[match[2]]


def _with_filled_pins(rule: ArgumentRule) -> ArgumentRule:
    if not rule.pin and not rule.forbid:
        raise ValueError("A rule needs `pin` or `forbid`")
    if not rule.tools:
        raise ValueError("`tools` is empty, so the rule guards nothing. Name some, or leave the key out")
    return rule.model_copy(update={"pin": _pinned(rule.pin)})


def _pinned(value: Any) -> Any:
    """An empty filter is no filter to most servers."""
    if isinstance(value, dict):
        return {key: _pinned(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_pinned(member) for member in value]
    if value is None or ((filled := _filled(value)) == "" and value != ""):
        raise ValueError("A pinned value is empty")
    return filled


Text = Annotated[str, BeforeValidator(_filled)]
Names = Annotated[list[str], BeforeValidator(listed)]
Location = Annotated[Text, AfterValidator(_located)]
File = Annotated[Location, AfterValidator(_existing)]
NewFile = Annotated[Location, AfterValidator(_in_a_folder)]
Values = Annotated[dict[str, Text], BeforeValidator(_without_plain_secrets)]
Secret = Annotated[SecretStr, BeforeValidator(_by_reference)]
Url = Annotated[Text, AfterValidator(_plain_url)]
ProtectedUrl = Annotated[Url, AfterValidator(_protected_url)]
Seconds = Annotated[PositiveFloat, BeforeValidator(_seconds)]
Rules = list[Annotated[ArgumentRule, AfterValidator(_with_filled_pins)]]
CallerName = Annotated[str, StringConstraints(pattern=r"^[^:\s]+$")]  # a colon marks one that only a JWT names
