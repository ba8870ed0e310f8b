import base64
import datetime
import ipaddress
import re
import ssl
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from helpers import Loopback, operation, parameter, record, spec
from oauth_provider import Provider
from toolpath import AuthProfile, HttpExecutor, RunError

BEARER = {"schemes": {"bearer": {"type": "http", "scheme": "bearer"}}, "security": [{"bearer": []}]}
CLIENT = AuthProfile(client_id="id:1", client_secret="s+e/c ret")


def oauth(url="/token"):
    flows = {"clientCredentials": {"tokenUrl": url, "scopes": {}}}
    return {"schemes": {"o": {"type": "oauth2", "flows": flows}}, "security": [{"o": ["a", "b"]}]}


def test_a_key_beside_a_bearer_scheme_is_sent(tool_of, sent):
    tool = tool_of(parameters=[parameter("x-api-key", "header", required=True)], **BEARER)
    for profile in (AuthProfile(token="t", api_key="k"), AuthProfile(token="t", headers={"X-Api-Key": "k"})):
        headers = sent(tool, {}, profile).headers
        assert (headers["authorization"], headers["x-api-key"]) == ("Bearer t", "k")
    with pytest.raises(RunError, match=r"x-api-key \(TOOLPATH_VAULT_API_KEY\)"):
        sent(tool, {}, AuthProfile(token="t"))


def test_one_key_is_not_taken_for_a_second(tool_of, sent):
    schemes = {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}
    tool = tool_of(
        schemes=schemes, security=[{"key": []}], parameters=[parameter("api-secret", "header", required=True)]
    )
    with pytest.raises(RunError, match=r"api-secret \(TOOLPATH_VAULT_HEADERS\)"):
        sent(tool, {}, AuthProfile(api_key="k"))
    assert sent(tool, {}, AuthProfile(api_key={"key": "k", "api-secret": "s"})).headers["api-secret"] == "s"


def test_a_token_beside_a_key_is_the_token(tool_of, sent):
    schemes = {name: {"type": "apiKey", "in": "query", "name": name} for name in ("key", "token")}
    tool = tool_of("get", schemes=schemes, security=[{"key": [], "token": []}])
    assert sent(tool, {}, AuthProfile(api_key="k", token="t")).target == "/it?key=k&token=t"


def test_an_optional_key_is_sent_if_there_is_one(tool_of, sent):
    tool = tool_of("get", parameters=[parameter("api_key")])
    assert [sent(tool, {}, AuthProfile(api_key=key)).target for key in ("k", None)] == ["/it?api_key=k", "/it"]


def test_a_key_in_the_url_stays_out_of_the_log(tool_of, sent, caplog):
    with caplog.at_level("DEBUG"):
        sent(tool_of("get", parameters=[parameter("api_key")]), {}, AuthProfile(api_key="hunter2"))
    assert ("/it" in caplog.text, "hunter2" in caplog.text) == (True, False)


def test_a_bearer_token_is_not_repeated_in_the_url(tool_of, sent):
    token = parameter("token", required=True) | {"description": "Authentication token."}
    request = sent(tool_of("get", parameters=[token], **BEARER), {}, AuthProfile(token="t"))
    assert (request.target, request.headers["authorization"]) == ("/it", "Bearer t")


def test_a_token_in_the_body_goes_in_the_body(tool_of, sent):
    def taking(description):
        return tool_of(body=record(token={"type": "string", "description": description}) | {"required": ["token"]})

    own = sent(taking("Authentication token."), {}, AuthProfile(api_key="k"))
    assert (own.body, "token" in own.headers) == (b'{"token": "k"}', False)
    assert sent(taking("Access token to revoke."), {"token": "old"}).body == b'{"token": "old"}'


def test_a_callers_executor_takes_nothing_from_the_environment(executor, api, tool_of, monkeypatch):
    monkeypatch.setenv("TOOLPATH_VAULT_TOKEN", "shared")
    executor.with_auth({"vault": AuthProfile(token="own")}).execute(tool_of(**BEARER), {})
    with pytest.raises(RunError, match="needs credentials"):
        executor.with_auth({}).execute(tool_of(**BEARER), {})
    assert [request.headers["authorization"] for request in api.received] == ["Bearer own"]


def test_sources_with_like_names_share_no_variable(catalog, api, monkeypatch):
    def add(name, tool):
        paths = {f"/{tool}": {"get": operation(tool, security=BEARER["security"])}}
        catalog.ingest(spec(paths, components={"securitySchemes": BEARER["schemes"]}), name=name)

    def run(tool):
        return catalog.run(f"{tool}()", HttpExecutor(api.url)).finish()

    monkeypatch.setenv("TOOLPATH_A_B_TOKEN", "plain")
    add("a-b", "first")
    assert run("first").type == "plan_completed"
    add("a_b", "second")
    for tool in ("first", "second"):
        end = run(tool)
        assert end.code == "ambiguous_variable"
        monkeypatch.setenv(re.search(r"Set (\w+)", end.message)[1], tool)
        run(tool)
    assert [each.headers["authorization"] for each in api.received] == ["Bearer plain", "Bearer first", "Bearer second"]


def test_a_name_in_another_script_has_variables_of_its_own(api, tool_of, monkeypatch):
    with pytest.raises(RunError) as raised:
        HttpExecutor(api.url).preflight([tool_of(source="天气", **BEARER)])
    monkeypatch.setenv(re.search(r"TOOLPATH_\w+", str(raised.value))[0], "t")
    assert [AuthProfile.from_environment(name).token for name in ("天气", "地图")] == ["t", None]


@pytest.mark.parametrize("expires_in", [None, "3600", 3600])
def test_oauth(api, tool_of, sent, expires_in):
    api.replies["/token"] = {"access_token": "granted", "expires_in": expires_in}
    tool = tool_of(**oauth("/token?tenant=a&client_secret=hunter2"))
    assert [sent(tool, {}, CLIENT).headers["authorization"] for _ in range(2)] == ["Bearer granted"] * 2
    grant, _, _ = api.received
    assert grant.target == "/token?tenant=a"
    assert dict(parse_qsl(grant.body.decode())) == {"grant_type": "client_credentials", "scope": "a b"}
    assert base64.b64decode(grant.headers["authorization"].split()[1]) == b"id%3A1:s%2Be%2Fc%20ret"


def test_client_credentials_at_a_real_authorization_server(tool_of, sent):
    with Provider() as provider, ThreadPoolExecutor(4) as pool:
        provider.add_client(CLIENT.client_id, CLIENT.client_secret)
        tool = tool_of(**oauth(f"{provider.url}/token"))
        headers = set(pool.map(lambda _: sent(tool, {}, CLIENT).headers["authorization"], range(4)))
    assert headers == {f"Bearer {token.access_token}" for token in provider.tokens}
    assert len(provider.tokens) == 1


def test_a_wrong_secret_does_not_get_the_token_of_the_right_one(api, tool_of, sent):
    def grant(request):
        is_right = dict(parse_qsl(request.body.decode())).get("client_secret") == CLIENT.client_secret
        return {"access_token": "granted"} if is_right else (401, {"error": "invalid_client"}, {})

    api.replies["/token"] = grant  # this server wants the secret in the body
    assert sent(tool_of(**oauth()), {}, CLIENT).headers["authorization"] == "Bearer granted"
    with pytest.raises(RunError, match=r"gave no token \(401 invalid_client\)"):
        sent(tool_of(**oauth()), {}, AuthProfile(client_id=CLIENT.client_id, client_secret="wrong"))


def test_a_server_that_refuses_the_basic_header_without_a_reason_gets_the_secret_in_the_body(api, tool_of, sent):
    api.replies["/token"] = lambda request: (
        (401, "", {}) if "authorization" in request.headers else {"access_token": "t"}
    )
    assert sent(tool_of(**oauth()), {}, CLIENT).headers["authorization"] == "Bearer t"


def test_a_revoked_token_is_replaced(api, tool_of, sent):
    tokens = iter(["old", "new"])
    api.replies["/token"] = lambda _: {"access_token": next(tokens)}
    api.replies["/it"] = lambda request: {} if request.headers["authorization"] == "Bearer new" else (401, "", {})
    assert sent(tool_of(**oauth()), {}, CLIENT).headers["authorization"] == "Bearer new"


def self_signed(path):
    """Writes a certificate for 127.0.0.1 and its key into one file."""
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string(f"CN={path.stem}"), datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    addresses = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(addresses, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return str(path)


def test_mutual_tls(tool_of, tmp_path):
    server, client = self_signed(tmp_path / "server.pem"), self_signed(tmp_path / "client.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client)
    context.load_cert_chain(server)
    context.verify_mode = ssl.CERT_REQUIRED
    tool = tool_of(schemes={"m": {"type": "mutualTLS"}}, security=[{"m": []}])
    with Loopback(context) as api, HttpExecutor(api.url) as executor:
        assert executor.with_auth(AuthProfile(ca_bundle=server, client_cert=client)).execute(tool, {}) == {}
        with pytest.raises(RunError, match="TOOLPATH_VAULT_CLIENT_CERT"):
            executor.with_auth(AuthProfile(ca_bundle=server, token="t")).execute(tool, {})
        with pytest.raises(RunError, match="Cannot read the client certificate"):
            executor.with_auth(AuthProfile(client_cert=str(tmp_path / "none.pem"))).execute(tool, {})
