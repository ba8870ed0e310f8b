"""Access tokens from OAuth's client credentials grant (RFC 6749, section 4.4)."""

import json
import threading
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus, urlencode

from toolpath.running.http.auth import AuthProfile, Credentials, basic
from toolpath.running.http.bodies import Body
from toolpath.running.http.media_types import FORM
from toolpath.running.http.request import Request
from toolpath.running.http.sending import Reply, Sender
from toolpath_cypher.errors import RunError
from toolpath_ingest.documents.fetch import public_url
from toolpath_ingest.jsonschema.keywords import mapping_of, text_of
from toolpath_ingest.model import Json

_USUAL_LIFETIME = 300.0  # seconds, where the server names none
_USED_SHARE = 0.9  # of a lifetime, so that a token does not expire on its way


@dataclass(frozen=True, repr=False)
class Grant:
    """All that decides which token is given. A wrong secret must not get the token of the right one."""

    url: str
    scopes: tuple[str, ...]
    client_id: str
    client_secret: str
    client_cert: str | None


@dataclass(repr=False)
class _Token:
    value: str = ""
    expires: float = 0.0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Tokens:
    """Keeps each token until it expires. Threads that need the same one wait for a single request."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self._tokens: dict[Grant, _Token] = {}

    def get(self, grant: Grant, profile: AuthProfile, *, refused: str | None = None) -> str:
        """`refused` is a token that the API has just turned down."""
        token = self._tokens.setdefault(grant, _Token())
        with token.lock:
            if not token.value or token.value == refused or token.expires <= time.monotonic():
                answer = self._fetch(grant, profile)
                token.value = answer["access_token"]
                token.expires = time.monotonic() + _lifetime(answer.get("expires_in")) * _USED_SHARE
            return token.value

    def _fetch(self, grant: Grant, profile: AuthProfile) -> Json:
        form = {"grant_type": "client_credentials"} | ({"scope": " ".join(grant.scopes)} if grant.scopes else {})
        # Section 2.3.1: both are form-encoded before they are joined.
        login = {"Authorization": basic(quote_plus(grant.client_id), quote_plus(grant.client_secret))}
        reply = self._post(grant, form, Credentials(login), profile)
        if reply.status in (400, 401):  # the same section lets a server want them in the body
            form |= {"client_id": grant.client_id, "client_secret": grant.client_secret}
            reply = self._post(grant, form, Credentials(), profile)
        answer = _answer_in(reply)
        if isinstance(answer.get("access_token"), str) and answer["access_token"]:
            return answer
        reason = " ".join([str(reply.status), text_of(answer.get("error")), text_of(answer.get("error_description"))])
        message = f"{public_url(grant.url)} gave no token ({reason.strip()})."
        raise RunError("auth", "token_refused", message, reply.status)

    def _post(self, grant: Grant, form: dict[str, str], credentials: Credentials, profile: AuthProfile) -> Reply:
        request = Request("POST", grant.url, body=Body(FORM, urlencode(form).encode()))
        return self._sender.send(request, credentials, profile, is_read=True)


def _answer_in(reply: Reply) -> Json:
    try:
        return mapping_of(json.loads(reply.data))
    except (ValueError, RecursionError):
        return {}


def _lifetime(stated: Any) -> float:
    """`expires_in` is optional, and also comes as null or as text."""
    try:
        return float(stated)
    except (TypeError, ValueError):
        return _USUAL_LIFETIME
