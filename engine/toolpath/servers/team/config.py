"""The file that describes a team's gateway. A path in it starts at the file's folder."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    SecretStr,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from toolpath.integration.gateway.policy import ArgumentRule
from toolpath.servers.guard import is_loopback
from toolpath.servers.service import Limits
from toolpath.session import ReadOnly
from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.fetch import is_url, public_url
from toolpath_ingest.documents.parsing import decode, parse, read_file
from toolpath_ingest.documents.variables import expanded
from toolpath_ingest.graph.saved_plans import SAVED_PLANS
from toolpath_ingest.model import Json

DEFAULT_VIEW = "default"

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PLAIN_MESSAGES = {
    "extra_forbidden": "There is no such key",
    "missing": "This key is needed",
    "model_type": "It must hold keys and values",
    "dict_type": "It must hold keys and values",
}


def _filled(value: Any) -> Any:
    return expanded(value) if isinstance(value, str) else value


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


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _with_filled_pins(rule: ArgumentRule) -> ArgumentRule:
    if not rule.pin and not rule.forbid:
        raise ValueError("A rule needs `pin` or `forbid`")
    return rule.model_copy(update={"pin": {path: _filled(value) for path, value in rule.pin.items()}})


Text = Annotated[str, BeforeValidator(_filled)]
Names = Annotated[list[str], BeforeValidator(_listed)]
Location = Annotated[Text, AfterValidator(_located)]
Secret = Annotated[SecretStr, BeforeValidator(_by_reference)]
Url = Annotated[Text, AfterValidator(_plain_url)]
ProtectedUrl = Annotated[Url, AfterValidator(_protected_url)]
Seconds = Annotated[PositiveFloat, BeforeValidator(_seconds)]
Rules = list[Annotated[ArgumentRule, AfterValidator(_with_filled_pins)]]
CallerName = Annotated[str, StringConstraints(pattern=r"^[^:\s]+$")]  # a colon marks one that only a JWT names


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, value: Any) -> Any:
        return {} if value is None else value


class Credentials(Part):
    """What one upstream server is shown. `env` is for an MCP server that is started by a command."""

    token: Secret | None = None
    api_key: Secret | dict[str, Secret] | None = None
    username: Text | None = None
    password: Secret | None = None
    client_id: Text | None = None
    client_secret: Secret | None = None
    token_url: Url | None = None
    client_cert: Location | None = None
    client_key: Location | None = None
    cookies: dict[str, Secret] = {}
    headers: dict[str, Text] = Field(default={}, repr=False)
    env: dict[str, Text] = Field(default={}, repr=False)


class SourceConfig(Part):
    """Without `from`, the source is ingested some other way. `headers` are for fetching its document."""

    location: Location | None = Field(default=None, alias="from", repr=False)
    headers: dict[str, Text] = Field(default={}, repr=False)
    environment: Location | None = None
    base_url: Url | None = None
    ca_bundle: Location | None = None
    credentials: Credentials | None = None


class ViewConfig(Part):
    sources: Names | None = None
    tags: Names | None = None
    allow: Names | None = None
    deny: Names = []
    read_only: ReadOnly = False
    writes: Literal["refuse", "confirm", "allow"] = "refuse"
    pinned: Names = []
    arguments: Rules = []
    save_plans: bool = False

    @property
    def all_sources(self) -> list[str] | None:
        """Who saves plans also sees them, if it sees their steps."""
        return [*self.sources, SAVED_PLANS] if self.sources and self.save_plans else self.sources

    @property
    def all_allowed(self) -> list[str] | None:
        return [*self.allow, f"{SAVED_PLANS}/*"] if self.allow and self.save_plans else self.allow

    @model_validator(mode="before")
    @classmethod
    def _no_blank_list(cls, value: Any) -> Any:
        """`allow:` with its entries commented out must not come to mean every tool."""
        for key in ("sources", "tags", "allow"):
            if isinstance(value, dict) and key in value and not value[key]:
                raise ValueError(f"`{key}` is empty. Name what the view holds, or leave the key out")
        return value


class CallerConfig(Part):
    token: Secret | None = None
    subject: Text | None = None
    view: str = DEFAULT_VIEW
    credentials: dict[str, Credentials] = {}


class JwtConfig(Part):
    """`audience` is the gateway's own public URL. The first of `groups` that a token is in gives its view."""

    issuer: ProtectedUrl
    audience: Url
    jwks_url: ProtectedUrl
    scopes: Names = []
    subject_claim: str = "sub"
    groups_claim: str = "groups"
    groups: dict[str, str] = {}
    view: str | None = None


class Config(Part):
    catalog: Text | None = None
    sources: dict[str, SourceConfig] = {}
    mcp_servers: dict[str, Json] = Field(default={}, alias="mcpServers", repr=False)
    mcp_config: Location | None = None
    sync_every: Seconds | None = None
    hold_writes: bool = False
    observe: bool = False
    arguments: Rules = []
    views: dict[str, ViewConfig] = {DEFAULT_VIEW: ViewConfig()}
    callers: dict[CallerName, CallerConfig] = {}
    jwt: JwtConfig | None = None
    audit: Location | None = None
    limits: Limits = Limits()

    @property
    def has_callers(self) -> bool:
        return "callers" in self.model_fields_set or self.jwt is not None


class ConfigError(SourceError):
    """All that is wrong with a file. No value from the file is repeated, since it could be a secret."""

    def __init__(self, path: Path, problems: list[str]) -> None:
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        super().__init__("\n  ".join([f"{path} has {count}:", *problems]))
        self.problems = problems


def read_config(path: Path) -> Config:
    data = read_file(path)
    content = parse(data, str(path))
    with contextlib.suppress(yaml.YAMLError):  # JSON with comments is no YAML
        if repeated := list(_repeated_keys(yaml.compose(decode(data, str(path)), yaml.BaseLoader))):
            raise ConfigError(path, repeated)
    try:
        return Config.model_validate(content, context={"folder": path.resolve().parent})
    except ValidationError as error:
        problems: dict[str, str] = {}
        for each in error.errors():
            problems.setdefault(_place(each), _message(each))  # a union fails once for each of its branches
        raise ConfigError(path, [f"{place}: {message}" for place, message in problems.items()]) from None


def _repeated_keys(node: yaml.Node | None) -> Iterator[str]:
    """A parser keeps the last of them, and so would drop a rule in silence."""
    if isinstance(node, yaml.SequenceNode):
        for member in node.value:
            yield from _repeated_keys(member)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, member in node.value:
            if str(key.value) in seen:
                yield f"Line {key.start_mark.line + 1}: The key {key.value!r} is given twice."
            seen.add(str(key.value))
            yield from _repeated_keys(member)


def _place(error: ErrorDetails) -> str:
    keys = [str(key) for key in error["loc"] if not re.search(r"\[|^bool$", str(key))]  # less a union's branch
    return ".".join(keys) or "The file"


def _message(error: ErrorDetails) -> str:
    if error["loc"][-2:] == ("read_only", "bool"):
        return "It is true, false or strict."
    message = _PLAIN_MESSAGES.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return f"{message.removesuffix('.')}."
