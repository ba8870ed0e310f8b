"""A request's URL as a server, a path with its parameters, and query members."""

import re
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from toolpath_ingest.documents.fetch import public_url
from toolpath_ingest.documents.limits import MAX_OPERATION_LENGTH
from toolpath_ingest.documents.values import list_of, mapping_of, mappings_in, text_of
from toolpath_ingest.model import Json
from toolpath_ingest.readers.postman.collection import Variables
from toolpath_ingest.readers.postman.secrets import VARIABLE, is_random
from toolpath_ingest.text.words import singular, words

_ORIGIN = re.compile(r"^(?:[^/]*://)?[^/]*")
_NAMED_SEGMENT = re.compile(r":([^\W\d][\w-]*)(.*)")
_BRACED = re.compile(r"(?<!\{)\{([^{}]+)\}|<([^<>]+)>")
_EMAIL = re.compile(r"[^@]+@[^@.]+\.[a-z.]+")
_KEY_ENDINGS = ("id", "ids", "uuid", "guid", "uid", "sid", "key", "number", "slug", "token", "code", "name")
_WITHOUT_TLS = re.compile(r"(localhost|127\.\d+\.\d+\.\d+|\[::1\])(/.*)?|[^/]*:(?!443\b|8443\b)\d+(/.*)?")


class RequestUrl(NamedTuple):
    server: str  # a variable without a value is `{name}`
    path: str
    path_variables: dict[str, Json]  # the saved entry of each `:name` segment
    query: list[Json]


def url_of(url: Any, variables: Variables) -> RequestUrl:
    parts = mapping_of(url)
    written, _, query = _written(url).partition("#")[0].partition("?")
    if not written:
        raise ValueError("it has no URL.")
    if len(written) > MAX_OPERATION_LENGTH:
        raise ValueError(f"its URL is longer than {MAX_OPERATION_LENGTH} characters.")
    origin, path = _split(written)
    server, inner_path = _split(public_url(variables.filled(origin)))
    inner_segments = inner_path.strip("/").split("/")
    # A base URL keeps its own path, such as `/v1`, unless the variable holds the whole URL, or a key.
    if path.strip("/") and not any(_is_saved_key(each, "", variables) or "{" in each for each in inner_segments):
        server += inner_path.rstrip("/")
    else:
        path = inner_path.rstrip("/") + path
    members = mappings_in(parts, "query")
    return RequestUrl(
        server=_with_scheme(VARIABLE.sub(r"{\1}", server)),
        path=_template(path, variables),
        path_variables={text_of(each, "key"): each for each in mappings_in(parts, "variable")},
        query=members or [{"key": key, "value": value} for key, value in parse_qsl(query, keep_blank_values=True)],
    )


def _written(url: Any) -> str:
    """Returns the URL from its parts, which Postman sends. Generators leave `raw` out, or get it wrong."""
    parts = mapping_of(url)
    if not parts.get("host"):
        return text_of(url) or text_of(parts, "raw") or _joined(parts.get("path"), "/")
    scheme, port = text_of(parts, "protocol"), text_of(parts, "port")
    origin = (f"{scheme}://" if scheme else "") + _joined(parts["host"], ".") + (f":{port}" if port else "")
    path = _joined(parts.get("path"), "/")
    query = text_of(parts, "raw").partition("?")[2]
    return f"{origin}/{path.removeprefix('/')}?{query}"


def _joined(pieces: Any, separator: str) -> str:
    texts = [text_of(piece) or text_of(piece, "value") for piece in list_of(pieces)]
    return text_of(pieces) or separator.join(texts)


def _split(url: str) -> tuple[str, str]:
    """Returns the origin and the path. `{{baseUrl}}users` has both, where the variable ends in a slash."""
    if glued := re.fullmatch(r"(\{\{[^{}]*(?i:url|uri|endpoint)\}\})([a-zA-Z].*)", url):
        return glued[1], f"/{glued[2]}"
    path = _ORIGIN.sub("", url, count=1)
    return url.removesuffix(path), path


def _with_scheme(server: str) -> str:
    """Returns the server with a scheme: https unless it looks local, though Postman would use plain HTTP."""
    if not server or "://" in server or re.match(r"\{[^{}]*\}($|[/:])", server):
        return server
    return f"{'http' if _WITHOUT_TLS.fullmatch(server) else 'https'}://{server}"


def _template(path: str, variables: Variables) -> str:
    segments: list[str] = []
    for written in re.sub(r"/{2,}", "/", path).removeprefix("/").split("/"):
        before = segments[-1] if segments else ""
        segment = _segment(written, before, variables)
        if _is_saved_key(segment, before, variables):
            segment = f"{{{_key_name(before, segments)}}}"
        segments.append(segment)
    return "/" + "/".join(segments)


def _segment(written: str, before: str, variables: Variables) -> str:
    """Returns a segment. `{{version}}` is filled in, while `{{orderId}}` and `/users/{{user}}` become parameters."""

    def resolved(variable: re.Match[str]) -> str:
        name, value = variable[1].removeprefix("$"), variables.filled(variable[0])
        is_key = "".join(words(name)[-1:]) in _KEY_ENDINGS or _is_collection(before)
        return value.strip("/") if variables.secrets.may_keep(name, value) and not is_key else f"{{{name}}}"

    if named := _NAMED_SEGMENT.fullmatch(written):
        written = f"{{{named[1]}}}{named[2]}"
    return VARIABLE.sub(resolved, _BRACED.sub(lambda found: f"{{{found[1] or found[2]}}}", written))


def _is_saved_key(segment: str, before: str, variables: Variables) -> bool:
    """Returns whether a segment is a key from a real call, as in `/orders/4711`. In `/api/2/` it is a version."""
    if "{" in segment:
        return False
    if segment.isdecimal():
        return _is_collection(before) or len(segment) > 2
    is_secret = not segment.isalpha() and variables.secrets.scrubbed(segment) != segment
    return is_secret or is_random(unquote(segment)) or bool(_EMAIL.fullmatch(unquote(segment)))


def _is_collection(segment: str) -> bool:
    last = "".join(words(segment)[-1:])
    return "{" not in segment and last.endswith("s") and singular(last) != last and last not in ("apis", "services")


def _key_name(before: str, segments: list[str]) -> str:
    owner = [] if "{" in before else words(before)
    name = "_".join([*owner[:-1], *map(singular, owner[-1:]), "id"])
    while f"{{{name}}}" in segments:
        name = f"other_{name}"
    return name
