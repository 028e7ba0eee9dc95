"""Every route and verb: anonymous, read-only and allowed."""

import re
from http.cookies import SimpleCookie

import pytest
from tornado.web import RequestHandler

from jupyter_profiler.server.app import API_ROUTES
from tests.support.processes import ROOT
from tests.support.servers import jupyter_server

CALLS = [
    (verb.upper(), "jupyter-profiler/" + re.sub(r"\((\w*).*?\)", lambda group: group[1] or "x", pattern))
    for pattern, handler in API_ROUTES
    for verb in ("get", "post", "put", "patch", "delete")
    if getattr(handler, verb) is not getattr(RequestHandler, verb)
]
READ_ONLY = {"X-Read-Only": "yes"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    authorizer = "--ServerApp.authorizer_class=tests.support.authorizer.ReadOnlyOnRequest"
    with jupyter_server(
        tmp_path_factory.mktemp("root"), authorizer, env={"PYTHONPATH": str(ROOT)}
    ) as running:
        yield running


@pytest.mark.parametrize(("verb", "path"), CALLS)
def test_access(server, verb, path):
    changes_state = verb != "GET" or path.endswith("capture_profile")
    assert server.request(path, verb, anonymous=True).status == 403
    assert (server.request(path, verb, headers=READ_ONLY).status == 403) == changes_state
    assert server.request(path, verb).status != 403


def test_a_cookie_alone_changes_nothing(server, mock_host):
    host = mock_host()
    jar = SimpleCookie()
    for header in server.request("lab").headers.get_all("Set-Cookie"):
        jar.load(header)
    cookies = {"Cookie": "; ".join(f"{name}={morsel.coded_value}" for name, morsel in jar.items())}
    path = f"jupyter-profiler/capture_profile?service_addr={host.address}&duration=10"
    assert server.api("settings", headers=cookies, anonymous=True).status == 200
    assert server.request(path, "GET", headers=cookies, anonymous=True).status == 403
    assert server.request(path, "POST", headers=cookies, anonymous=True).status == 403
    assert host.requests == []
    with_xsrf = {**cookies, "X-XSRFToken": jar["_xsrf"].value}
    assert server.request(path, "POST", headers=with_xsrf, anonymous=True).status == 200


def test_no_token_reaches_the_log_or_the_manifest(server, mock_host):
    for host, status in ((mock_host().address, 200), ("a:b", 400), (mock_host("idle").address, 500)):
        query = f"service_addr={host}&duration=10&token={server.token}"
        assert server.request(f"jupyter-profiler/capture_profile?{query}", anonymous=True).status == status
    manifests = list(server.root.rglob("capture.json"))
    assert manifests
    assert not [file for file in (server.log, *manifests) if server.token in file.read_text()]
