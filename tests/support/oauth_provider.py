"""An OAuth authorization server on loopback, built from Authlib's server classes. A refresh token works once."""

import json
import secrets
import time
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import httpx
from authlib.oauth2 import rfc6749, rfc6750, rfc7009, rfc7636

from helpers import Loopback


class Client(SimpleNamespace, rfc6749.ClientMixin):
    def get_client_id(self):
        return self.client_id

    def get_allowed_scope(self, scope):
        return scope or ""

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri in self.redirect_uris

    def check_client_secret(self, client_secret):
        return client_secret == self.client_secret

    def check_endpoint_auth_method(self, method, endpoint):
        return method == "client_secret_basic"

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return True


class Issued(SimpleNamespace):
    """A code or a token."""

    def get_redirect_uri(self):
        return self.redirect_uri

    def get_scope(self):
        return self.scope

    def check_client(self, client):
        return client is self.client


class Request(rfc6749.OAuth2Request):
    args = form = None

    def __init__(self, url, received):
        super().__init__(received.method, url + received.target, headers=httpx.Headers(received.headers))
        self.args, self.form = dict(parse_qsl(urlsplit(received.target).query)), dict(parse_qsl(received.body.decode()))
        self.payload = rfc6749.requests.BasicOAuth2Payload(self.args | self.form)


class CodeGrant(rfc6749.AuthorizationCodeGrant):
    def save_authorization_code(self, code, request):
        self.server.codes[code] = Issued(**{"scope": "", **request.args}, code=code, user=request.user)

    def query_authorization_code(self, code, client):
        found = self.server.codes.get(code)
        return found if found and found.client_id == client.client_id else None

    def delete_authorization_code(self, authorization_code):
        del self.server.codes[authorization_code.code]

    def authenticate_user(self, authorization_code):
        return authorization_code.user


class Pkce(rfc7636.CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]

    def is_code_challenge_required(self, request):
        return True


class RefreshGrant(rfc6749.RefreshTokenGrant):
    INCLUDE_NEW_REFRESH_TOKEN = True

    def authenticate_refresh_token(self, refresh_token):
        return self.server.live(refresh_token)

    def authenticate_user(self, refresh_token):
        return refresh_token.user

    def revoke_old_credential(self, refresh_token):
        refresh_token.is_revoked = True


class Revocation(rfc7009.RevocationEndpoint):
    def query_token(self, token_string, token_type_hint):
        return self.server.live(token_string)

    def revoke_token(self, token, request):
        token.is_revoked = True


class Provider(rfc6749.AuthorizationServer):
    """The person at its sign-in page is whoever the `X-User` header names. With none, they decline."""

    def __init__(self):
        super().__init__()
        self.clients, self.codes, self.tokens, self.lifetime = {}, {}, [], 3600
        self.http = Loopback()
        self.url = self.http.url

        def random(**_):
            return secrets.token_urlsafe()

        self.register_token_generator("default", rfc6750.BearerTokenGenerator(random, random, lambda *_: self.lifetime))
        self.register_grant(CodeGrant, [Pkce()])
        self.register_grant(RefreshGrant)
        self.register_grant(rfc6749.ClientCredentialsGrant)
        self.register_endpoint(Revocation)
        endpoints = {"authorization": "authorize", "token": "token", "revocation": "revoke", "registration": "register"}
        metadata = {f"{name}_endpoint": f"{self.url}/{path}" for name, path in endpoints.items()}
        metadata |= {"issuer": self.url, "code_challenge_methods_supported": ["S256"]}
        self.http.replies |= {
            "/.well-known/oauth-authorization-server": metadata,
            "/authorize": self._authorize,
            "/token": self.create_token_response,
            "/revoke": lambda received: self.create_endpoint_response("revocation", received),
            "/register": self._register,
        }

    def __enter__(self):
        self.http.__enter__()
        return self

    def __exit__(self, *_):
        self.http.__exit__()

    def add_client(self, client_id, client_secret, redirect_uris=()):
        self.clients[client_id] = Client(client_id=client_id, client_secret=client_secret, redirect_uris=redirect_uris)

    def live(self, value):
        matching = (each for each in self.tokens if value in (each.access_token, each.refresh_token))
        return next((each for each in matching if not each.is_revoked), None)

    def user_of(self, access_token):
        token = self.live(access_token)
        return token.user if token and token.expires_at > time.time() else None

    def query_client(self, client_id):
        return self.clients.get(client_id)

    def save_token(self, token, request):
        about = {"client": request.client, "user": request.user, "expires_at": time.time() + token["expires_in"]}
        self.tokens.append(Issued(**{"scope": "", "refresh_token": None, **token}, **about, is_revoked=False))

    def send_signal(self, *_, **__):
        pass

    def create_oauth2_request(self, request):
        return request if isinstance(request, Request) else Request(self.url, request)

    def handle_response(self, status, body, headers):
        return status, body or "", dict(headers)

    def _authorize(self, received):
        user = received.headers.get("x-user")
        return self.create_authorization_response(received, user, self.get_consent_grant(received, end_user=user))

    def _register(self, received):
        made = {"client_id": secrets.token_hex(), "client_secret": secrets.token_hex()}
        made["redirect_uris"] = json.loads(received.body)["redirect_uris"]
        self.add_client(**made)
        return 201, made | {"token_endpoint_auth_method": "client_secret_basic"}, {}
