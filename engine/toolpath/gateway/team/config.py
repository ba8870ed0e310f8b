"""The schema and reader of a team's config file. Its paths are relative to the file's folder."""

import contextlib
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import pydantic
import yaml
from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from toolpath.gateway.access import Writes
from toolpath.gateway.policy import ArgumentRule, Names
from toolpath.gateway.service import Limits
from toolpath.session import ReadOnly
from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.fetch import is_loopback, is_url, public_url
from toolpath_ingest.documents.lines import nodes_of, repeated_keys
from toolpath_ingest.documents.parsing import parse, read_text
from toolpath_ingest.documents.variables import expanded
from toolpath_ingest.model import Json
from toolpath_ingest.text.secrets import is_credential

DEFAULT_VIEW = "default"

_PLAIN_URL = "It must be an http or https URL with no credentials or query string"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PLAIN_MESSAGES = {
    "extra_forbidden": "There is no such key",
    "missing": "This key is required",
    "model_type": "It must be a mapping of keys to values",
    "dict_type": "It must be a mapping of keys to values",
}


def _with_variables(value: Any) -> Any:
    return expanded(value, strict=True) if isinstance(value, str) else value


def _resolved_path(path: str, info: ValidationInfo) -> str:
    """Returns a URL unchanged, and a path resolved against the config file's folder."""
    return path if is_url(path) else str(Path(str(info.context), Path(path).expanduser()))


def _by_reference(value: Any, info: ValidationInfo) -> str:
    if isinstance(value, dict) and list(value) == ["file"]:
        secret = read_text(Path(_resolved_path(_with_variables(str(value["file"])), info)))
    elif isinstance(value, str) and "${" in value:
        secret = expanded(value)
    else:
        raise ValueError("Give a secret by reference, as ${VARIABLE} or as {file: PATH}")
    if not secret.strip():
        raise ValueError("The secret is empty")
    return secret.strip()


def _without_plain_secrets(values: Any) -> Any:
    for name, value in values.items() if isinstance(values, dict) else ():
        if is_credential(str(name)) and "${" not in str(value):
            raise ValueError(f"{name} is a secret. Give it by reference, as ${{VARIABLE}}")
    return values


def is_secure_url(url: str) -> bool:
    return urlsplit(url).scheme == "https" or is_loopback(urlsplit(url).hostname or "")


def _requiring(test: Callable[[str], bool], problem: str) -> AfterValidator:
    def checked(value: str) -> str:
        if not test(value):
            raise ValueError(problem)
        return value

    return AfterValidator(checked)


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", expanded(value).strip())
    if match is None:
        raise ValueError("Write a duration as 30s, 15m, 2h or 1d")
    return float(match[1]) * _SECONDS[match[2]]


def _checked_rule(rule: ArgumentRule) -> ArgumentRule:
    if not rule.pin and not rule.forbid:
        raise ValueError("A rule needs `pin` or `forbid`")
    if not rule.tools:
        raise ValueError("`tools` is empty, so the rule applies to nothing. Name some, or remove the key")
    return rule.model_copy(update={"pin": _pin_value(rule.pin)})


def _pin_value(value: Any) -> Any:
    """Returns the value with its variables expanded. An empty one is refused, since most servers would ignore it."""
    if isinstance(value, dict):
        return {key: _pin_value(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_pin_value(member) for member in value]
    if value is None or ((filled := _with_variables(value)) == "" and value != ""):
        raise ValueError("A pinned value is empty")
    return filled


Text = Annotated[str, BeforeValidator(_with_variables)]
Location = Annotated[Text, AfterValidator(_resolved_path)]
File = Annotated[Location, _requiring(lambda path: Path(path).is_file(), "There is no such file")]
NewFile = Annotated[Location, _requiring(lambda path: Path(path).parent.is_dir(), "Its folder does not exist")]
Values = Annotated[dict[str, Text], BeforeValidator(_without_plain_secrets)]
Secret = Annotated[pydantic.SecretStr, BeforeValidator(_by_reference)]
Url = Annotated[Text, _requiring(lambda url: is_url(url) and url == public_url(url), _PLAIN_URL)]
SecureUrl = Annotated[Url, _requiring(is_secure_url, "It must be an https URL")]
Seconds = Annotated[pydantic.PositiveFloat, BeforeValidator(_seconds)]
Rules = list[Annotated[ArgumentRule, AfterValidator(_checked_rule)]]
CallerName = Annotated[str, Field(pattern=r"^[^:\s]+$")]  # a colon marks a caller that is known only by its JWT


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, value: Any) -> Any:
        return {} if value is None else value


class CredentialsConfig(Section):
    """The credentials for one upstream server. `env` is for an MCP server that is started by a command."""

    token: Secret | None = None
    api_key: Secret | dict[str, Secret] | None = None
    username: Text | None = None
    password: Secret | None = None
    client_id: Text | None = None
    client_secret: Secret | None = None
    token_url: Url | None = None
    client_cert: File | None = None
    client_key: File | None = None
    cookies: dict[str, Secret] = {}
    headers: Values = Field(default={}, repr=False)
    env: Values = Field(default={}, repr=False)

    def revealed(self) -> Json:
        """Returns the credentials with their secrets as plain text."""

        def plain(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: plain(member) for key, member in value.items()}
            return value.get_secret_value() if isinstance(value, pydantic.SecretStr) else value

        return {key: plain(value) for key, value in self}


class SourceConfig(Section):
    """Without `from`, the source is ingested some other way. `headers` are for fetching its document."""

    location: Location | None = Field(default=None, alias="from", repr=False)
    headers: Values = Field(default={}, repr=False)
    environment: Location | None = None
    base_url: Url | None = None
    ca_bundle: File | None = None
    credentials: CredentialsConfig | None = None


class ViewConfig(Section):
    sources: Names | None = None
    tags: Names | None = None
    allow: Names | None = None
    deny: Names = []
    read_only: ReadOnly = False
    writes: Writes = "refuse"
    approvers: Names = []
    pinned: Names = []
    arguments: Rules = []
    save_plans: bool = False

    @model_validator(mode="before")
    @classmethod
    def _no_blank_list(cls, value: Any) -> Any:
        """`allow:` with its entries commented out must not allow every tool."""
        for key in ("sources", "tags", "allow", "approvers"):
            if isinstance(value, dict) and key in value and not value[key]:
                raise ValueError(f"`{key}` is empty. Name some, or remove the key")
        return value


class CallerConfig(Section):
    token: Secret | None = None
    subject: Text | None = None
    view: str = DEFAULT_VIEW
    calls_per_minute: PositiveInt | None = None
    credentials: dict[str, CredentialsConfig] = {}


class JwtConfig(Section):
    """`audience` is the gateway's own public URL. A token gets the view of its first match in `groups`."""

    issuer: SecureUrl
    audience: Url
    jwks_url: SecureUrl
    scopes: Names = []
    subject_claim: str = "sub"
    groups_claim: str = "groups"
    groups: dict[str, str] = {}
    view: str | None = None


class SignInSource(Section):
    """An HTTP API needs its client and endpoints. An MCP server's are discovered, and its client can be registered."""

    client_id: Text | None = None
    client_secret: Secret | None = None
    scopes: Names | None = None
    issuer: SecureUrl | None = None
    authorization_url: SecureUrl | None = None
    token_url: SecureUrl | None = None
    revocation_url: SecureUrl | None = None
    parameters: dict[str, Text] = {}
    sync_as: str | None = None


class SignInConfig(Section):
    """`url` is where a browser reaches the gateway. The tokens are in `folder`, encrypted with `key`."""

    url: SecureUrl
    folder: NewFile
    key: Secret
    sources: dict[str, SignInSource]


class Config(Section):
    catalog: Text | None = None
    sources: dict[str, SourceConfig] = {}
    mcp_servers: dict[str, Json] = Field(default={}, alias="mcpServers", repr=False)
    mcp_config: Location | None = None
    map: File | None = None
    sync_every: Seconds | None = None
    hold_writes: bool = False
    observe: bool = False
    arguments: Rules = []
    views: dict[str, ViewConfig] = {DEFAULT_VIEW: ViewConfig()}
    callers: dict[CallerName, CallerConfig] = {}
    jwt: JwtConfig | None = None
    sign_in: SignInConfig | None = None
    audit: NewFile | None = None
    limits: Limits = Limits()

    @property
    def has_callers(self) -> bool:
        return "callers" in self.model_fields_set or self.jwt is not None

    @property
    def own_credentials(self) -> dict[str, dict[str, CredentialsConfig]]:
        """The credentials of each caller that has any, by source."""
        return {name: caller.credentials for name, caller in self.callers.items() if caller.credentials}


class ConfigError(SourceError):
    """Every problem of a config file. It quotes no value, since any could be a secret."""

    def __init__(self, path: Path, problems: list[str]) -> None:
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        super().__init__("\n  ".join([f"{path} has {count}:", *problems]))
        self.problems = problems


def read_config(path: Path) -> Config:
    text = read_text(path)
    content = parse(text, str(path))
    with contextlib.suppress(yaml.YAMLError):  # JSON with comments is not YAML
        if repeated := [f"Line {line}: {message}" for line, message in repeated_keys(nodes_of(text))]:
            raise ConfigError(path, repeated)
        content = _with_written_pins(content, yaml.load(text, _TextLoader))
    try:
        return Config.model_validate(content, context=path.resolve().parent)
    except pydantic.ValidationError as error:
        problems: dict[str, str] = {}
        for each in error.errors():
            problems.setdefault(_place(each), _message(each))  # a union fails once for each of its branches
        raise ConfigError(path, [f"{place}: {message}" for place, message in problems.items()]) from None


class _TextLoader(yaml.SafeLoader):
    """Reads each scalar as the text that was written. Only the merge key keeps its meaning."""

    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}


def _with_written_pins(value: Any, written: Any, is_pinned: bool = False) -> Any:
    """YAML reads `007` as 7 and `1.10` as 1.1. Such a pin stays text, until its parameter's type is known."""
    if isinstance(value, dict) and isinstance(written, dict):
        return {k: _with_written_pins(v, written.get(k), is_pinned or k == "pin") for k, v in value.items()}
    if isinstance(value, list) and isinstance(written, list):
        return [_with_written_pins(*pair, is_pinned) for pair in zip(value, written, strict=True)]
    is_changed = isinstance(written, str) and not isinstance(value, str) and json.dumps(value, default=str) != written
    return written if is_pinned and is_changed and value is not None else value


def _place(error: ErrorDetails) -> str:
    keys = [str(key) for key in error["loc"] if not re.search(r"\[|^bool$", str(key))]  # without union branches
    return ".".join(keys) or "The file"


def _message(error: ErrorDetails) -> str:
    if error["loc"][-2:] == ("read_only", "bool"):
        return "It must be true, false or strict."
    message = _PLAIN_MESSAGES.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return f"{message.removesuffix('.')}."
