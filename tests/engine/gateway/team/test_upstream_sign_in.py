"""Each caller signs in to an HTTP API and to an MCP server as themselves, at a real authorization server."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import pytest
import yaml
from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.types import ToolAnnotations

from gateways import Agent, audit_lines, bearer, run_events
from helpers import Loopback, free_port, operation, serving, spec, toolpath
from oauth_provider import Provider
from toolpath import McpServer, SourceError
from toolpath.servers import Team, create_app, create_mcp_app

SECRETS = {"ADA": "ada-gate", "BOB": "bob-gate", "CLIENT": "client-secret", "KEY": "k" * 32}
TOOLS = {"billing": "getMe", "wiki": "get_reader"}
both_kinds = pytest.mark.parametrize("source", TOOLS)


def wiki_app(provider, url):
    class Verifier:
        async def verify_token(self, token):
            user = provider.user_of(token)
            return user and AccessToken(token=token, client_id=user, scopes=[], resource=url)

    auth = AuthSettings(issuer_url=provider.url, resource_server_url=url, validate_token_resource=True)
    server = MCPServer("wiki", log_level="CRITICAL", token_verifier=Verifier(), auth=auth)

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def get_reader() -> dict[str, str]:
        """Get the signed-in reader."""
        return {"user": get_access_token().client_id}

    return server.streamable_http_app()


@pytest.fixture(scope="module")
def world(new_catalog, tmp_path_factory):
    """Two replicas share the folder: one serves MCP and the links, and the other serves HTTP."""
    folder, ports = tmp_path_factory.mktemp("team"), (free_port(), free_port())
    url, wiki = f"http://127.0.0.1:{ports[0]}", f"http://127.0.0.1:{ports[1]}/mcp"
    with Provider() as provider, Loopback() as api, pytest.MonkeyPatch.context() as patch:

        def me(request):
            user = provider.user_of(request.headers["authorization"].removeprefix("Bearer "))
            return {"user": user} if user else (401, "", {})

        api.replies["/me"] = me
        provider.add_client("toolpath", SECRETS["CLIENT"], [f"{url}/sign-in/callback/billing"])
        endpoints = {"authorization_url": "authorize", "token_url": "token", "revocation_url": "revoke"}
        billing = {key: f"{provider.url}/{path}" for key, path in endpoints.items()}
        billing |= {"client_id": "toolpath", "client_secret": "${CLIENT}", "scopes": ["invoices"]}
        sources = {"billing": billing, "wiki": {"sync_as": "ada"}}
        config = {
            "sources": {"billing": {"base_url": api.url}},
            "mcpServers": {"wiki": {"url": wiki}},
            "callers": {"ada": {"token": "${ADA}"}, "bob": {"token": "${BOB}"}},
            "sign_in": {"url": url, "folder": "tokens", "key": "${KEY}", "sources": sources},
        }
        (path := folder / "toolpath.yaml").write_text(yaml.safe_dump(config))
        for name, value in SECRETS.items():
            patch.setenv(name, value)
        catalog = new_catalog()
        catalog.ingest(spec({"/me": {"get": operation("getMe")}}), name="billing")
        team, replica = Team(path, catalog), Team(path, catalog)
        with (
            serving(wiki_app(provider, wiki), ports[1]),
            serving(create_mcp_app(team), ports[0]),
            serving(create_app(replica)) as http,
            httpx.Client() as browser,
        ):
            agents = {
                name: Agent(McpServer(url=f"{url}/mcp", headers=bearer(f"{name}-gate"))) for name in config["callers"]
            }
            made = SimpleNamespace(**agents, **locals())
            assert "sources.wiki" in team.sync()[1][0]
            sign_in(made, "ada", "wiki")
            assert team.sync()[1] == []
            yield made


@pytest.fixture(autouse=True)
def signed_out(world):
    for login in (*world.team.sign_ins.every("ada"), *world.team.sign_ins.every("bob")):
        login.sign_out()


def callback(world, invitation, user):
    """Opens the link in a message, and signs in. The address to which the provider sends the browser back."""
    page = world.browser.get(re.search(r"http://\S+", invitation)[0]).text
    address = html.unescape(re.search('href="(.+?)"', page)[1])
    return world.browser.get(address, headers={"X-User": user} if user else {}).headers["location"]


def code_at(world, address):
    return re.search("<code>(.+)</code>", world.browser.get(address).text)[1]


def redeem(world, caller, source, **body):
    return world.browser.post(f"{world.http}/sign-ins/{source}", json=body, headers=bearer(f"{caller}-gate"))


def sign_in(world, caller, source):
    code = code_at(world, callback(world, redeem(world, caller, source).json()["status"], f"{caller}@corp"))
    assert redeem(world, caller, source, code=code).status_code == 200


def run(world, caller, *sources):
    calls = [{"name": TOOLS[source], "arguments": {}} for source in sources]
    return run_events(world.http, bearer(f"{caller}-gate"), calls=calls)[-1]


@both_kinds
def test_the_first_call_gives_a_link_and_each_caller_then_acts_as_themselves(world, source):
    with audit_lines() as lines:
        for name, agent in world.agents.items():
            code = code_at(world, callback(world, agent.error("call_tool", name=TOOLS[source]), f"{name}@corp"))
            assert not agent.raw("sign_in_to", source=source, code=code).is_error
    for name, agent in world.agents.items():
        assert agent.json("call_tool", name=TOOLS[source]) == {"user": f"{name}@corp"}
        assert run(world, name, source)["result"] == {"user": f"{name}@corp"}
    assert [line["caller"] for line in lines if line["outcome"] == "signed_in"] == ["ada", "bob"]
    stored = b"".join(file.read_bytes() for file in (world.folder / "tokens").iterdir()) + repr(lines).encode()
    secrets = [value for token in world.provider.tokens for value in (token.access_token, token.refresh_token)]
    assert not any(secret.encode() in stored for secret in secrets)


def test_a_link_that_someone_else_opens_signs_nobody_in(world):
    address = callback(world, run(world, "bob", "billing")["message"], "ada@corp")
    code = code_at(world, address)
    assert world.browser.get(address).status_code == 400  # it shows the code once
    assert redeem(world, "ada", "billing", code=code).status_code == 400
    assert redeem(world, "bob", "billing", code="0" * 12).status_code == 400
    assert redeem(world, "bob", "wiki", code=code).status_code == 400
    assert [run(world, name, "billing")["code"] for name in world.agents] == ["sign_in_required"] * 2


def test_a_refusal_or_a_wrong_address_is_explained(world):
    declined = world.browser.get(callback(world, run(world, "bob", "billing")["message"], None))
    assert (declined.status_code, "access_denied" in declined.text) == (400, True)
    address = callback(world, run(world, "bob", "billing")["message"], "bob@corp")
    for wrong in (address.replace("/billing?", "/wiki?"), f"{world.url}/sign-in/%3Cb%3E"):
        assert "Sign in again" in world.browser.get(wrong).text
    assert redeem(world, "bob", "nowhere").status_code == 404
    assert redeem(world, "nobody", "billing").status_code == 401


def test_no_call_is_made_while_a_later_step_lacks_its_sign_in(world):
    sign_in(world, "ada", "billing")
    listed = world.browser.get(f"{world.http}/sign-ins", headers=bearer("ada-gate")).json()
    assert {each["source"]: each["is_signed_in"] for each in listed} == {"billing": True, "wiki": False}
    world.api.received.clear()
    assert (run(world, "ada", "billing", "wiki")["code"], world.api.received) == ("sign_in_required", [])


@both_kinds
def test_calls_on_two_replicas_share_one_refresh(world, source):
    sign_in(world, "ada", source)
    world.provider.tokens[-1].expires_at, issued = 0, len(world.provider.tokens)
    calls = [lambda: run(world, "ada", source)["result"], lambda: world.ada.json("call_tool", name=TOOLS[source])]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda call: call(), calls * 2)) == [{"user": "ada@corp"}] * 4
    assert len(world.provider.tokens) == issued + 1


@both_kinds
def test_a_grant_that_the_provider_revokes_gives_a_new_link(world, source):
    sign_in(world, "ada", source)
    world.provider.tokens[-1].is_revoked = True
    assert run(world, "ada", source)["code"] == "sign_in_required"
    sign_in(world, "ada", source)
    assert run(world, "ada", source)["result"] == {"user": "ada@corp"}


@both_kinds
def test_signing_out_revokes_the_tokens(world, source):
    sign_in(world, "ada", source)
    assert run(world, "ada", source)["type"] == "plan_completed"
    assert "server revoked" in world.ada.raw("sign_in_to", source=source, sign_out=True).content[0].text
    assert (world.provider.tokens[-1].is_revoked, run(world, "ada", source)["code"]) == (True, "sign_in_required")


def test_the_operator_signs_a_caller_out(world):
    sign_in(world, "bob", "billing")
    toolpath("sign-out", "bob", "--config", str(world.path))
    assert world.provider.tokens[-1].is_revoked


def test_a_file_that_cannot_work_is_refused(world, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "short")
    sources = {"billing": {"client_id": "a", "sync_as": "ada"}, "wiki": {"client_id": "a"}, "wikki": {}}
    config = world.config | {"sign_in": world.config["sign_in"] | {"sources": sources}}
    config["sources"] = {"billing": {"credentials": {"token": "${CLIENT}"}}}
    (path := tmp_path / "toolpath.yaml").write_text(yaml.safe_dump(config))
    with pytest.raises(SourceError) as raised:
        Team(path, world.catalog)
    for problem in (
        "32 or more",
        "'wikki'",
        "`base_url`",
        "have shared",
        "billing.token_url",
        "wiki.issuer",
        "sync_as",
    ):
        assert problem in str(raised.value)
