import json

import pytest
import yaml

from gateways import Agent
from helpers import SHOP, toolpath
from toolpath import SourceError
from toolpath.gateway.team.config import read_config
from toolpath.servers import Team, create_mcp_server

JWT = {
    "issuer": "https://login.example",
    "audience": "https://tools.example/mcp",
    "jwks_url": "https://login.example/k",
}


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.setenv("ADA", "token-of-ada")

    def write(config):
        (path := tmp_path / "toolpath.yaml").write_text(yaml.safe_dump(config))
        return path

    return write


def view(**settings):
    return {"views": {"default": settings}}


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (view(allow=["read_*"]), "views.default.allow: 'read_*' matches no tool."),
        (view(deny=["deleteProdct"]), "Did you mean 'deleteProduct'?"),
        (view(allow=None), "`allow` is empty"),
        (view(sources=["shp"]), "no source 'shp'. Did you mean 'shop'?"),
        (view(tags=["billing"]), "no tag 'billing'"),
        (view(read_only=True, pinned=["refundOrder"]), "pinned: 'refundOrder' matches no tool"),
        (view(read_only=True, writes="allow"), "cannot set `writes`"),
        (view(read_only="very"), "1 problem:\n  views.default.read_only: It must be true, false or strict."),
        (view(readonly=True), "views.default.readonly: There is no such key."),
        ({"views": {"support": None}}, "no view 'default'"),
        ({"arguments": [{"forbid": ["include_secrets"]}]}, "None of its tools takes 'include_secrets'"),
        ({"arguments": [{"pin": {"order_id": "all"}}]}, "does not fit the schema"),
        ({"arguments": [{"tools": ["getOrder"]}]}, "needs `pin` or `forbid`"),
        ({"arguments": [{"tools": [], "forbid": "email"}]}, "the rule applies to nothing"),
        ({"arguments": [{"forbid": "email"}]} | view(arguments=[{"pin": {"email": "a@b.example"}}]), "both pinned and"),
        (view(allow="get*", deny="get*"), "views.default.deny: This denies every tool."),
        ({"audit": "missing/audit.jsonl"}, "audit: Its folder does not exist."),
        ({"sources": {"shop": {"ca_bundle": "missing.pem"}}}, "sources.shop.ca_bundle: There is no such file."),
        ({"sources": {"shop": {"credentials": {"headers": {"X-Api-Key": "hunter2"}}}}}, "X-Api-Key is a secret"),
        ({"sources": {"shop": {"headers": {"Authorization": "Bearer hunter2"}}}}, "Authorization is a secret"),
        ({"sync_every": "often"}, "sync_every: Write a duration as"),
        ({"sources": {"crm": {"from": "missing.yaml"}}}, "missing.yaml does not exist"),
        ({"sources": {"crm": None}}, "no source 'crm'"),
        ({"sources": {"shop": {"base_url": "https://a:hunter2@shop.example"}}}, "no credentials or query"),
        ({"callers": {"ada": {"token": "hunter2"}}}, "callers.ada.token: Give a secret by reference"),
        ({"callers": {"ada": {"token": "${UNSET_TOKEN}"}}}, "UNSET_TOKEN is not set"),
        ({"callers": {"ada": None}}, "needs a `token` or a `subject`"),
        ({"callers": {"ada": {"subject": "ada@example.com"}}}, "needs a `jwt` section"),
        ({"callers": {"ada": {"token": "${ADA}", "view": "admin"}}}, "no view 'admin'"),
        ({"callers": {"ada": {"token": "${ADA}"}, "bob": {"token": "${ADA}"}}}, "Another caller has it too"),
        (
            {"sources": {"shop": {"credentials": {"token": "${ADA}"}}}, "callers": {"ada": {"token": "${ADA}"}}},
            "also an upstream credential",
        ),
        (
            {
                "mcpServers": {"git": {"command": "git-server"}},
                "callers": {"ada": {"token": "${ADA}", "credentials": {"git": {"headers": {"X": "y"}}}}},
            },
            "This source takes only env",
        ),
        ({"jwt": JWT | {"jwks_url": "http://login.example/k"}}, "jwt.jwks_url: It must be an https URL"),
        ({"jwt": JWT | {"groups": {"staff": "all"}}}, "jwt.groups.staff: There is no view 'all'"),
    ],
)
def test_a_problem_is_named_with_its_place_and_no_secret(written, shop, config, said):
    with pytest.raises(SourceError) as raised:
        Team(written(config), shop).check()
    assert said in str(raised.value)
    assert not any(secret in str(raised.value) for secret in ("hunter2", "token-of-ada"))


def test_a_key_that_is_given_twice_is_a_problem(tmp_path):
    (path := tmp_path / "toolpath.yaml").write_text("arguments:\n  - forbid: [a]\narguments:\n  - forbid: [b]\n")
    with pytest.raises(SourceError, match="Line 3: The key 'arguments' is given twice"):
        read_config(path)


def test_references_and_paths(written, tmp_path):
    (tmp_path / "key").write_text("from-a-file\n")
    credentials = {"token": "${env:ADA}", "api_key": {"file": "key"}}
    source = {"from": "shop.yaml", "base_url": "${UNSET_URL:-http://127.0.0.1:8765}", "credentials": credentials}
    config = read_config(written({"sources": {"shop": source}, "sync_every": "1.5m"}))
    shop = config.sources["shop"]
    assert (shop.location, shop.base_url, config.sync_every) == (
        str(tmp_path / "shop.yaml"),
        "http://127.0.0.1:8765",
        90,
    )
    assert [each.get_secret_value() for each in (shop.credentials.token, shop.credentials.api_key)] == [
        "token-of-ada",
        "from-a-file",
    ]
    assert "token-of-ada" not in repr(config)


def test_check_judges_a_source_before_its_first_sync_and_writes_nothing(written, catalog):
    sources = {"sources": {"store": {"from": str(SHOP)}}}
    assert toolpath("check", written(sources | view(allow=["store/get*"])), "-c", catalog.name).returncode == 0
    done = toolpath("check", written(sources | view(allow=["read_*"], deny=["x"])), "-c", catalog.name, "--json")
    assert (done.returncode, len(json.loads(done.stdout)["problems"]), catalog.tools()) == (1, 2, [])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--allow", "read_*"], "'read_*' matches no tool"),
        (["--source", "shp"], "Did you mean 'shop'?"),
        (["--allow-writes"], "need --gateway"),
        (["--config", "toolpath.yaml", "--read-only"], "--read-only cannot be combined with --config"),
    ],
)
def test_a_flag_that_would_do_nothing_is_an_error(shop, flags, said):
    done = toolpath("serve", "-c", shop.name, *flags)
    assert (done.returncode, said in done.stderr) == (1, True), done.stderr


def test_a_view_may_name_the_saved_plans_before_there_is_one(written, shop):
    team = Team(written(view(sources=["shop", "saved-plans"], allow=["getOrder", "saved-plans/*"])), shop)
    team.check()
    assert [tool.name for tool in team.views["default"].catalog().tools()] == ["getOrder"]


def test_a_number_can_be_pinned_from_a_variable(written, shop, api, monkeypatch):
    monkeypatch.setenv("CUSTOMER", "2")
    config = {"sources": {"shop": {"base_url": api.url}}, "arguments": [{"pin": {"customer_id": "${CUSTOMER}"}}]}
    agent = Agent(create_mcp_server(Team(written(config), shop)))
    agent.json("call_tool", name="listOrders")
    assert [request.target for request in api.received] == ["/customers/2/orders"]
