"""The file that describes a team's gateway. A path in it starts at the file's folder."""

import contextlib
import json
import re
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from toolpath.gateway.service import Limits
from toolpath.gateway.team.values import (
    CallerName,
    File,
    Location,
    Names,
    NewFile,
    ProtectedUrl,
    Rules,
    Seconds,
    Secret,
    Text,
    Url,
    Values,
)
from toolpath.session import ReadOnly
from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.lines import nodes_of, repeated_keys
from toolpath_ingest.documents.parsing import decode, parse, read_file
from toolpath_ingest.graph.saved_plans import SAVED_PLANS
from toolpath_ingest.model import Json

DEFAULT_VIEW = "default"

_PLAIN_MESSAGES = {
    "extra_forbidden": "There is no such key",
    "missing": "This key is needed",
    "model_type": "It must hold keys and values",
    "dict_type": "It must hold keys and values",
}


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, value: Any) -> Any:
        return {} if value is None else value


class CredentialsConfig(Part):
    """What one upstream server is shown. `env` is for an MCP server that is started by a command."""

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


class SourceConfig(Part):
    """Without `from`, the source is ingested some other way. `headers` are for fetching its document."""

    location: Location | None = Field(default=None, alias="from", repr=False)
    headers: Values = Field(default={}, repr=False)
    environment: Location | None = None
    base_url: Url | None = None
    ca_bundle: File | None = None
    credentials: CredentialsConfig | None = None


class ViewConfig(Part):
    sources: Names | None = None
    tags: Names | None = None
    allow: Names | None = None
    deny: Names = []
    read_only: ReadOnly = False
    writes: Literal["refuse", "confirm", "trust_client", "allow"] = "refuse"
    approvers: Names = []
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
        for key in ("sources", "tags", "allow", "approvers"):
            if isinstance(value, dict) and key in value and not value[key]:
                raise ValueError(f"`{key}` is empty. Name some, or leave the key out")
        return value


class CallerConfig(Part):
    token: Secret | None = None
    subject: Text | None = None
    view: str = DEFAULT_VIEW
    calls_per_minute: PositiveInt | None = None
    credentials: dict[str, CredentialsConfig] = {}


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


class SignInSource(Part):
    """An HTTP API needs its client and endpoints. An MCP server's are discovered, and its client can be registered."""

    client_id: Text | None = None
    client_secret: Secret | None = None
    scopes: Names | None = None
    issuer: ProtectedUrl | None = None
    authorization_url: ProtectedUrl | None = None
    token_url: ProtectedUrl | None = None
    revocation_url: ProtectedUrl | None = None
    parameters: dict[str, Text] = {}
    sync_as: str | None = None


class SignInConfig(Part):
    """`url` is where a browser reaches the gateway. The tokens are in `folder`, encrypted with `key`."""

    url: ProtectedUrl
    folder: NewFile
    key: Secret
    sources: dict[str, SignInSource]


class Config(Part):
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
        text = decode(data, str(path))
        if repeated := [f"Line {line}: {message}" for line, message in repeated_keys(nodes_of(text))]:
            raise ConfigError(path, repeated)
        content = _with_written_pins(content, yaml.load(text, _TextLoader))
    try:
        return Config.model_validate(content, context={"folder": path.resolve().parent})
    except ValidationError as error:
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
    keys = [str(key) for key in error["loc"] if not re.search(r"\[|^bool$", str(key))]  # less a union's branch
    return ".".join(keys) or "The file"


def _message(error: ErrorDetails) -> str:
    if error["loc"][-2:] == ("read_only", "bool"):
        return "It is true, false or strict."
    message = _PLAIN_MESSAGES.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return f"{message.removesuffix('.')}."
