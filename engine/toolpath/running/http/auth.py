"""Credentials for one source, and how they go onto a request."""

import base64
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.model import AuthScheme, ToolSchema

_VARIABLES = {
    "api_key": "API_KEY",
    "bearer": "TOKEN",
    "basic": "USERNAME and _PASSWORD",
    "oauth": "TOKEN (or _CLIENT_ID and _CLIENT_SECRET)",
}


def variable_prefix(source: str) -> str:
    return f"TOOLPATH_{re.sub(r'[^A-Z0-9]+', '_', source.upper())}_"


@dataclass(frozen=True, repr=False)
class AuthProfile:
    """`api_key` may map each scheme's name to its key. `headers` may be a function, called for each request."""

    token: str | None = None
    api_key: str | Mapping[str, str] | None = None
    username: str | None = None
    password: str | None = None
    client_id: str | None = None
    client_secret: str | None = None
    token_url: str | None = None
    cookies: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] | Callable[[], Mapping[str, str]] = field(default_factory=dict)
    ca_bundle: str | None = None

    @classmethod
    def from_environment(cls, source: str) -> "AuthProfile":
        """Reads `TOOLPATH_<SOURCE>_TOKEN` and so on. `_COOKIES` and `_HEADERS` hold JSON objects."""
        values = {
            name: os.environ.get(variable_prefix(source) + name.upper(), "").strip()
            for name in cls.__dataclass_fields__
        }
        given = {name: value for name, value in values.items() if value}
        for name in {"cookies", "headers"} & given.keys():
            try:
                given[name] = {key: str(value) for key, value in json.loads(given[name]).items()}  # type: ignore[assignment]
            except (ValueError, AttributeError):
                raise InputError(f"{variable_prefix(source)}{name.upper()} must hold a JSON object.") from None
        return cls(**given)  # type: ignore[arg-type]

    def key_for(self, scheme: AuthScheme) -> str | None:
        return self.api_key.get(scheme.name) if isinstance(self.api_key, Mapping) else self.api_key


@dataclass
class Credentials:
    headers: dict[str, str]
    cookies: dict[str, str]
    query: dict[str, str] = field(default_factory=dict)
    oauth: AuthScheme | None = None  # set when a token has yet to be fetched

    def secrets(self) -> list[str]:
        values = [*self.headers.values(), *self.cookies.values(), *self.query.values()]
        return [part for value in values for part in (value, value.rpartition(" ")[2]) if len(part) >= 4]


def credentials_for(tool: ToolSchema, profile: AuthProfile) -> Credentials:
    """The first of a tool's alternatives that the profile meets. A key goes in a header if it may."""
    headers = dict(profile.headers() if callable(profile.headers) else profile.headers)
    declared = tool.metadata.api_contract.auth
    alternatives = sorted(filter(None, declared), key=lambda schemes: any(s.location == "query" for s in schemes))
    if not all(declared) or not declared:  # documents often leave out the auth that their API needs
        alternatives += [[AuthScheme(name=kind, kind=kind)] for kind in ("oauth", "basic")] + [[]]
    for schemes in alternatives:
        credentials = Credentials(dict(headers), dict(profile.cookies))
        if all(_apply(scheme, profile, credentials) for scheme in schemes):
            return credentials
    prefix = variable_prefix(tool.source)
    wanted = [
        " and ".join(f"{s.name} ({prefix}{_VARIABLES.get(s.kind, 'HEADERS')})" for s in schemes)
        for schemes in alternatives
    ]
    raise RunError("auth", "missing_credentials", f"{tool.operation} needs credentials for {' or '.join(wanted)}.")


def basic(username: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


def _apply(scheme: AuthScheme, profile: AuthProfile, credentials: Credentials) -> bool:
    name = (scheme.parameter or "Authorization") if scheme.kind == "api_key" else "Authorization"
    if name.lower() in map(str.lower, credentials.headers) or (
        scheme.location == "cookie" and name in credentials.cookies
    ):
        return True
    if scheme.kind == "api_key" and (key := profile.key_for(scheme)):
        places = {"query": credentials.query, "cookie": credentials.cookies}
        places.get(scheme.location or "", credentials.headers)[name] = key
    elif scheme.kind == "basic" and profile.username:
        credentials.headers[name] = basic(profile.username, profile.password or "")
    elif profile.token and scheme.kind != "basic" and name.lower() == "authorization":
        credentials.headers[name] = f"Bearer {profile.token}"
    elif scheme.kind in ("oauth", "bearer") and profile.client_id and (profile.token_url or scheme.token_url):
        credentials.oauth = scheme
    else:
        return False
    return True
