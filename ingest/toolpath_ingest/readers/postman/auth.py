"""A request's auth as OpenAPI security schemes, which say where a credential goes and never hold its value."""

from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.documents.values import text_of
from toolpath_ingest.model import Json
from toolpath_ingest.readers.contract import role_of
from toolpath_ingest.readers.postman.collection import Variables
from toolpath_ingest.readers.postman.secrets import VARIABLE, auth_settings, is_plain
from toolpath_ingest.text.secrets import names_a_secret
from toolpath_ingest.text.words import nouns

_HTTP_SCHEMES = {"bearer": "bearer", "jwt": "bearer", "basic": "basic"}


def schemes_of(auth: Json, variables: Variables) -> dict[str, Json]:
    kind = text_of(auth, "type")
    settings = {name: variables.filled(text_of(value)) for name, value in auth_settings(auth, kind).items()}
    if kind in ("", "noauth"):
        return {}
    if kind in _HTTP_SCHEMES:
        return {kind: {"type": "http", "scheme": _HTTP_SCHEMES[kind]}}
    if kind == "apikey":
        location = "query" if settings.get("in") == "query" else "header"
        return scheme_for(settings.get("key") or "Authorization", location, settings.get("value", ""))
    if kind == "oauth2":
        url = settings.get("accessTokenUrl", "")
        can_fetch = settings.get("grant_type") == "client_credentials" and is_url(url) and "{" not in url
        return {kind: {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": url}} if can_fetch else {}}}
    return {kind: {"type": "http", "scheme": kind}}


def scopes_of(auth: Json, variables: Variables) -> list[str]:
    """Returns the scopes of OAuth 2 auth."""
    scope = text_of(auth_settings(auth, "oauth2"), "scope") if auth.get("type") == "oauth2" else ""
    return [each for each in variables.filled(scope).split() if "{{" not in each]


def is_supported(auth: Json) -> bool:
    """Returns whether Toolpath can send this kind of auth. The others compute a signature for each request."""
    return text_of(auth, "type") in ("", "noauth", "apikey", "oauth2", *_HTTP_SCHEMES)


def scheme_for(name: str, location: str, value: str) -> dict[str, Json]:
    """Returns the security scheme for a credential that is written out as a header or query member."""
    word = value.partition(" ")[0].lower()
    if name.lower() == "authorization" and word in ("bearer", "basic"):
        return {word: {"type": "http", "scheme": word}}
    return {name: {"type": "apiKey", "in": location, "name": name}}


def carries_credential(name: str, location: str, value: str) -> bool:
    """Returns whether a header or query member is a credential: `key={{apiKey}}` is, and `key=color` is not."""
    if role_of(name, location) == "auth":
        return True
    if not names_a_secret(name):
        return False
    if location == "header":
        return True
    is_bare_name = nouns(name) in (("key",), ("token",), ("secret",), ("authentication",))
    variable = VARIABLE.fullmatch(value)
    return is_bare_name and (names_a_secret(variable[1]) if variable else not is_plain(value) and "<" not in value)
