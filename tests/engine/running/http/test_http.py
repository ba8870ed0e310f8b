import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from helpers import Loopback, array, operation, parameter, record, spec
from toolpath import AuthProfile, HttpExecutor
from toolpath.running.events import RunState
from toolpath.running.http import sending


def failure(end):
    assert end.type == "plan_failed", end
    return f"{end.stage}/{end.code}"


@pytest.fixture(scope="module")
def vault(new_catalog):
    schemes = {
        "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
        "queryKey": {"type": "apiKey", "in": "query", "name": "key"},
        "basic": {"type": "http", "scheme": "basic"},
        "bearer": {"type": "http", "scheme": "bearer"},
        "session": {"type": "apiKey", "in": "cookie", "name": "sid"},
        "oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token", "scopes": {}}}},
    }
    paths = {f"/{name}": {"get": operation(name, security=[{name: []}])} for name in schemes}
    paths["/files/{name}"] = {
        "get": operation("read", parameters=[parameter("name", "path")]),
        "put": operation("write", parameters=[parameter("name", "path")]),
    }
    paths["/list"] = {"get": operation("list", returns=array(record(name="string")), parameters=[parameter("marker")])}
    catalog = new_catalog()
    catalog.ingest(spec(paths, components={"securitySchemes": schemes}), name="vault")
    return catalog


@pytest.fixture
def call(vault, api):
    return lambda text, auth=None, **options: vault.run(
        text, HttpExecutor(api.url, auth, **options), approve=True
    ).finish()


@pytest.mark.parametrize(
    ("tool", "profile", "header", "value"),
    [
        ("key", AuthProfile(api_key="k"), "x-key", "k"),
        ("key", AuthProfile(headers=lambda: {"X-Key": "live"}), "x-key", "live"),
        ("basic", AuthProfile(username="a", password="b"), "authorization", "Basic YTpi"),
        ("bearer", AuthProfile(token="t"), "authorization", "Bearer t"),
        ("session", AuthProfile(cookies={"sid": "s"}), "cookie", "sid=s"),
        ("oauth", AuthProfile(client_id="a", client_secret="b"), "authorization", "Bearer granted"),
    ],
)
def test_auth(call, api, tool, profile, header, value):
    api.replies["/token"] = {"access_token": "granted"}
    assert call(f"{tool}()", profile).type == "plan_completed"
    assert api.received[-1].headers[header] == value


def test_the_preflight_names_what_is_missing(call, api, monkeypatch):
    end = call(['read(name="a")', "bearer()"])
    assert (failure(end), "TOOLPATH_VAULT_TOKEN" in end.message, api.received) == ("auth/missing_credentials", True, [])
    monkeypatch.setenv("TOOLPATH_VAULT_TOKEN", "t")
    assert call("bearer()").type == "plan_completed"


def test_credentials_stay_with_their_host_and_out_of_messages(call, api):
    with Loopback() as elsewhere:
        api.replies["/key"] = (302, "", {"Location": f"{elsewhere.url}/x"})
        call("key()", AuthProfile(api_key="hunter2", cookies={"a": "hunter2"}))
        assert len(elsewhere.received) == 1
        assert "hunter2" not in repr(elsewhere.received)
    api.replies["/queryKey"] = lambda request: (401, f"bad {request.target}", {})
    end = call("queryKey()", AuthProfile(api_key="hunter2"))
    assert (failure(end), "hunter2" in end.model_dump_json()) == ("auth/unauthorized", False)


@pytest.mark.parametrize("name", ["..", "../admin", "a/../../b", ".", ""])
def test_an_argument_cannot_climb_the_path(call, api, name):
    assert (failure(call(f"read(name={json.dumps(name)})")), api.received) == ("request/unsafe_argument", [])


def test_path_escaping(call, api):
    call('read(name="//a@b?c#d")')
    assert api.received[0].target == "/files/%2F%2Fa%40b%3Fc%23d"


@pytest.mark.parametrize(
    ("tool", "reply", "requests", "outcome"),
    [
        ("read", (503, "", {"Retry-After": "0"}), 3, "api/server_error"),
        ("read", (429, "", {"Retry-After": "9999"}), 1, "api/rate_limited"),
        ("read", (400, "", {}), 1, "request/rejected"),
        ("read", "x" * 2000, 1, "api/response_too_large"),
        ("write", (503, "", {"Retry-After": "0"}), 1, "api/server_error"),
        ("write", (429, "", {"Retry-After": "0"}), 3, "api/rate_limited"),
        ("write", (302, "", {"Location": "/login"}), 1, "api/redirected"),
        ("write", None, 1, "request/connection"),
    ],
)
def test_failures_and_retries(call, api, tool, reply, requests, outcome):
    api.replies["/files/a"] = reply
    assert (failure(call(f'{tool}(name="a")', max_bytes=1000)), len(api.received)) == (outcome, requests)


def test_one_logins_requests_back_off_together_and_another_goes_on(vault, api, monkeypatch):
    is_waiting, may_retry, tool = threading.Event(), threading.Event(), vault.tool("read")
    monkeypatch.setattr(
        sending, "time", Mock(monotonic=time.monotonic, sleep=lambda _: is_waiting.set() or may_retry.wait(30))
    )
    api.replies["/files/first"] = lambda request: {} if may_retry.is_set() else (429, "", {})
    with HttpExecutor(api.url) as executor, ThreadPoolExecutor() as pool:
        ada, bob = (executor.with_auth(AuthProfile(headers={"X-Key": each})) for each in ("ada", "bob"))
        first = pool.submit(ada.execute, tool, {"name": "first"})
        assert is_waiting.wait(30)
        second = pool.submit(ada.execute, tool, {"name": "second"})
        bob.execute(tool, {"name": "other"})
        may_retry.set()
        assert first.result() == second.result() == {}
    assert [each.target.removeprefix("/files/") for each in api.received] == ["first", "other", "first", "second"]


@pytest.mark.parametrize("cursor", ["marker", "undeclared"])
def test_a_paused_run_goes_on_from_a_link(vault, api, cursor):
    first = (200, [{"name": "a"}], {"Link": f'<{api.url}/list?{cursor}=m&key=hunter2>; rel="next"'})
    api.replies["/list"] = lambda request: [{"name": "b"}] if request.target == f"/list?{cursor}=m" else first
    executor = HttpExecutor(api.url, AuthProfile(headers={"X-Key": "hunter2"}))
    run = vault.run(["all = list()", 'write(name="log")', 'read(name="$all[*].name$")'], executor)
    saved = run.finish().state.model_dump_json()
    assert ("hunter2" in saved, len(api.received)) == (False, 1)
    end = vault.run(RunState.model_validate_json(saved), executor, answers={run.last.question: True}).finish()
    assert end.type == "plan_completed"
    assert sorted(request.target for request in api.received[-2:]) == ["/files/a", "/files/b"]


def test_any_executors_exception_leaves_a_write_in_doubt(vault):
    def slow(tool, arguments):
        raise TimeoutError("no answer")

    ends = [vault.run(f'{tool}(name="a")', slow, approve=True).finish() for tool in ("write", "read")]
    assert ["may have happened" in end.message for end in ends] == [True, False]


def test_one_base_url_is_refused_for_two_sources(catalog, api):
    for name in "ab":
        catalog.ingest(spec({f"/{name}": {"get": operation(name)}}), name=name)
    assert failure(catalog.run(["a()", "b()"], HttpExecutor(api.url)).finish()) == "request/several_sources"
    catalog.run(["a()", "b()"], HttpExecutor({"a": f"{api.url}/1", "b": f"{api.url}/2"})).finish()
    assert [request.target for request in api.received] == ["/1/a", "/2/b"]


def test_a_second_match_on_a_later_page_stops_a_write(call, api):
    def page(request):
        return (
            [{"name": "a", "n": 2}]
            if "marker" in request.target
            else (200, [{"name": "a", "n": 1}], {"Link": '</list?marker=m>; rel="next"'})
        )

    api.replies["/list"] = page
    assert len(call(["l = list()", """write(name='$l[?name=="a"].n$')"""]).options) == 2
