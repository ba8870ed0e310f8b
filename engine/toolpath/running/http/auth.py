"""Credentials for one source, the environment variables that hold them, and how they go onto a request."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from http.cookiejar import CookieJar
from typing import Any

from toolpath.running.executor import SOURCE_NAMES, cookie_jar
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.model import AuthScheme, Input, ToolSchema
from toolpath_ingest.text.secrets import MASK

_VARIABLES = {
    "api_key": "API_KEY",
    "bearer": "TOKEN",
    "basic": "USERNAME and _PASSWORD",
    "oauth": "TOKEN (or _CLIENT_ID and _CLIENT_SECRET)",
    "certificate": "CLIENT_CERT and _CLIENT_KEY",
}
_SHORTEST_SECRET = 4  # masking anything shorter would garble a message
_SHORTEST_SESSION = 12  # a server also sets cookies such as `lang=en-US`


@dataclass(frozen=True, repr=False)
class AuthProfile:
    """One source's credentials.

    - `token` serves bearer, OAuth and OpenID Connect schemes, and a required parameter whose name ends in `token`.
    - `api_key` may map each scheme's name to its key. `headers` may be a function, called for each request.
    - `client_id` and `client_secret` go to `token_url` as Basic auth, or in the body if that is refused. The token is
      cached until it expires (by default in five minutes) or the API refuses it. Set `token_url` yourself if the
      document's has a secret in its query, since the catalog does not store that.
    - `ca_bundle`, `client_cert` and `client_key` are PEM files. The key is unencrypted, and may be in the
      certificate's.
    - `token_source` returns a bearer token. It is given None, or the token that the API has just refused.
    """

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
    client_cert: str | None = None
    client_key: str | None = None
    token_source: Callable[[str | None], str] | None = None

    @classmethod
    def from_environment(cls, source: str) -> "AuthProfile":
        """Reads `TOOLPATH_<SOURCE>_TOKEN` and so on. `_COOKIES` and `_HEADERS` hold JSON objects."""
        given: dict[str, Any] = read_variables(source, cls.__dataclass_fields__.keys() - {"token_source"})
        for name in {"cookies", "headers"} & given.keys():
            try:
                given[name] = {key: str(value) for key, value in json.loads(given[name]).items()}
            except (ValueError, AttributeError):
                raise InputError(f"{_advised_prefix(source)}{name.upper()} must hold a JSON object.") from None
        return cls(**given)

    def key_for(self, scheme: AuthScheme) -> str | None:
        return self.api_key.get(scheme.name) if isinstance(self.api_key, Mapping) else self.api_key


@dataclass(repr=False)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    body: dict[str, str] = field(default_factory=dict)
    oauth: AuthScheme | None = None  # set when a token has yet to be fetched
    jar: CookieJar = field(default_factory=CookieJar)

    def at(self, location: str | None) -> dict[str, str]:
        return {"query": self.query, "cookie": self.cookies, "body": self.body}.get(location or "", self.headers)

    def has(self, name: str, location: str | None = "header") -> bool:
        if name.lower() == "authorization" and self.oauth:
            return True
        return name.lower() in map(str.lower, [*self.headers, *self.at(location)])

    def values(self) -> list[str]:
        return [*self.headers.values(), *self.cookies.values(), *self.query.values(), *self.body.values()]


def credentials_for(tool: ToolSchema, profile: AuthProfile) -> Credentials:
    """Returns the credentials for the first security alternative that the profile meets, and for key parameters."""
    headers = dict(profile.headers() if callable(profile.headers) else profile.headers)
    alternatives, jar = _alternatives(tool), cookie_jar(tool.source, vars(profile))
    for schemes in alternatives:
        credentials = Credentials(dict(headers), dict(profile.cookies), jar=jar)
        if all(_apply(scheme, profile, credentials) for scheme in schemes):
            break
    else:
        raise _missing(tool, alternatives)
    contract = tool.metadata.api_contract
    named = {(scheme.parameter or "").lower() for schemes in contract.auth for scheme in schemes}
    for each in contract.consumes:
        if each.role == "auth" and each.wire_name.lower() not in named:
            _apply_parameter(each, tool, profile, credentials)
    return credentials


def secrets_of(profile: AuthProfile, credentials: Credentials) -> dict[str, str]:
    """Returns each secret that must not appear in a message, with its mask."""
    values = [*credentials.values(), profile.password or "", profile.client_secret or ""]
    values += [each.value for each in credentials.jar if each.value and len(each.value) >= _SHORTEST_SESSION]
    values += [value.rpartition(" ")[2] for value in values]  # without "Bearer"
    return {value: MASK for value in values if len(value) >= _SHORTEST_SECRET}


def _alternatives(tool: ToolSchema) -> list[list[AuthScheme]]:
    """Returns a tool's security alternatives. A key in the URL comes last, since URLs are logged."""
    declared = tool.metadata.api_contract.auth
    alternatives = sorted(filter(None, declared), key=lambda schemes: any(s.location == "query" for s in schemes))
    if not all(declared) or not declared:  # documents often leave out the auth that their API needs
        alternatives += [[AuthScheme(name="oauth", kind="oauth")], [AuthScheme(name="basic", kind="basic")], []]
    return alternatives


def _apply(scheme: AuthScheme, profile: AuthProfile, credentials: Credentials) -> bool:
    if scheme.kind == "certificate":
        return bool(profile.client_cert)
    name = (scheme.parameter or "Authorization") if scheme.kind == "api_key" else "Authorization"
    if credentials.has(name, scheme.location):
        return True
    key = profile.key_for(scheme) if scheme.kind == "api_key" else None
    is_second_secret = key in credentials.values() and profile.token and _is_token(name)  # `?key=...&token=...`
    takes_bearer = scheme.kind != "basic" and name.lower() == "authorization"
    has_grant = scheme.kind in ("oauth", "bearer") and profile.client_id and (profile.token_url or scheme.token_url)
    if key and not is_second_secret:
        credentials.at(scheme.location)[name] = key
    elif scheme.kind == "basic" and profile.username:
        login = f"{profile.username}:{profile.password or ''}"
        credentials.headers[name] = f"Basic {base64.b64encode(login.encode()).decode()}"
    elif profile.token and takes_bearer:
        credentials.headers[name] = f"Bearer {profile.token}"
    elif profile.token and _is_token(name):
        credentials.at(scheme.location)[name] = profile.token
    elif (profile.token_source and takes_bearer) or has_grant:
        credentials.oauth = scheme
    else:
        return False
    return True


def _apply_parameter(each: Input, tool: ToolSchema, profile: AuthProfile, credentials: Credentials) -> None:
    scheme = AuthScheme(name=each.wire_name, kind="api_key", location=each.location, parameter=each.wire_name)
    key = profile.key_for(scheme)
    is_taken = isinstance(profile.api_key, str) and key in credentials.values()  # by another scheme or parameter
    if credentials.has(each.wire_name, each.location):
        return
    if not each.required:
        if key and not is_taken:
            credentials.at(each.location)[each.wire_name] = key
        return
    if is_taken and each.location == "header":
        raise _missing(tool, [[AuthScheme(name=each.wire_name, kind="other")]])
    # Such a `token` is the bearer token over again. It is not put into the URL when a header has it.
    is_repeat = _is_token(each.wire_name) and credentials.has("Authorization") and not key
    if is_repeat and (each.location == "query" or not profile.token):
        return
    if not _apply(scheme, profile, credentials):
        raise _missing(tool, [[scheme]])


def _is_token(name: str) -> bool:
    return name.lower().endswith("token")


def _missing(tool: ToolSchema, alternatives: list[list[AuthScheme]]) -> RunError:
    prefix = _advised_prefix(tool.source)
    named = [
        [f"{each.name} ({prefix}{_VARIABLES.get(each.kind, 'HEADERS')})" for each in schemes]
        for schemes in alternatives
    ]
    wanted = " or ".join(map(" and ".join, named))
    return RunError("auth", "missing_credentials", f"{tool.operation} needs credentials for {wanted}.")


def read_variables(source: str, names: Iterable[str]) -> dict[str, str]:
    """Returns a source's environment variables by name. It never gets one that may be another source's."""
    stem = _plain_prefix(source).rstrip("_")
    if not (given := {name: os.environ[name].strip() for name in os.environ if name.startswith(stem)}):
        return {}
    names, prefixes = sorted(names), (_exact_prefix(source), _plain_prefix(source))
    own, plain = ({name: value for name in names if (value := given.get(each + name.upper()))} for each in prefixes)
    if not plain or not _has_plain_name(source):
        return own
    if (colliding := _colliding(source)) and not own:
        exact, shared = (each + next(iter(plain)).upper() for each in prefixes)
        message = f"{shared} could be meant for the source {source!r} or {colliding[0]!r}. Set {exact} for {source!r}."
        raise RunError("auth", "ambiguous_variable", message)
    return own if colliding else plain | own


def _plain_prefix(source: str) -> str:
    return f"TOOLPATH_{re.sub(r'[^A-Z0-9]+', '_', source.upper())}_"


def _exact_prefix(source: str) -> str:
    """Returns a unique prefix. `a-b` and `a_b` share their plain prefix, as do all names in non-Latin scripts."""
    return f"{_plain_prefix(source).rstrip('_')}_{hashlib.sha256(source.encode()).hexdigest()[:6].upper()}_"


def _advised_prefix(source: str) -> str:
    is_plain = source.isascii() and _has_plain_name(source) and not _colliding(source)
    return _plain_prefix(source) if is_plain else _exact_prefix(source)


def _has_plain_name(source: str) -> bool:
    return bool(re.search("[A-Za-z0-9]", source))


def _colliding(source: str) -> list[str]:
    return [name for name in SOURCE_NAMES.get()() if name != source and _plain_prefix(name) == _plain_prefix(source)]
